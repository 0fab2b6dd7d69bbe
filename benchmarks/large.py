"""Large jobs: `link` of two generated catalogues, a saved index, and a Ray driver's share.

    python benchmarks/large.py link RECORD_RUN --rows 500000
    python benchmarks/large.py index TWEET_RUN --rows 100000
    python benchmarks/large.py driver TWEET_RUN --rows 100000

RECORD_RUN is trained on the catalogues of `pwim sample`. `driver` runs `dedupe` on a local Ray,
and counts only what the calling process spends.
"""

import argparse
import csv
import re
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import keep, measured, pwim_command
from tweets import many_texts, write_texts

from pwim_keras import Matcher, sample_records
from pwim_keras.cli.main import main as pwim

_QUERIES = 300


def link(args: argparse.Namespace, folder: Path) -> dict:
    left, right, matches = sample_records(round(args.rows / 0.9))
    for name, rows in (("a.csv", left), ("b.csv", right)):
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
    out, log = folder / "links.csv", folder / "log"
    with log.open("w") as file:
        command = pwim_command("link", args.run, folder / "a.csv", folder / "b.csv", "--out", out)
        cost = measured(command, file)
    print(said := log.read_text())
    with out.open(encoding="utf-8", newline="") as file:
        found = {(row["left_id"], row["right_id"]) for row in csv.DictReader(file)}
    true = {tuple(match.values()) for match in matches}
    stages = re.findall(r"^[\w ]+: [\d,]+, in .*$", said, re.MULTILINE)
    return cost | {"stages": stages, "f1": 2 * len(found & true) / (len(found) + len(true))}


def index(args: argparse.Namespace, folder: Path) -> dict:
    texts = many_texts(args.rows + _QUERIES, args.data_dir)
    queries, source = texts[:_QUERIES], write_texts(texts[_QUERIES:], folder / "texts.csv")
    cost = measured(pwim_command("index", args.run, source, "--out", folder / "index"))
    matcher, times = Matcher.load(args.run), []
    with matcher.index(folder / "index") as saved:
        for query in ["a first query", *queries]:
            started = time.perf_counter()
            matcher.rank(query, saved)
            times.append(1000 * (time.perf_counter() - started))
    return {
        "building": cost,
        "mib": round(sum(file.stat().st_size for file in (folder / "index").iterdir()) / 2**20),
        "first_ms": round(times[0]),
        **{f"p{rank}_ms": round(np.percentile(times[1:], rank), 1) for rank in (50, 99)},
    }


def driver(args: argparse.Namespace, folder: Path) -> dict:
    source = write_texts(many_texts(args.rows, args.data_dir), folder / "texts.csv")
    before = resource.getrusage(resource.RUSAGE_SELF)
    if pwim(["dedupe", args.run, str(source), "--out", str(folder / "o.csv"), "--ray", "local"]):
        raise SystemExit(1)
    after = resource.getrusage(resource.RUSAGE_SELF)
    spent = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return {"cpu_seconds": round(spent, 1), "peak_mib": round(after.ru_maxrss / 2**10)}


def main() -> None:
    jobs = {job.__name__: job for job in (link, index, driver)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("run")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--data-dir")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        keep(f"large/{args.job}.{args.rows}", jobs[args.job](args, Path(folder)))


if __name__ == "__main__":
    main()
