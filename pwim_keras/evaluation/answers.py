"""Labels as evidence: some are slips, and they are no random sample of the pairs."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import special

from pwim_keras.data.pairs import Pairs

SLIPS = 0.05
# The most yes answers that count for each no, and the other way round.
_LOPSIDED = 5
# A level is the log odds at which half of the pairs match, and a width how slowly that changes.
_LEVELS, _WIDTHS, _DEVIATION = np.linspace(-9, 9, 181), np.array([0.6, 1.0, 1.7]), 2.5
# At each of some log odds, how much of a yes and of a no was given.
Answers = Sequence[tuple[float, float, float]]


def likelihood(odds: np.ndarray, labels: np.ndarray, slips: float = SLIPS) -> np.ndarray:
    """So no answer, however unlikely, can move a belief far."""
    return slips + (1 - 2 * slips) * special.expit(odds * (2 * labels - 1))


def worth(labels: Pairs) -> np.ndarray:
    """Of each label. Splitting a cluster makes dozens, and is one opinion."""
    sides = [[*zip(own, labels.labels, strict=True)] for own in (labels.text_a, labels.text_b)]
    counts = Counter(sides[0] + sides[1])
    shares = 1 / np.array([counts[a] * counts[b] for a, b in zip(*sides, strict=True)])
    # Among very many, rows recur by chance.
    return np.maximum(shares, shares.sum() / (shares.sum() + 100))


def balanced(yes: np.ndarray, no: np.ndarray) -> list[np.ndarray]:
    """A list of matches says nothing of where matches end, and with a few others, little."""
    sides = (yes, no), (no, yes)
    return [own * min(_LOPSIDED * other.sum() / (own.sum() + 1e-9), 1) for own, other in sides]


def tallied(odds: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Answers:
    levels, places = np.unique((odds.clip(-12, 12) * 4).round() / 4, return_inverse=True)
    yes, no = (np.bincount(places, weights * own).round(3) for own in (labels, 1 - labels))
    return [*zip(levels.tolist(), yes.tolist(), no.tolist(), strict=True)]


class Belief:
    """About the level from which pairs match."""

    def __init__(self, answers: Answers) -> None:
        self._odds, self._yes, self._no = np.array(answers, float).reshape(-1, 3).T

    def guess(self, share: float = 0.5) -> float:
        """The level that this share of the belief lies below, if the pairs were asked about."""
        return _quantile(self._shares(self._yes, self._no), share)

    @cached_property
    def level(self) -> float:
        """The one to use: as near to that of no labels as the belief lets it be."""
        shares = self._shares(*balanced(self._yes, self._no))
        return round(float(np.clip(0, _quantile(shares, 0.35), _quantile(shares, 0.65))), 2)

    def _shares(self, yes: np.ndarray, no: np.ndarray) -> np.ndarray:
        odds = (self._odds - _LEVELS[:, None, None]) / _WIDTHS[:, None]
        fits = (
            np.log(likelihood(odds, np.ones(1))) @ yes + np.log(likelihood(odds, np.zeros(1))) @ no
        )
        return special.softmax(fits - (_LEVELS[:, None] / _DEVIATION) ** 2 / 2).sum(axis=1)


def _quantile(shares: np.ndarray, share: float) -> float:
    return float(np.interp(share, shares.cumsum() - shares / 2, _LEVELS))
