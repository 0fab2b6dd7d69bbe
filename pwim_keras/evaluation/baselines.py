"""What a network has to beat: a regression on lexical overlap, and one answer for every pair."""

import re
import unicodedata
from functools import lru_cache

import numpy as np

from pwim_keras.data.pairs import Pairs
from pwim_keras.evaluation.decision import Decision, fit_decision
from pwim_keras.evaluation.predictions import Predictions
from pwim_keras.evaluation.regression import fit_regression, sample_rows

_MAX_CHARACTERS = 2000
_WORD = re.compile(r"\w+")


class LexicalBaseline:
    """A logistic regression on shared word 1- to 3-grams and character 2- to 4-grams, and lengths.

    Like the network, it is fitted on `train` and gets its calibration and threshold from `dev`.
    """

    def __init__(self, train: Pairs, dev: Pairs, precision: float | None = None) -> None:
        train = train.take(sample_rows(len(train)))
        self._kernel, self._bias = fit_regression(
            _features(train), train.task.targets(train.labels)
        )
        self._decision = fit_decision(dev, self._logits(dev), precision)

    def predict(self, pairs: Pairs) -> Predictions:
        return self._decision.apply(pairs.task, self._logits(pairs))

    def _logits(self, pairs: Pairs) -> np.ndarray:
        return _features(pairs) @ self._kernel + self._bias


def constant_predictions(train: Pairs, pairs: Pairs) -> Predictions:
    """Always yes, always the commonest class, or always the mean similarity."""
    shares = train.task.targets(train.labels).mean(axis=0)
    always = Decision(scale=0.0, bias=np.log(shares + 1e-12), threshold=0.0)
    return always.apply(train.task, np.zeros((len(pairs), len(shares))))


def _features(pairs: Pairs) -> np.ndarray:
    grams = lru_cache(maxsize=256)(_grams)
    rows = []
    for a, b in zip(pairs.text_a, pairs.text_b, strict=True):
        row = []
        for of_a, of_b in zip(grams(a), grams(b), strict=True):
            shared, size_a, size_b = len(of_a & of_b), len(of_a) or 1, len(of_b) or 1
            row += [shared / size_a, shared / size_b, 2 * shared / (size_a + size_b)]
        length_a, length_b = np.log1p([len(a), len(b)])
        rows.append([*row, length_a, length_b, abs(length_a - length_b)])
    return np.array(rows)


def _grams(text: str) -> list[set]:
    words = _WORD.findall(unicodedata.normalize("NFKC", text[:_MAX_CHARACTERS]).casefold())
    spaced = f" {' '.join(words)} "
    return [
        set(zip(*(items[start:] for start in range(n)), strict=False))
        for items, sizes in ((words, (1, 2, 3)), (spaced, (2, 3, 4)))
        for n in sizes
    ]
