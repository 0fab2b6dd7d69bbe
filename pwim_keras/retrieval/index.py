"""Finding the pairs that are worth scoring, by shared character n-grams."""

import os
from collections.abc import Sequence

import numpy as np
import regex
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sparse_dot_topn import sp_matmul_topn

from pwim_keras.data.token_rules import UNSPACED_CHARACTER
from pwim_keras.progress import Progress
from pwim_keras.retrieval.copies import plain

_CHARACTERS = 1000
_ROWS_AT_ONCE = 4096
# A query follows its rarest n-grams until they have led to this many texts. Common n-grams say
# little, and following them all would make the search quadratic.
_VISITS, _LEAST_NGRAMS = 50_000, 4
# Random strings would make two copies of a tweet look far apart.
_LINK = regex.compile(r"https?://\S+")
_UNSPACED_RUN = regex.compile(f"(?:{UNSPACED_CHARACTER})+")
_GAP = regex.compile(r"[\p{P}\s]+")


class Index:
    """Texts as TF-IDF vectors of length one."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._hasher = HashingVectorizer(
            analyzer=_ngrams, binary=True, norm=None, alternate_sign=False, dtype=np.float32
        )
        present = self._hasher.transform(texts)
        self._weights = TfidfTransformer().fit(present)
        self.vectors = self._weights.transform(present, copy=False)
        self._postings = self.vectors.T.tocsr()

    def vectors_of(self, texts: Sequence[str]) -> sparse.csr_matrix:
        return self._weights.transform(self._hasher.transform(texts), copy=False)

    def nearest(self, queries: sparse.csr_matrix, k: int, progress: Progress) -> np.ndarray:
        """`(2, pairs)`: each query, with up to `k` texts that share the most with it."""
        found, total = [], queries.shape[0]
        progress.advance("Finding candidates", 0, total)
        for start in range(0, total, _ROWS_AT_ONCE):
            some = self._rarest(queries[start : start + _ROWS_AT_ONCE])
            best = sp_matmul_topn(some, self._postings, k, n_threads=os.cpu_count()).tocoo()
            found.append(np.stack([best.row + start, best.col]))
            progress.advance("Finding candidates", start + some.shape[0], total)
        return np.concatenate(found, axis=1).astype(np.int64)

    def cosines(self, pairs: np.ndarray) -> np.ndarray:
        """Of pairs of the index's own texts."""
        blocks = np.array_split(pairs, pairs.shape[1] // 65536 + 1, axis=1)
        products = (self.vectors[a].multiply(self.vectors[b]) for a, b in blocks)
        return np.concatenate([np.ravel(product.sum(axis=1)) for product in products])

    def _rarest(self, queries: sparse.csr_matrix) -> sparse.csr_matrix:
        cells = queries.tocoo()
        visits = np.diff(self._postings.indptr)[cells.col]
        order = np.lexsort((visits, cells.row))
        rows, visits = cells.row[order], visits[order]
        first = np.searchsorted(rows, rows)

        def running(values: np.ndarray) -> np.ndarray:
            sums = np.concatenate([[0], np.cumsum(values)])
            return sums[1:] - sums[first]

        kept = order[(running(visits) <= _VISITS) | (running(visits > 1) <= _LEAST_NGRAMS)]
        return sparse.csr_matrix(
            (cells.data[kept], (cells.row[kept], cells.col[kept])), queries.shape
        )


def _ngrams(text: str) -> list[str]:
    """Each word's 4-grams; in scripts without spaces, single characters and pairs of them."""
    text = plain(text[:_CHARACTERS]).encode("utf-8", "replace").decode()  # no lone surrogates
    words = _GAP.sub(" ", _LINK.sub(" ", text)).strip() or text
    found = []
    if not words.isascii():
        for run in _UNSPACED_RUN.findall(words):
            found += [*run, *(run[at : at + 2] for at in range(len(run) - 1))]
        words = _UNSPACED_RUN.sub(" ", words)
    for word in words.split():
        marked = f" {word} "
        found += [marked[at : at + 4] for at in range(max(len(marked) - 3, 1))]
    return found
