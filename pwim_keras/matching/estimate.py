"""The precision and recall of a whole job, from the few of its pairs that have been labelled.

Labelled pairs are the doubtful ones, so their own figures say little. They are used to learn how
far the run's log odds can be trusted, and that is applied to every pair. The interval comes from
all the curves that the labels allow. Matches that are not among the candidates cannot be counted.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from pwim_keras.blocking.nearest import ranks
from pwim_keras.data.pairs import Pairs
from pwim_keras.evaluation.answers import Belief, balanced, likelihood, tallied, worth
from pwim_keras.matching.deciding import Deciding
from pwim_keras.matching.grouping import Clusters
from pwim_keras.matching.linking import Links
from pwim_keras.matching.pair_scores import Scoring
from pwim_keras.runs import Record

_LEAST_LABELS, _DRAWS, _LEAST_ODDS = 10, 4000, -6
# A label against log odds this far from the level was more likely a slip than not.
_SURPRISING = 6.0
# A curve is `expit(shift + slope * log odds)`. Before any label, it is near the run's own.
_SHIFTS, _SLOPES = np.meshgrid(np.linspace(-6, 6, 61), np.geomspace(0.15, 2.5, 25))
_PRIOR = -((_SHIFTS / 1.5) ** 2 + (np.log(_SLOPES / 0.8) / 0.5) ** 2).ravel() / 2


class Labelled(NamedTuple):
    """Places in the pools; and each pair's log odds from a fit that had not seen it."""

    pairs: np.ndarray
    labels: np.ndarray
    odds: np.ndarray
    weights: np.ndarray
    numbers: np.ndarray  # among all the labels

    @classmethod
    def of(cls, deciding: Deciding, labels: Pairs, odds: np.ndarray) -> "Labelled":
        left, right = deciding.scoring.left, deciding.scoring.right
        pairs = np.stack([left.places(labels.text_a), right.places(labels.text_b)])
        known = (pairs.min(axis=0) >= 0) & (deciding.is_link | (pairs[0] != pairs[1]))
        pairs, odds = pairs[:, known], odds[known]
        # Among its rivals, a pair stands at its score. What its own label added is taken off after.
        seen = deciding.scoring.setup.scorer.record.task.log_odds(deciding.scores(pairs))
        odds = deciding.odds(pairs, seen) + odds.clip(-16, 16) - seen
        return cls(pairs, labels.labels[known], odds, worth(labels)[known], np.flatnonzero(known))

    def teach(self, record: Record) -> None:
        record.answers = [*tallied(self.odds, self.labels, self.weights)]
        record.level = Belief(record.answers).level

    def surprising(self, level: float) -> list[int]:
        against = (self.odds - level) * (1 - 2 * self.labels)
        return self.numbers[np.argsort(-against)[: np.sum(against > _SURPRISING)]].tolist()

    def estimate(self, result: Clusters | Links) -> dict[str, tuple[float, ...]]:
        """Each figure, and the ends of its 95% interval. Labels of one kind give none."""
        weights = np.add(*balanced(*self.weights * [self.labels, 1 - self.labels]))
        is_enough = len(self.labels) >= _LEAST_LABELS and weights.any()
        return _estimate(result, self._replace(weights=weights)) if is_enough else {}


class _Job(NamedTuple):
    """Of some pairs. `stratum` is 0 if the job put them together, or 1.

    Each stands for `weights` pairs of rows, of which `bound` are right or wrong together.
    """

    stratum: np.ndarray
    weights: np.ndarray
    bound: np.ndarray


def _estimate(result: Clusters | Links, labelled: Labelled) -> dict[str, tuple[float, ...]]:
    deciding, random = result._deciding, np.random.default_rng(0)
    assert deciding is not None
    scoring, (pairs, chances) = deciding.scoring, deciding.known()
    job = _grouped(scoring, result) if isinstance(result, Clusters) else _linked(scoring, result)
    record, found = scoring.setup.scorer.record, job(pairs)
    odds = record.task.log_odds(chances) - record.level * (not deciding.weighs)
    # No label says anything about the thousands of pairs that are far less likely than any.
    counts = (odds > _LEAST_ODDS) | (ranks(pairs[0], odds) == 0) | (found.stratum == 0)
    matches, labelled = [], labelled._replace(odds=labelled.odds - record.level)
    curves = _curves(labelled, random)
    for stratum in (0, 1):
        own = counts & (found.stratum == stratum)
        levels, level = np.unique((odds[own] * 2).round() / 2, return_inverse=True)
        chances = special.expit(curves[:, :1] + curves[:, 1:] * levels)
        total, bound = (
            np.bincount(level, each[own], len(levels))
            for each in (found.weights, found.weights * found.bound)
        )
        noise = random.normal(0, np.sqrt((chances * (1 - chances)) @ bound))
        matches.append((chances @ total + noise).clip(0, total.sum()))
    figures = {
        "precision": matches[0] / max(found.weights[found.stratum == 0].sum(), 1),
        "recall": matches[0] / np.maximum(sum(matches), 1),
    }
    return {
        name: tuple(np.quantile(draws, [0.5, 0.025, 0.975]).tolist())
        for name, draws in figures.items()
    }


def _grouped(scoring: Scoring, result: Clusters) -> Callable[[np.ndarray], _Job]:
    """The scored pairs of two clusters, or of one, stand for all their pairs of rows."""
    cluster = result.cluster
    sizes, of_place = np.bincount(cluster), cluster[scoring.left.first_rows]

    def job(pairs: np.ndarray) -> _Job:
        a, b = np.sort(of_place[pairs], axis=0)
        _, group, scored = np.unique(a * len(sizes) + b, return_inverse=True, return_counts=True)
        whole = np.where(a == b, sizes[a] * (sizes[a] - 1) / 2, sizes[a] * sizes[b])
        return _Job((a != b) * 1, whole / scored[group], np.where(a == b, sizes[a] - 1, whole))

    return job


def _linked(scoring: Scoring, links: Links) -> Callable[[np.ndarray], _Job]:
    left, right = scoring.left, scoring.right
    made = np.stack([left.of_row[links.left], right.of_row[links.right]])

    def job(pairs: np.ndarray) -> _Job:
        stratum = np.isin(scoring.keys(pairs), scoring.keys(made), invert=True) * 1
        rows = left.copies[pairs[0]] * right.copies[pairs[1]]
        return _Job(stratum, rows, rows)

    return job


def _curves(labelled: Labelled, random: np.random.Generator) -> np.ndarray:
    """Draws of a shift and a slope, by how well they explain the labels: `(draws, 2)`."""
    curves = np.c_[_SHIFTS.ravel(), _SLOPES.ravel()]
    odds = curves[:, :1] + curves[:, 1:] * labelled.odds
    fits = np.log(likelihood(odds, labelled.labels)) @ labelled.weights
    return random.choice(curves, _DRAWS, p=special.softmax(_PRIOR + fits))
