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
from pwim_keras.blocking.pool import Pool
from pwim_keras.data.pairs import Pairs
from pwim_keras.matching.grouping import clusters
from pwim_keras.matching.linking import links_of
from pwim_keras.matching.pair_scores import Scoring

_LEAST_LABELS, _DRAWS, _LEAST_ODDS = 20, 4000, -8
_USUAL_SHIFTS = (1, 0, -2)
# A curve is `expit(shift + slope * log odds)`. Before any label, it is near the run's own.
_SHIFTS, _SLOPES = np.meshgrid(np.linspace(-6, 6, 61), np.geomspace(0.15, 2.5, 25))
_PRIOR = -((_SHIFTS / 1.5) ** 2 + (np.log(_SLOPES / 0.8) / 0.5) ** 2).ravel() / 2


class Labelled(NamedTuple):
    """Places in the pools; and each pair's log odds from a fit that had not seen it."""

    pairs: np.ndarray
    labels: np.ndarray
    odds: np.ndarray

    @classmethod
    def of(cls, left: Pool, right: Pool, labels: Pairs, odds: np.ndarray) -> "Labelled":
        pairs = np.stack([left.places(labels.text_a), right.places(labels.text_b)])
        known = pairs.min(axis=0) >= 0
        return cls(pairs[:, known], labels.labels[known], odds[known])

    def estimate(self, scoring: Scoring) -> dict[str, tuple[float, ...]]:
        """Of `dedupe` or `link` with no flags: each figure, and the ends of its 95% interval."""
        return _estimate(scoring, self) if len(self.labels) >= _LEAST_LABELS else {}


class _Job(NamedTuple):
    """Of some pairs. `stratum` is 0 if the job put them together, 2 if a link shuts them out, or 1.

    Each stands for `weights` pairs of rows, of which `bound` are right or wrong together.
    """

    stratum: np.ndarray
    weights: np.ndarray
    bound: np.ndarray


def _estimate(scoring: Scoring, labelled: Labelled) -> dict[str, tuple[float, ...]]:
    job = _grouped(scoring) if scoring.left is scoring.right else _linked(scoring)
    (pairs, scores), random = scoring.scored(), np.random.default_rng(0)
    odds, found = scoring.setup.scorer.record.task.log_odds(scores), job(pairs)
    # No label says anything about the thousands of pairs that are far less likely than any.
    counts = (odds > _LEAST_ODDS) | (ranks(pairs[0], odds) == 0) | (found.stratum == 0)
    if scoring.setup.scorer.record.best_only:  # a row's candidates shut each other out
        counts &= (ranks(pairs[0], odds) < 2) | (found.stratum == 0)
    seen, matches = job(labelled.pairs).stratum, []
    for stratum, shift in enumerate(_USUAL_SHIFTS):
        own, known = counts & (found.stratum == stratum), seen == stratum
        curves = _curves(labelled.odds[known], labelled.labels[known], shift, random)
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


def _grouped(scoring: Scoring) -> Callable[[np.ndarray], _Job]:
    """The scored pairs of two clusters, or of one, stand for all their pairs of rows."""
    cluster = clusters(scoring).cluster
    sizes, of_place = np.bincount(cluster), cluster[scoring.left.first_rows]

    def job(pairs: np.ndarray) -> _Job:
        a, b = np.sort(of_place[pairs], axis=0)
        _, group, scored = np.unique(a * len(sizes) + b, return_inverse=True, return_counts=True)
        whole = np.where(a == b, sizes[a] * (sizes[a] - 1) / 2, sizes[a] * sizes[b])
        return _Job((a != b) * 1, whole / scored[group], np.where(a == b, sizes[a] - 1, whole))

    return job


def _linked(scoring: Scoring) -> Callable[[np.ndarray], _Job]:
    left, right, links = scoring.left, scoring.right, links_of(scoring)
    made = np.stack([left.of_row[links.left], right.of_row[links.right]])

    def job(pairs: np.ndarray) -> _Job:
        has_link = np.isin(pairs[0], made[0]) & scoring.setup.scorer.record.best_only
        stratum = np.where(np.isin(scoring.keys(pairs), scoring.keys(made)), 0, 1 + has_link)
        rows = left.copies[pairs[0]] * right.copies[pairs[1]]
        return _Job(stratum, rows, rows)

    return job


def _curves(
    odds: np.ndarray, labels: np.ndarray, usual: float, random: np.random.Generator
) -> np.ndarray:
    """Draws of a shift and a slope, by how well they explain these labels: `(draws, 2)`."""
    curves = np.c_[_SHIFTS.ravel() + usual, _SLOPES.ravel()]
    fits = special.log_expit((curves[:, :1] + curves[:, 1:] * odds) * (2 * labels - 1)).sum(axis=1)
    return random.choice(curves, _DRAWS, p=special.softmax(_PRIOR + fits))
