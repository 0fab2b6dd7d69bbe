"""For each text of one pool, those of another that share the most with it."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from pwim_keras.blocking.index import Index
from pwim_keras.blocking.pool import Pool
from pwim_keras.execution.workers import Workers
from pwim_keras.progress import Progress, Quiet

# How many a row gets, by default, when it is linked and when it is a query.
TO_LINK, TO_RANK = 20, 200
_ROWS_AT_ONCE = 4096


class Candidates(NamedTuple):
    """`pairs`, `(2, any)`, are places in the pools. `shared` is about their TF-IDF cosine."""

    pairs: np.ndarray
    shared: np.ndarray

    def take(self, which: np.ndarray) -> "Candidates":
        return Candidates(self.pairs[:, which], self.shared[which])


def nearest(
    left: Pool,
    right: Pool,
    k: int,
    progress: Progress | None = None,
    workers: Workers | None = None,
) -> Candidates:
    """For each text of `left`, in order, the `k` of `right` that share the most, best first."""
    progress, starts = progress or Quiet(), range(0, len(left), _ROWS_AT_ONCE)
    blocks = ((left.grams[at : at + _ROWS_AT_ONCE], k) for at in starts)
    # Filled in place, since joining the blocks would hold them twice.
    pairs = np.empty((2, len(left) * min(k, len(right))), np.int32)
    shared, count = np.empty(pairs.shape[1], np.float32), 0
    if not len(shared):
        return Candidates(pairs, shared)
    progress.advance("Finding candidates", 0, len(left))
    results = (workers or Workers()).map(_search, right.index, blocks)
    for start, (found, values) in zip(starts, results, strict=True):
        pairs[:, count : count + len(values)] = found + np.array([[start], [0]])
        shared[count : count + len(values)], count = values, count + len(values)
        progress.advance("Finding candidates", min(start + _ROWS_AT_ONCE, len(left)), len(left))
    return Candidates(pairs[:, :count], shared[:count])


def ranks(owners: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each value's place among those of its owner, from 0 for the highest."""
    order, places = np.lexsort((-values, owners)), np.empty(len(owners), np.int64)
    places[order] = np.arange(len(order)) - np.searchsorted(owners[order], owners[order])
    return places


def _search(index: Index, block: tuple[sparse.csr_matrix, int]) -> tuple[np.ndarray, np.ndarray]:
    return index.nearest(*block)
