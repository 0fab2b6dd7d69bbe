"""How reading scales: CPU time and peak memory as the rows grow. Linux only.

    python benchmarks/reading.py

Writes benchmarks/results/reading.json. Each figure comes from a process of its own.
"""

import csv
import importlib
import json
import platform
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from pwim_keras.data.reader import read_pairs
from pwim_keras.data.rows import open_rows
from pwim_keras.tables.writer import open_writer

RESULT = Path(__file__).parent / "results" / "reading.json"
HEADER = ["id", "question1", "question2", "is_duplicate"]
CASES = [
    *[("read", suffix, (10_000, 100_000)) for suffix in ("jsonl", "parquet", "xlsx")],
    ("read", "csv", (10_000, 100_000, 1_000_000)),
    *[("stream", suffix, (10_000, 1_000_000)) for suffix in ("csv", "jsonl", "parquet")],
]


def rows(count: int) -> Iterator[list[int | str]]:
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnoé", k=rng.randint(2, 8))) for _ in range(5000)]
    words += ["well,", '"this"'] * 50
    for number in range(count):
        yield [number, *(" ".join(rng.choices(words, k=10)) for _ in "ab"), rng.randint(0, 1)]


def write(path: Path, count: int) -> None:
    records = (dict(zip(HEADER, row, strict=True)) for row in rows(count))
    if path.suffix == ".xlsx":
        import xlsxwriter

        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([HEADER, *rows(count)]):
                sheet.write_row(number, 0, row)
    elif path.suffix == ".parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        parts = iter(lambda: list(islice(records, 50_000)), [])
        pq.write_table(pa.concat_tables(map(pa.Table.from_pylist, parts)), path)
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            if path.suffix == ".jsonl":
                file.writelines(json.dumps(record) + "\n" for record in records)
            else:
                csv.writer(file).writerow(HEADER)
                csv.writer(file).writerows(rows(count))


def measure(job: str, path: Path) -> dict[str, float]:
    """`read` loads labelled pairs; `stream` copies the rows and adds a column, as scoring does."""
    if path.suffix == ".parquet":
        importlib.import_module("pwim_keras.tables.parquet")  # not part of the time
    start = time.process_time()
    if job == "read":
        read_pairs(path)
    else:
        with (
            open_rows(path) as source,
            open_writer(path.with_stem("out"), source.table, ["s"]) as out,
        ):
            for batch in source.batches(1024):
                out.write(batch.rows, [[0.5] * len(batch.rows)])
    seconds = time.process_time() - start
    # Unlike `getrusage`, this does not inherit the parent's peak.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return {"cpu_seconds": round(seconds, 2), "peak_mib": int(peak) // 1024}


def main() -> None:
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for job, suffix, counts in CASES:
            for count in counts:
                path = Path(folder, f"{count}.{suffix}")
                if not path.exists():
                    write(path, count)
                figures = subprocess.check_output([sys.executable, __file__, job, path])
                results.append({"job": job, "format": suffix, "rows": count} | json.loads(figures))
                print(results[-1], flush=True)
    machine = f"{platform.machine()} {platform.system()}, Python {platform.python_version()}"
    RESULT.parent.mkdir(exist_ok=True)
    RESULT.write_text(json.dumps({"machine": machine, "results": results}, indent=2) + "\n")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        print(json.dumps(measure(sys.argv[1], Path(sys.argv[2]))))
    else:
        main()
