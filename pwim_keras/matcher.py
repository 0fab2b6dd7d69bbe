"""A trained run, loaded: strings in, scores out."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from pwim_keras import runs
from pwim_keras.config import Config
from pwim_keras.data.pairs import Pairs, paired_texts
from pwim_keras.data.reader import read_pairs
from pwim_keras.data.task import Task
from pwim_keras.evaluation.metrics import measure
from pwim_keras.evaluation.predictions import Predictions
from pwim_keras.scorer import Scorer


class Matcher:
    """Scores pairs of raw texts. Get one from `Matcher.load` or `pwim_keras.train`.

    Example:

    >>> matcher = Matcher.load("runs/tickets")  # doctest: +SKIP
    >>> matcher.score(["cant log in"], ["Login fails!"])  # doctest: +SKIP
    array([0.93], dtype=float32)
    """

    def __init__(self, run: runs.Run, scorer: Scorer) -> None:
        self._run, self._scorer = run, scorer

    @classmethod
    def load(cls, path: str | Path) -> "Matcher":
        """Open a run folder. Raises `InputError` if it is missing, damaged or too new."""
        run = runs.open_run(path)
        return cls(run, Scorer.of_run(run))

    @property
    def config(self) -> Config:
        return self._run.record.config

    @property
    def task(self) -> Task:
        return self._run.record.task

    @property
    def threshold(self) -> float | None:
        """The score from which a yes/no label is 1, chosen on dev pairs. None for other tasks."""
        return self._run.decision.threshold if self.task.yes_no else None

    @property
    def metrics(self) -> dict[str, dict[str, dict[str, Any]]]:
        """The figures from the end of training, such as `metrics["dev"]["model"]["max_f1"]`."""
        return self._run.record.metrics

    def score(self, texts_a: Iterable[str], texts_b: Iterable[str]) -> np.ndarray:
        """One float a pair: for yes/no tasks, the probability of yes. See `Predictions`."""
        return self.predict(texts_a, texts_b).score

    def predict(self, texts_a: Iterable[str], texts_b: Iterable[str]) -> Predictions:
        """Each pair's score and label, its probabilities, and whether a text was cut."""
        a, b = paired_texts(texts_a, texts_b)
        blocks = [(block["logits"], block["cut"]) for block in self._scorer.blocks(a, b)]
        logits, cut = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
        return self._run.decision.apply(self.task, logits, cut)

    def evaluate(self, pairs: Pairs | Any) -> dict[str, Any]:
        """The task's figures on labelled pairs, or on anything that `read_pairs` takes.

        `f1`, `precision`, `recall` and `accuracy` use the run's own threshold.
        """
        pairs = pairs if isinstance(pairs, Pairs) else read_pairs(pairs, like=self.task)
        pairs = pairs.in_terms_of(self.task)
        predictions = self.predict(pairs.text_a, pairs.text_b)
        return measure(pairs, predictions) | {"cut": int(predictions.cut.sum())}
