"""What grouping moves: a text with all its copies, or a row that has to be decided alone."""

import numpy as np
from scipy import sparse

from pwim_keras.blocking.pool import Pool
from pwim_keras.data.text_graph import chained, components
from pwim_keras.matching.rules import Rules

# Of a text's units, this many stand for it beside other texts, and each meets this many others.
_NEAR = 6


class Units:
    """The first are the pool's texts, in their order. So with no rules, row order has no effect.

    Args:
        thin: Texts whose copies stay apart.
        before: Each row's earlier cluster, or -1.

    Attributes:
        of_row: Each row's unit.
        place: Each unit's text in the pool, or -1.
        cluster: Each unit's cluster to begin with, named by its first unit.
    """

    def __init__(
        self, pool: Pool, rules: Rules, thin: np.ndarray, before: np.ndarray | None
    ) -> None:
        rows = np.arange(len(pool.rows))
        before = np.full(len(rows), -1) if before is None else _unbroken(before, rules)
        alone = np.r_[thin, True][pool.of_row]
        alone[np.c_[rules.together, rules.never]] = True
        for values in rules.unique:
            alone |= values >= 0
        keys = np.stack([*rules.apart, before, np.where(alone, rows, -1), pool.of_row])
        order = np.lexsort(keys)
        starts = np.diff(keys[:, order], prepend=-2).any(axis=0)
        place = pool.of_row[order[starts]]
        turn = np.arange(len(place)) - np.searchsorted(place, place)
        by_number = np.argsort((turn > 0) | (place < 0), kind="stable")
        number = np.argsort(by_number)
        self.of_row = np.empty(len(rows), np.int64)
        self.of_row[order] = number[starts.cumsum() - 1]
        self.place, self._is_new = place[by_number], before[order[starts]][by_number] < 0
        self._stands_in = ((turn < _NEAR) & (place >= 0))[by_number] | (
            self._is_new & (self.place >= 0) & (before.max(initial=-1) >= 0)
        )
        # Units of one text, each with the next few.
        steps = [(number[:-step], number[step:]) for step in range(1, _NEAR)]
        copies = np.concatenate(steps, axis=1)
        a, b = self.place[copies]
        self._copies = copies[:, (a == b) & ~np.r_[thin, True][a]]

        joined = self.of_row[np.c_[rules.together, chained(before)]]
        family = components(joined, len(place))
        self.cluster = np.unique(family, return_index=True)[1][family]

    @property
    def new_places(self) -> np.ndarray:
        return np.unique(self.place[self._is_new & (self.place >= 0)])

    def evicted(self, cluster: np.ndarray, units: np.ndarray) -> np.ndarray:
        """These units leave their clusters, each with those that it began with."""
        keys = np.where(np.isin(self.cluster, self.cluster[units]), -1 - self.cluster, cluster)
        _, first, places = np.unique(keys, return_index=True, return_inverse=True)
        return first[places]

    def edges(self, pairs: np.ndarray, scores: np.ndarray, high: float) -> list[np.ndarray]:
        """Scored pairs of texts as pairs of units, with those of copies added at `high`."""
        pairs, scores = pairs[:, pairs[0] < pairs[1]], scores[pairs[0] < pairs[1]]
        count, units = len(self.place), np.flatnonzero(self._stands_in)
        own = sparse.csr_array((np.ones(len(units)), (self.place[units], units)), (count, count))
        numbered = sparse.csr_array((np.arange(1.0, len(scores) + 1), pairs), (count, count))
        spread = (own.T @ numbered @ own).tocoo()
        ends = np.c_[np.stack(spread.coords), self._copies]
        means = np.r_[scores[spread.data.astype(int) - 1], np.full(self._copies.shape[1], high)]
        is_open = self._is_new[ends].any(axis=0)
        return [ends[:, is_open], means[is_open].astype(np.float32)]


def _unbroken(before: np.ndarray, rules: Rules) -> np.ndarray:
    """The rows of an earlier cluster that the rules do not allow are grouped anew."""
    if not rules:
        return before
    family = components(np.c_[rules.together, chained(before)], len(before))
    return np.where(np.isin(family, family[rules.broken(family)]), -1, before)
