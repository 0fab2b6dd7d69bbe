"""`dedupe` and `link` on tables whose entities are known, beside other ways to match them.

    python benchmarks/entities.py FOLDER ... [--cases CASE ...] [--peer PYTHON]

| Case | Measures |
|---|---|
| `model` | No labels and no flags, in one process; and how right the rows that it calls sure are |
| `tf-idf`, `splink` | The rivals |
| `goldenmatch` | The same, by the Python of `--peer`, which has it. It runs with no network |
| `command` | The whole command: its cost |
| `stable` | The share of rows that move if one row is dropped, or the columns are reversed |
| `thirds` | The table cut into three files, whose columns are renamed, split and joined at random |
| `merged` | How often a merged value is the entity's commonest, beside the first row's |
| `previous` | The cost of 1% new rows with `--previous`, beside the whole job's |

`truths.py` says what a folder holds.
"""

import argparse
import json
import random
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rivals
from measuring import keep, kept, measured, pwim_command
from truths import Truth, read

import pwim_keras
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.evaluation.known import families_of_matches

_PEER_SECONDS = 60


def command(truth: Truth, folder: Path) -> dict[str, Any]:
    words = ["link" if truth.is_link else "dedupe", *truth.files, "--out", folder / "out.csv"]
    return measured(pwim_command(*words)) | truth.of_output(read(folder / "out.csv"))


def model(truth: Truth, _: Path) -> dict[str, Any]:
    """A row is right if its cluster is its entity, with no row more or less."""
    started = time.process_time()
    out = (pwim_keras.link if truth.is_link else pwim_keras.dedupe)(*truth.tables)
    found = {"cpu_seconds": round(time.process_time() - started, 1), **truth.of_output(out)}
    found["rows"] = [len(table) for table in truth.tables]
    if truth.is_link:
        a, b = truth.rows(out)
        is_right = truth.families[0][a] == truth.families[1][b]
    else:
        is_right = ~moved(truth.families[0], out.cluster.to_numpy())
    sure = out.doubtful.to_numpy() == 0
    counts = {"made": len(sure), "sure": int(sure.sum()), "right": int(is_right[sure].sum())}
    return found if truth.judged is not None else found | counts


