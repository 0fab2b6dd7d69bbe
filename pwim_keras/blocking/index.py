"""Finding the pairs that are worth scoring, by shared character n-grams."""

import os
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn, zip_sp_matmul_topn

from pwim_keras.blocking.grams import COLUMNS, FIRST_STEM, grams
from pwim_keras.lexical.idf import idf

_TEXTS_AT_ONCE = 8192
# For 4-grams and for stems: their share of a vector's squared length, and how many texts a query
# lets its rarest ones lead to. Common ones say little, and would make the search quadratic. Stems
# find loose rewordings in fewer visits, and 4-grams find typos and codes.
_SHARES, _VISITS, _LEAST_FOLLOWED = np.array([0.4, 0.6]), np.array([3_000, 12_000]), 3


def all_grams(texts: Sequence[str]) -> sparse.csr_matrix:
    starts = range(0, len(texts) or 1, _TEXTS_AT_ONCE)
    return sparse.vstack([grams(texts[at : at + _TEXTS_AT_ONCE]) for at in starts], "csr")


class Index:
    """Texts, given as their `grams`, as TF-IDF vectors of length one."""

    def __init__(self, found: sparse.csr_matrix) -> None:
        self._texts_with = np.bincount(found.indices, minlength=COLUMNS).astype(np.int32)
        self._idf = idf(self._texts_with, found.shape[0]).astype(np.float32)
        self._postings, self._added = [self.vectors(found).T.tocsr()], found[:0]

    def extend(self, found: sparse.csr_matrix) -> None:
        """Add texts, numbered on from the others. What counts as rare stays as it was."""
        np.add.at(self._texts_with, found.indices, 1)
        self._added = sparse.vstack([self._added, found], "csr")
        self._postings[1:] = [self.vectors(self._added).T.tocsr()] * bool(self._added.shape[0])

    def vectors(self, found: sparse.csr_matrix) -> sparse.csr_matrix:
        values, halves = found.data * self._idf[found.indices], _halves(found)
        squares = np.bincount(halves, values**2, 2 * found.shape[0]).reshape(-1, 2)
        values *= np.sqrt(_SHARES / (squares + 1e-9)).astype(np.float32).ravel()[halves]
        return sparse.csr_matrix((values, found.indices, found.indptr), found.shape)

    def nearest(self, queries: sparse.csr_matrix, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Each query with up to `k` texts, best first, as `(2, pairs)`; and what each pair shares.

        That is their cosine, over the n-grams that the search followed.
        """
        threads = (
            int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)
            if queries.shape[0] > 64
            else None
        )
        some = self._rarest(self.vectors(queries))
        found = [
            sp_matmul_topn(some, own, k, sort=True, n_threads=threads) for own in self._postings
        ]
        best = (zip_sp_matmul_topn(k, found) if len(found) > 1 else found[0]).tocoo()
        return np.stack([best.row, best.col]).astype(np.int32), best.data

    def cosines(
        self, left: sparse.csr_matrix, right: sparse.csr_matrix, pairs: np.ndarray
    ) -> np.ndarray:
        """Of these rows of two tables of `grams`, over all their n-grams."""
        first = self.vectors(left)
        second = first if right is left else self.vectors(right)
        blocks = np.array_split(pairs, pairs.shape[1] // 65536 + 1, axis=1)
        return np.concatenate(
            [np.ravel(first[a].multiply(second[b]).sum(axis=1)) for a, b in blocks]
        )

    def _rarest(self, queries: sparse.csr_matrix) -> sparse.csr_matrix:
        halves, visits = _halves(queries), self._texts_with[queries.indices]
        order = np.argsort((halves.astype(np.int64) << 32) + visits, kind="stable")
        visits, first = visits[order], np.searchsorted(halves, halves)

        def running(values: np.ndarray) -> np.ndarray:
            sums = np.concatenate([[0], np.cumsum(values)])
            return sums[1:] - sums[first]

        followed = (running(visits) <= _VISITS[halves % 2]) | (
            running(visits > 1) <= _LEAST_FOLLOWED
        )
        cells = halves[followed] // 2, queries.indices[order[followed]]
        return sparse.csr_matrix((queries.data[order[followed]], cells), queries.shape)


def _halves(found: sparse.csr_matrix) -> np.ndarray:
    """For each cell, twice its row, and one more for a stem. Columns are sorted, so this rises."""
    rows = np.repeat(np.arange(found.shape[0], dtype=np.int32), np.diff(found.indptr))
    return 2 * rows + (found.indices >= FIRST_STEM)
