"""A pair in the light of its rivals, and of the shape of its table.

A score of 0.3 is a match if every other candidate scores nothing, and 0.9 is none if the row has a
better partner and rows seldom have two. A small network, which ships trained, weighs such things.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from pwim_keras.blocking.nearest import ranks

# Log odds beyond this say no more, and a candidate that is missing has the lowest.
LIMIT = 10.0
# So that no lack of rivals makes a match of a pair that is clearly none.
_MOST_RAISED = 5.0
# Within one table a false merge destroys data, so only rows that match both can raise it further.
_MOST_RAISED_ALONE = 0.8
# The least that a link gains if each of its rows is the other's best, however few rows have one.
_FOR_THE_BEST = 1.0
_KEPT, _RANKS, _PASSES, _PAIRS_AT_ONCE = 12, [0, 1, 2, 4, 9], 6, 2**16
_QUANTILES = [0.1, 0.3, 0.5, 0.7, 0.9]
OF_A_TABLE = 7 * len(_QUANTILES) + 5  # the last features are the same for all its pairs


class Rivals:
    """Of one table's candidate pairs, each given once, or of two tables'.

    Args:
        pairs: Places in the pools, `(2, any)`.
        odds: Their log odds.
        copies: For each pool, how many rows have each of its texts.
    """

    def __init__(self, pairs: np.ndarray, odds: np.ndarray, copies: Sequence[np.ndarray]) -> None:
        self._is_link, self._copies = len(copies) > 1, np.concatenate(copies)
        self._offset, count = np.array([[0], [len(copies[0]) * self._is_link]]), len(self._copies)
        a, b = pairs[:, odds > -LIMIT] + self._offset
        odds = np.tile(np.minimum(odds[odds > -LIMIT], LIMIT), 2)
        row, other = np.r_[a, b], np.r_[b, a]
        rank = ranks(row, odds)
        self._best = np.full((count, _KEPT), -LIMIT, np.float32)
        kept = rank < _KEPT
        self._best[row[kept], rank[kept]] = odds[kept]

        def by_rows(values: np.ndarray, wanted: np.ndarray) -> sparse.csr_array:
            return sparse.csr_array((values[wanted], (row[wanted], other[wanted])), (count, count))

        # Three views of a row's neighbours: the likely, the possible, and the nearest at all.
        views = special.expit(odds), special.expit(odds / 2 + 2), 1 / (1 + rank / 2)
        self._views = [by_rows(own, kept) for own in views]
        self._sizes = [own.sum(axis=1) for own in self._views]
        # Belief propagation, as if no row had two partners (Williams and Lau 2014).
        claims, weights = np.zeros(len(row)), np.exp(odds.astype(float))
        for _ in range(_PASSES):
            others = np.bincount(row, claims, count)[row] - claims
            claims = weights / (1 + np.roll(others.clip(0), len(a)))
        self._claims, self._claimed = by_rows(claims, claims > 0), np.bincount(row, claims, count)
        is_mutual = (rank == 0) & (np.roll(rank, len(a)) == 0) & (row < len(copies[0]))
        self._table = self._shape(len(copies[0]), is_mutual.sum())

    def _shape(self, lefts: int, mutual: int) -> np.ndarray:
        own, others = self._best[:lefts], self._best[lefts * self._is_link :]
        columns = [*own.T[_RANKS[:4]], own[:, 0] - own[:, 1], own[:, 1] - own[:, 2], others[:, 0]]
        counts = [lefts, len(others), self._copies.mean() ** 4]
        found = [np.quantile(each, _QUANTILES) / 5 for each in columns]
        return np.r_[*found, np.log(np.minimum(counts, 1000)) / 5, mutual / lefts, self._is_link]

    def features(self, pairs: np.ndarray, odds: np.ndarray) -> np.ndarray:
        """Of any pairs, candidates or not. The first is the pair's own log odds, over 5."""
        (a, b), odds = pairs + self._offset, odds.clip(-LIMIT, LIMIT)
        if not self._is_link:  # so that neither row counts as the first
            is_swapped = self._sizes[1][a] < self._sizes[1][b]
            a, b = np.where(is_swapped, b, a), np.where(is_swapped, a, b)
        found = [odds / 5]
        for row, other in ((a, b), (b, a)):
            best = self._best[row]
            rank = np.sum(best > odds[:, None] + 1e-3, axis=1)
            rival = np.where(np.abs(best[:, 0] - odds) <= 1e-3, best[:, 1], best[:, 0])
            claimed = np.log1p((self._claimed[row] - self._claims[row, other]).clip(0))
            found += [*best.T[_RANKS] / 5, np.tanh((odds - rival) / 4), rival / 5, claimed / 5]
            found += [np.log1p(rank), np.log(self._copies[row]).clip(0, 2)]
            found += [np.log1p(own[row]) for own in self._sizes[:2]]
        for view, sizes in zip(self._views, self._sizes, strict=True):
            shared = 0 * odds if self._is_link else _shared(view, a, b)
            found += [np.log1p(shared), *(shared / (sizes[row] + 0.3) for row in (a, b))]
        return np.c_[np.stack(found, axis=1), np.tile(self._table, (len(a), 1))].astype(np.float32)

    def weighed(
        self, pairs: np.ndarray, odds: np.ndarray, weights: Sequence[np.ndarray]
    ) -> np.ndarray:
        """Log odds, from a network's kernels and biases in turn. It learned the change."""
        found, wanted = odds.astype(np.float32), np.flatnonzero(odds > -LIMIT)
        for start in range(0, len(wanted), _PAIRS_AT_ONCE):
            own = wanted[start : start + _PAIRS_AT_ONCE]
            hidden = self.features(pairs[:, own], odds[own])
            for kernel, bias in zip(weights[:-2:2], weights[1:-2:2], strict=True):
                hidden = np.maximum(hidden @ kernel + bias, 0)
            alone, change = np.minimum(odds[own], LIMIT), (hidden @ weights[-2] + weights[-1])[:, 0]
            found[own] = alone + change.clip(*self._bounds(pairs[:, own] + self._offset, alone))
        return found

    def _bounds(self, ends: np.ndarray, odds: np.ndarray) -> tuple[ArrayLike, ArrayLike]:
        if not self._is_link:
            return -np.inf, _MOST_RAISED_ALONE + np.log1p(_shared(self._views[0], *ends))
        is_best = (odds >= self._best[ends, 0] - 1e-3).all(axis=0)
        return np.where(is_best, _FOR_THE_BEST, -np.inf), _MOST_RAISED


def _shared(view: sparse.csr_array, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return view[a].multiply(view[b]).sum(axis=1)
