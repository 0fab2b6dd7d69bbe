"""Clusters in which every member matches one representative, so links cannot chain."""

import heapq
from collections.abc import Callable

import numpy as np
from scipy import sparse

_ROUNDS = 3


def star_clusters(
    pairs: np.ndarray, scores: np.ndarray, threshold: float, copies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each text's representative, and its score with it: NaN for the representative itself.

    The text whose links to unclustered texts exceed the threshold by the most becomes a
    representative and takes them, and so on. A text that matches two groups weakly therefore
    loses to their own centres. Last, each member moves to the representative that it matches best.

    Args:
        pairs: `(2, pairs)`, each pair once.
        copies: For each text, how many rows it stands for. The more common text wins a tie.
    """
    linked = scores >= np.float32(threshold)
    texts, others = np.concatenate([pairs[:, linked], pairs[::-1, linked]], axis=1)
    scores = np.tile(scores[linked], 2)
    margins = scores.astype(np.float64) - np.float32(threshold) + 1e-9
    graph = sparse.csr_array((margins, (texts, others)), (len(copies), len(copies)))

    free, is_centre = np.ones(len(copies), bool), np.zeros(len(copies), bool)
    queue = [(-np.inf, -count, text) for text, count in enumerate(copies.tolist())]
    heapq.heapify(queue)
    while queue:
        promised, count, text = heapq.heappop(queue)
        if not free[text]:
            continue
        links = slice(graph.indptr[text], graph.indptr[text + 1])
        partners = graph.indices[links]
        pull = -float(graph.data[links][free[partners]].sum())
        if pull > promised:  # some partners have been taken since it was queued
            heapq.heappush(queue, (pull, count, text))
        else:
            is_centre[text], free[text], free[partners] = True, False, False

    offers = np.flatnonzero(~is_centre[texts] & is_centre[others])
    offers = offers[np.lexsort((others[offers], -scores[offers]))]
    members, best = np.unique(texts[offers], return_index=True)
    representative, score = np.arange(len(copies)), np.full(len(copies), np.nan, np.float32)
    representative[members], score[members] = others[offers[best]], scores[offers[best]]
    return representative, score


def checked_star_clusters(
    pairs: np.ndarray,
    likely: np.ndarray,
    is_centre: np.ndarray,
    score: Callable[[np.ndarray], np.ndarray],
    threshold: float,
    copies: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """`star_clusters` from proposed centres, at about n pairs for a group of n texts, and not n².

    `score` checks each text against its `likely` centres, and the centres against each other. A
    text that fails stands for itself in the next round. Every link rests on a real score.
    """
    scores = np.full(pairs.shape[1], np.nan, np.float32)
    for turn in range(_ROUNDS):
        first, second = is_centre[pairs]
        wanted = ((first & second) | ((first | second) & likely)) & np.isnan(scores)
        if turn and not wanted.any():
            break
        scores[wanted] = score(pairs[:, wanted])
        found = star_clusters(pairs, scores, threshold, copies)
        is_centre = np.isnan(found[1])
    return found