def moved(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each row, whether its cluster has other rows in the one than in the other."""
    frame = pd.DataFrame({"one": one, "other": other, "rows": 1})
    both, *each = (frame.groupby(by).rows.transform("sum") for by in ([*frame][:2], "one", "other"))
    return ((both != each[0]) | (both != each[1])).to_numpy()


def stable(truth: Truth, _: Path) -> dict[str, float]:
    """The share of rows that would have to go into another cluster to give the first result."""
    (table,) = truth.tables
    whole, found = pwim_keras.dedupe(table).cluster, {}
    for name, own in (("row", table[1:]), ("columns", table[table.columns[::-1]])):
        counts = pd.DataFrame({"a": whole, "b": pwim_keras.dedupe(own).cluster}).value_counts()
        found[name] = 1 - min(counts.groupby(by).max().sum() for by in "ab") / len(own)
    return found


def thirds(truth: Truth, _: Path) -> dict[str, float]:
    (table,), dice, files = truth.tables, random.Random(0), {}
    for at, name in enumerate("abc"):
        columns = [table[column][at::3] for column in table.columns.drop("id")]
        place = dice.randrange(len(columns) - 1)
        if name == "b":
            columns[place : place + 2] = [(columns[place] + " " + columns[place + 1]).str.strip()]
        elif name == "c":
            place = max(range(len(columns)), key=lambda at: columns[at].str.contains(" ").mean())
            halves = columns[place].str.strip().str.partition(" ")
            columns[place : place + 1] = halves[0], halves[2]
        dice.shuffle(columns)
        own = {f"{name}{place}": column for place, column in enumerate(columns)}
        files[name] = pd.DataFrame({"id": table.id[at::3], **own}).reset_index(drop=True)
    out = pwim_keras.dedupe(files).set_index("source_id")
    return truth.of_output(out.loc[table.id])


def goldenmatch(truth: Truth, python: str) -> dict[str, Any]:
    words = [
        "unshare",
        "--user",
        "--net",
        python,
        Path(__file__).with_name("peer.py"),
        *truth.files,
    ]
    try:
        said = subprocess.run(words, capture_output=True, check=True, timeout=_PEER_SECONDS).stdout
    except subprocess.SubprocessError as error:
        return {"failure": "too slow" if isinstance(error, subprocess.TimeoutExpired) else "failed"}
    pairs = np.array(json.loads(said.splitlines()[-1]), int).reshape(-1, 2).T
    rows = len(truth.tables[0])
    return truth.figures(pairs if truth.is_link else families_of_matches(pairs, rows, None)[0])


def merged(truth: Truth, _: Path) -> dict[str, Any]:
    """Over the fields of clusters of several rows, by the entity that most of each is."""
    grouped = pwim_keras.dedupe(truth.tables[0]).assign(entity=truth.families[0])
    rows = pwim_keras.merge(grouped.drop(columns="entity")).set_index("cluster")
    several = grouped[grouped.cluster_size > 1].groupby("cluster")
    entities, right = dict(list(grouped.groupby("entity"))), {"merged": [], "first_row": []}
    for cluster, own in several:
        for name in truth.tables[0].columns.drop("id"):
            counts = entities[own.entity.mode()[0]][name].replace("", None).value_counts()
            if len(counts) and (counts == counts.max()).sum() == 1:
                right["merged"].append(rows[name][cluster] == counts.index[0])
                right["first_row"].append(own[name].iloc[0] == counts.index[0])
    return {name: np.mean(each) for name, each in right.items()}


def previous(truth: Truth, folder: Path) -> dict[str, Any]:
    (table,) = truth.tables
    earlier = pwim_keras.dedupe(table[: -len(table) // 100], run=folder / "run")
    matcher, result = pwim_keras.Matcher.load(folder / "run"), {}
    pwim_keras.dedupe(table[:300], matcher=matcher)  # traces its graphs
    for name, options in (("whole", {}), ("previous", {"previous": earlier})):
        started = time.process_time()
        out = pwim_keras.dedupe(table, matcher=matcher, **options)
        result[name] = {
            "cpu_seconds": round(time.process_time() - started, 1),
            **truth.of_output(out),
        }
    return result | {"renumbered": int((out.cluster[: len(earlier)] != earlier.cluster).sum())}


def rival(name: str, truth: Truth) -> dict[str, Any]:
    started = time.process_time()
    result = getattr(rivals, name)(truth)
    spent = {"cpu_seconds": round(time.process_time() - started, 1)}
    return {} if result is None else spent | truth.figures(result)


CASES = {
    "command": command,
    "model": model,
    "tf-idf": lambda truth, _: rival("tf_idf", truth),
    "splink": lambda truth, _: rival("splink", truth),
    "stable": stable,
    "thirds": thirds,
    "merged": merged,
    "previous": previous,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    usual = ["model", "tf-idf", "goldenmatch"]
    parser.add_argument("--cases", nargs="+", default=usual, choices=[*CASES, "goldenmatch"])
    parser.add_argument("--peer", help="a Python that has goldenmatch 3.22 and polars 1")
    args = parser.parse_args()
    cases = CASES | {"goldenmatch": lambda truth, _: goldenmatch(truth, args.peer)}
    if {*args.cases} - {"tf-idf", "splink", "goldenmatch", "command"}:
        start_tensorflow(verbose=False)
    for case in (own for own in args.cases if own != "goldenmatch" or args.peer):
        for folder in args.folders:
            with tempfile.TemporaryDirectory() as scratch:
                found = cases[case](Truth.of(folder), Path(scratch))
            print(case, folder.name, found, flush=True)
            earlier = kept(f"entities/{case}") or {"tables": {}}
            tables = earlier["tables"] | {folder.name: found}
            keep(f"entities/{case}", {"tables": tables}, quiet=True)


if __name__ == "__main__":
    main()
