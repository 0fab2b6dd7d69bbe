"""Grouping the texts that say the same thing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pwim_keras import runs
from pwim_keras.errors import InputError
from pwim_keras.progress import Progress
from pwim_keras.retrieval.copies import collapse
from pwim_keras.retrieval.index import Index
from pwim_keras.retrieval.pair_scores import PairScorer
from pwim_keras.retrieval.stars import star_clusters

SHORTLIST = 20
# Up to this many pairs, scoring them all takes seconds and misses nothing.
_ALL_PAIRS = 20_000
_CLOSE, _HOPS = 0.4, 4


@dataclass(frozen=True, eq=False)
class Clusters:
    """Arrays with one entry for each text given.

    Attributes:
        cluster: Its cluster, numbered from 1 in order of first appearance.
        size: How many texts that cluster has.
        representative: The position of the text that stands for the cluster.
        score: Its score with that text. The representative and its copies get the highest score.
    """

    cluster: np.ndarray
    size: np.ndarray
    representative: np.ndarray
    score: np.ndarray


def dedupe(
    scorer: PairScorer, texts: Sequence[str], threshold: float | None, shortlist: int
) -> Clusters:
    record = scorer.run.record
    threshold = _threshold(scorer.run, threshold)
    if shortlist < 1:
        raise InputError(f"--shortlist is {shortlist}, but it has to be at least 1.")
    copies, ordered = collapse(texts), record.config.is_ordered(record.task)
    count = len(copies.texts)
    scorer.progress.note(f"{len(texts):,} texts, {count:,} of them distinct.")

    def find() -> np.ndarray:
        pairs = candidate_pairs(copies.texts, shortlist, scorer.progress)
        return np.concatenate([pairs, pairs[::-1]], axis=1) if ordered else pairs

    most = min(count * shortlist, count * count // 2) * (1 + ordered)
    pairs, scores = scorer.scores(copies.texts, f"dedupe {shortlist}", most, find)
    if ordered:  # a duplicate has to match both ways
        pairs, scores = pairs[:, : len(scores) // 2], np.minimum(*np.split(scores, 2))

    rows = np.flatnonzero(copies.of_row >= 0)  # a blank text stays alone
    distinct = copies.of_row[rows]
    centres, with_centre = star_clusters(pairs, scores, threshold, np.bincount(distinct))
    highest = record.task.high
    representative, score = np.arange(len(texts)), np.full(len(texts), highest, np.float32)
    representative[rows] = copies.first_rows[centres[distinct]]
    score[rows] = np.nan_to_num(with_centre[distinct], nan=highest)
    _, first, members, sizes = np.unique(representative, True, True, True)
    numbers = np.argsort(np.argsort(first)) + 1
    return Clusters(numbers[members], sizes[members], representative, score)


def candidate_pairs(texts: Sequence[str], shortlist: int, progress: Progress) -> np.ndarray:
    """`(2, pairs)`, each pair once, the earlier text first."""
    count = len(texts)
    if count * (count - 1) // 2 <= _ALL_PAIRS or count <= shortlist:
        return np.stack(np.triu_indices(count, 1))
    index = Index(texts)
    pairs = _once(index.nearest(index.vectors, shortlist + 1, progress), count)
    return _once(np.concatenate([pairs, _towards_hubs(index, pairs, count)], axis=1), count)


def _towards_hubs(index: Index, pairs: np.ndarray, count: int) -> np.ndarray:
    """Pairs of each text with its best-connected close neighbour, with that one's, and so on.

    In a group much larger than the shortlist, no text would otherwise meet all the others, and the
    group would come out in pieces.
    """
    cosines = index.cosines(pairs)
    close = pairs[:, cosines >= _CLOSE]
    texts, others = np.concatenate([close, close[::-1]], axis=1)
    weights = np.bincount(texts, np.tile(cosines[cosines >= _CLOSE], 2), count)
    by_weight = np.argsort(weights, kind="stable")
    standing = np.argsort(by_weight)
    best = standing.copy()
    np.maximum.at(best, texts, standing[others])
    hub, reached, found = by_weight[best], np.arange(count), []
    for _ in range(_HOPS):
        reached = hub[reached]
        found.append(np.stack([np.arange(count), reached]))
    further = _once(np.concatenate(found, axis=1), count)
    return further[:, index.cosines(further) >= _CLOSE]


def _once(pairs: np.ndarray, count: int) -> np.ndarray:
    low, high = np.sort(pairs[:, pairs[0] != pairs[1]], axis=0)
    return np.stack(np.divmod(np.unique(low * count + high), count))


def _threshold(run: runs.Run, given: float | None) -> float:
    task = run.record.task
    scale = f"from {task.low:g} to {task.high:g}"
    if given is None and not task.yes_no:
        raise InputError(
            f"{run.path} gives similarities {scale}. Say which makes a duplicate, with --threshold."
        )
    if given is not None and not task.low <= given <= task.high:
        raise InputError(f"--threshold is {given:g}, but this run's scores go {scale}.")
    return run.decision.threshold if given is None else given
