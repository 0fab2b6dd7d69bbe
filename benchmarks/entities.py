"""`dedupe` and `link` on tables whose entities are known, beside TF-IDF and Splink.

    python benchmarks/entities.py CASE FOLDER ...

| Case | Measures |
|---|---|
| `command` | The whole command with no labels and no flags: its figures and its cost |
| `model` | The same figures, in one process, which is quicker for many tables |
| `tf-idf`, `splink` | The rivals, each in one process |
| `labels` | 100 pairs from `suggest`, labelled by the truth; and the estimates that they give |
| `merged` | How often a merged value is the entity's commonest, beside the first row's |
| `previous` | The cost of 1% new rows with `--previous`, beside the whole job's |

`truths.py` says what a folder holds.
"""

import argparse
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import rivals
from measuring import keep, kept, measured, pwim_command
from truths import Truth, read

import pwim_keras
from pwim_keras import runs
from pwim_keras.cli.startup import start_tensorflow


def command(truth: Truth, folder: Path) -> dict[str, Any]:
    words = ["link" if truth.is_link else "dedupe", *truth.files, "--out", folder / "out.csv"]
    return measured(pwim_command(*words)) | truth.of_output(read(folder / "out.csv"))


def job(truth: Truth, **options: Any) -> dict[str, float]:
    call = pwim_keras.link if truth.is_link else pwim_keras.dedupe
    return truth.of_output(call(*truth.tables, **options))


def labels(truth: Truth, folder: Path) -> dict[str, Any]:
    before = job(truth, run=folder / "start")
    frames = [table.drop(columns="id") for table in truth.tables]
    asked = pwim_keras.Matcher.load(folder / "start").suggest(*frames)
    sheet = pd.DataFrame(
        {
            "left_id": truth.tables[0].id.to_numpy()[asked.left],
            "right_id": truth.tables[-1].id.to_numpy()[asked.right],
            "label": 1 * (truth.families[0][asked.left] == truth.families[1][asked.right]),
        }
    )
    sides = dict(zip(("left", "right"), truth.tables, strict=False))
    started = time.process_time()
    matcher = pwim_keras.train(sheet, **sides, out=folder / "run")
    spent = round(time.process_time() - started, 1)
    after = job(truth, matcher=matcher)
    if truth.is_link:  # the estimate is of the matches among the candidates
        call = matcher.link(*frames, threshold=0, k=20)
        after["recall"] /= truth.figures(np.stack([call.left, call.right]))["recall"]
    return {
        "before": before["f1"],
        "yes": int(sheet.label.sum()),
        "cpu_seconds": spent,
        **after,
        "enforced": job(truth, matcher=matcher, labels=sheet)["f1"],
        "estimate": runs.read_record(folder / "run").estimate,
    }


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
    "model": lambda truth, _: job(truth),
    "tf-idf": lambda truth, _: rival("tf_idf", truth),
    "splink": lambda truth, _: rival("splink", truth),
    "labels": labels,
    "merged": merged,
    "previous": previous,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=CASES)
    parser.add_argument("folders", nargs="+", type=Path)
    args, found = parser.parse_args(), {}
    if args.case in ("model", "labels", "merged"):
        start_tensorflow(verbose=False)
        from pwim_keras.fields import graph

        # One scorer for all the tables, so that its graphs are traced once.
        new = cache(graph.FieldGraph.new)
        mock.patch.object(graph.FieldGraph, "new", side_effect=lambda: new().fork()).start()
    for folder in args.folders:
        with tempfile.TemporaryDirectory() as scratch:
            found[folder.name] = CASES[args.case](Truth.of(folder), Path(scratch))
        print(folder.name, found[folder.name], flush=True)
        earlier = kept(f"entities/{args.case}") or {"tables": {}}
        keep(f"entities/{args.case}", {"tables": earlier["tables"] | found}, quiet=True)


if __name__ == "__main__":
    main()
