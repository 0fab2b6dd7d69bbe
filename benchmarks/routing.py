"""BANKING77: the right category for a new text, by `rank` against the training examples.

    python benchmarks/routing.py ten all withheld [--system backbone] [--dev]

`ten` has ten examples of each category. `withheld` has those of four fifths of the categories, and
asks for "none of these"; then it adds the other examples as candidates, with no more training.
The seed chooses the fifth, so `--seeds 0 1 2 3 4` withholds each category once.
With --dev, other training texts stand in for the test set, and nothing is kept.
"""

import argparse
import random
from collections import Counter

import numpy as np
from accuracy import SYSTEMS
from trials import cpu_seconds, run_cases, train

from pwim_keras import Matcher
from pwim_keras.api.sources import Sources
from pwim_keras.data.corpora import corpus_files
from pwim_keras.data.examples import Examples, read_examples
from pwim_keras.data.options import ReadOptions
from pwim_keras.evaluation.classifier import tf_idf_categories, tf_idf_margins

_DEV = 1500


def examples_of(
    data_dir: str | None, case: str, seed: int, dev: bool = False
) -> tuple[Examples, Examples]:
    files = corpus_files("banking77", data_dir, print)
    every, test = (read_examples(files[role], ReadOptions()) for role in ("examples", "test"))
    rows, counts, first = list(range(len(every))), Counter(), []
    random.Random(seed).shuffle(rows)
    if dev:
        rows, test = rows[:-_DEV], every.take(rows[-_DEV:])
    for row in rows:
        counts[every.categories[row]] += 1
        first += [row] * (counts[every.categories[row]] <= 10)
    return every.take(rows if case == "all" else first), test


def answers(
    matcher: Matcher, known: Examples, asked: Examples, abstain: bool = False
) -> np.ndarray:
    found = matcher.rank_many(asked.texts, known.texts, 1, abstain=abstain)
    return np.array([known.categories[own[0].position] if own else "" for own in found])


def classifier_none_recall(known: Examples, asked: Examples, new: np.ndarray, lost: float) -> float:
    """The share of `new` texts below the margin that costs the others `lost` of accuracy."""
    right = np.array(tf_idf_categories(known, asked.texts)) == asked.categories
    best = tf_idf_margins(known, asked.texts).max(axis=1)
    return np.mean(best[new] < np.sort(best[right])[round(lost * np.sum(~new))])


def measure(args: argparse.Namespace, case: str, seed: int) -> dict:
    every, test = examples_of(args.data_dir, case, seed, args.dev)
    withheld = sorted({*every.categories})[seed % 5 :: 5] if case == "withheld" else []
    known = every.take(np.flatnonzero(~np.isin(every.categories, withheld)))
    out = args.runs / f"banking77-{case}{'-dev' * args.dev}.{args.system}.{seed}"
    sources = Sources(examples={"text": known.texts, "category": known.categories})
    _, record = train(out, sources, seed=seed, **SYSTEMS[args.system])
    matcher, truth = Matcher.load(out), np.array(test.categories)
    new = np.isin(truth, withheld)
    result = {
        "cpu_seconds": cpu_seconds(out),
        "best_epoch": record.best_epoch,
        "accuracy": np.mean((answers(matcher, known, test) == truth)[~new]),
        "classifier": np.mean((tf_idf_categories(known, test.texts) == truth)[~new]),
    }
    if withheld:
        careful, later = answers(matcher, known, test, True), answers(matcher, every, test) == truth
        abstaining = np.mean((careful == truth)[~new])
        lost = result["accuracy"] - abstaining
        result |= {
            "none_recall": np.mean(careful[new] == ""),
            "accuracy_abstaining": abstaining,
            "classifier_none_recall": classifier_none_recall(known, test, new, lost),
            "added_new": later[new].mean(),
            "added_old": later[~new].mean(),
            "refitted_classifier_new": np.mean(
                (tf_idf_categories(every, test.texts) == truth)[new]
            ),
        }
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=["ten", "all", "withheld"])
    parser.add_argument("--system", default="default", choices=["default", "backbone"])
    run_cases(parser, measure, "routing/{case}.{system}.{seed}")


if __name__ == "__main__":
    main()
