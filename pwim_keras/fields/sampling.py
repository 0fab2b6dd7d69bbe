"""The pairs from which a table's facts are estimated: look-alikes, and strangers at random."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pwim_keras.blocking.holders import shuffled
from pwim_keras.blocking.nearest import ranks
from pwim_keras.blocking.pool import Pool
from pwim_keras.fields.agreement import agreement_levels, word_levels
from pwim_keras.fields.comparisons import Evidence
from pwim_keras.fields.graph import FieldGraph

_ROWS, _CELLS, _NEIGHBOURS, _RANDOM = 1200, 9000, 16, 3


@dataclass(frozen=True, eq=False)
class Sample:
    """Some left rows, each beside its nearest right rows and a few at random.

    Attributes:
        pairs: Places in the pools, `(2, pairs)`.
        found: Their evidence.
        rank: Each pair's among those of its left row, from 0; past all others for a random one.
        nearest: For each left row, what it shares with its nearest, `(_NEIGHBOURS, rows)`.
        offered: How many rows the right pool has.
    """

    pairs: np.ndarray
    rank: np.ndarray
    found: Evidence
    nearest: np.ndarray
    offered: int
    is_link: bool

    @cached_property
    def slots(self) -> np.ndarray:
        """Each cell's `agreement_levels`; the second is -1 for no number."""
        slots = agreement_levels(self.found).numpy()
        slots[self.found.channel("is_number") == 0, 1] = -1
        return slots

    @property
    def is_near(self) -> np.ndarray:
        return self.rank <= _NEIGHBOURS

    @property
    def agrees(self) -> np.ndarray:
        """For each cell, whether its values are equal, or are words but a slip apart."""
        channel = self.found.channel
        return (channel("exact") > 0) | ((channel("likeness") > 0.85) & (channel("is_number") == 0))

    @property
    def is_rare(self) -> np.ndarray:
        """For each cell, whether fewer than six rows have its value."""
        return 10 * self.found.channel("rarity") > np.log(self.offered / 6)

    @cached_property
    def word_slots(self) -> np.ndarray:
        return word_levels(self.found).numpy()

    @cached_property
    def asked(self) -> np.ndarray:
        """For each pair, its left row, numbered from 0."""
        return np.unique(self.pairs[0], return_inverse=True)[1]


def sampled(graph: FieldGraph, left: Pool, right: Pool, rows: int = _ROWS) -> Sample:
    random = np.random.default_rng(0)
    rows = min(rows, _CELLS // int(graph.facts.used.sum()))
    asked = np.sort(shuffled(left.texts)[:rows])
    near, shared = right.index.nearest(left.grams[asked], _NEIGHBOURS + (left is right))
    shared = shared * ((asked[near[0]] != near[1]) | (left is not right))
    order, nearest = ranks(near[0], shared), np.zeros((_NEIGHBOURS + 1, len(asked)))
    nearest[order, near[0]] = shared
    strangers = np.tile(asked, max(_RANDOM, rows // len(asked)))
    pairs = np.c_[
        [asked[near[0]], near[1]], [strangers, random.integers(len(right), size=len(strangers))]
    ]
    rank = np.r_[order, np.full(len(strangers), _NEIGHBOURS + 1)]
    kept = (pairs[0] != pairs[1]) | (left is not right) | ((rank > _NEIGHBOURS) & (len(left) == 1))
    pairs, rank = pairs[:, kept], rank[kept]
    offset = 0 if left is right else len(left)
    places, ends = np.unique(pairs + np.array([[0], [offset]]), return_inverse=True)
    texts = [right.texts[at - offset] if at >= offset else left.texts[at] for at in places.tolist()]
    found = graph.evidence(texts, ends.reshape(2, -1))
    return Sample(pairs, rank, found, nearest, len(right), left is not right)
