"""The candidates that match a query best."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pwim_keras.errors import InputError
from pwim_keras.retrieval.copies import collapse
from pwim_keras.retrieval.index import Index
from pwim_keras.retrieval.pair_scores import PairScorer
from pwim_keras.tables.memory import native

BEST, SHORTLIST = 10, 200


class Match(NamedTuple):
    """A candidate, with its position in the list of candidates."""

    position: int
    text: str
    score: float


def rank(
    scorer: PairScorer, queries: Sequence[str], candidates: Sequence[str], k: int, shortlist: int
) -> list[list[Match]]:
    for flag, value in (("--k", k), ("--shortlist", shortlist)):
        if value < 1:
            raise InputError(f"{flag} is {value}, but it has to be at least 1.")
    asked, offered, shortlist = collapse(queries), collapse(candidates), max(shortlist, k)
    m, n = len(asked.texts), len(offered.texts)

    def find() -> np.ndarray:
        if n <= shortlist or not m:
            pairs = np.indices((m, n)).reshape(2, -1)
        else:
            index = Index(offered.texts)
            pairs = index.nearest(index.vectors_of(asked.texts), shortlist, scorer.progress)
        return pairs + np.array([[0], [m]])

    pairs, scores = scorer.scores(
        [*asked.texts, *offered.texts], f"rank {m} {shortlist}", m * min(n, shortlist), find
    )
    rows_of: list[list[int]] = [[] for _ in range(n)]
    for row in np.flatnonzero(offered.of_row >= 0).tolist():
        rows_of[offered.of_row[row]].append(row)
    order = np.lexsort((pairs[1], -scores, pairs[0]))
    bounds = np.searchsorted(pairs[0, order], np.arange(m + 1))

    def best(query: int) -> list[Match]:
        return [
            Match(row, candidates[row], native(scores[pair]))
            for pair in order[bounds[query] : bounds[query + 1]][:k]
            for row in rows_of[pairs[1, pair] - m][:k]
        ][:k]

    return [best(query) if query >= 0 else [] for query in asked.of_row]
