"""What answers are worth, right and wrong, on tables whose entities are known.

    python benchmarks/answers.py FOLDER ...

Each figure is the pairwise F1 of a run that has learned the labels. They are not enforced, so a
labelled pair counts only as any other does.
"""

import argparse
import time
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
from measuring import keep, kept
from truths import Truth

from pwim_keras.api.fitting import Fitted, Fitting
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.tables import read_sheets
from pwim_keras.fields.job import FieldJob, Rows
from pwim_keras.matching.suggesting import Questions
from pwim_keras.progress import Quiet

Labels = dict[tuple[int, int], bool]


class Trial:
    def __init__(self, truth: Truth) -> None:
        self.truth, self.tables = truth, read_sheets(*truth.tables)
        self.rows = Rows.of(self.tables)
        self.fitting = Fitting(self.rows, Quiet())
        self.start = self.fitting.fitted(FieldJob(self.rows), Quiet())
        self.questions, self.seconds = Questions(self.start.result()), 0.0

    def fitted(self, labels: Labels) -> Fitted:
        sheets = self.tables.left, self.tables.right
        a, b = ([own.texts[pair[at]] for pair in labels] for at, own in enumerate(sheets))
        pairs = Pairs(a, b, np.array([*labels.values()], float), fields=self.tables.fields)
        self.fitting._last = [self.start.scoring]
        return self.fitting.fitted(FieldJob(replace(self.rows, labels=pairs)), Quiet())

    def f1(self, fitted: Fitted) -> float:
        found = fitted.result()
        own = np.stack([found.left, found.right]) if self.truth.is_link else found.cluster
        return round(self.truth.figures(own)["f1"], 4)

    def is_match(self, pair: tuple[int, int]) -> bool:
        return bool(self.truth.families[0][pair[0]] == self.truth.families[1][pair[1]])

    def asked(self, count: int, wrong: Collection[int] = ()) -> Labels:
        """Each after the last, as the page asks, with a refit after the 30th, 100th and 300th."""
        labels, learned, questions = Labels(), 0, self.questions
        while len(labels) < count:
            if len(labels) in (30, 100, 300):
                questions, learned = Questions(self.fitted(labels).result()), len(labels)
            started = time.perf_counter()
            found = questions.next(
                1 if len(labels) < 100 else 50, labels, [*labels.items()][learned:]
            )
            self.seconds = max(self.seconds, (time.perf_counter() - started) * (len(labels) < 100))
            if not found.size:
                break
            for pair in map(tuple, found.T.tolist()):
                labels[pair] = self.is_match(pair) != (len(labels) in wrong)
        return labels

    def at_best_level(self) -> float:
        record, found = self.start.scoring.setup.scorer.record, {}
        # Down the slope from the run's own level, in each direction.
        for levels in ((0, 1, 2, 3.5, 5), (-1, -2, -3, -4, -5.5)):
            for record.level in levels:
                found[record.level] = self.f1(self.start)
                if found[record.level] < max(found.values()) - 0.02:
                    break
        record.level = 0.0
        return max(found.values())


def measured(truth: Truth, cases: Collection[str]) -> dict[str, float]:
    trial, random = Trial(truth), np.random.default_rng(0)
    many = trial.asked(1000 if "1000" in cases else 100)
    strangers = {(0, len(trial.tables.right) // 2): True}

    def first(count: int) -> Labels:
        return dict([*many.items()][:count])

    labels = {
        **{str(count): lambda count=count: first(count) for count in (10, 100, 299, 300, 1000)},
        "10, one wrong": lambda: trial.asked(10, [random.integers(10)]),
        "100, ten wrong": lambda: trial.asked(100, random.permutation(100)[:10].tolist()),
        "5": lambda: first(5),
        "5, one wrong": lambda: trial.asked(5, [random.integers(5)]),
        "20": lambda: first(20),
        "20, one wrong": lambda: trial.asked(20, [random.integers(20)]),
        "20 and two strangers": lambda: first(20) | strangers,
        "only yes": lambda: {pair: True for pair, own in first(100).items() if own} or strangers,
    }
    found = {"none": trial.f1(trial.start), "best level": trial.at_best_level()}
    found |= {name: trial.f1(trial.fitted(own())) for name, own in labels.items() if name in cases}
    return found | {"slowest question": round(trial.seconds, 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    usual = ["10", "10, one wrong", "100", "100, ten wrong", "20", "20, one wrong"]
    parser.add_argument("--cases", nargs="+", default=[*usual, "20 and two strangers", "only yes"])
    args = parser.parse_args()
    start_tensorflow(verbose=False)
    for folder in args.folders:
        found = measured(Truth.of(folder), args.cases)
        print(folder.name, found, flush=True)
        earlier = kept(f"answers/{folder.name}") or {"f1": {}}
        keep(f"answers/{folder.name}", {"f1": earlier["f1"] | found}, quiet=True)


if __name__ == "__main__":
    main()
