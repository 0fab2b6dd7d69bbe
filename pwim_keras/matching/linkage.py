"""Average linkage, which scores only the pairs that a merge depends on.

Two clusters merge if the mean score between their rows reaches the threshold. So a loosely worded
row stays with its entity though it fails with one member, and a row that matches two strangers
does not join them, since they fail with each other.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Score = Callable[[np.ndarray], np.ndarray]
Forbid = Callable[[np.ndarray, np.ndarray], np.ndarray]

# Between two clusters, this many pairs stand for all; up to four times as many if they are large.
_PROBES, _THRIFTY_PROBES = 12, 2
# Means this close count as tied. Ties go by a hash, so that a large group merges in few rounds.
_BANDS = 50


class Edges(NamedTuple):
    """Between clusters: `ends`, `(2, any)`; a `mean` score; and how many pairs it is `known` of."""

    ends: np.ndarray
    mean: np.ndarray
    known: np.ndarray

    def take(self, which: np.ndarray) -> "Edges":
        return Edges(self.ends[:, which], self.mean[which], self.known[which])


def merged(
    cluster: np.ndarray,
    edges: Edges,
    score: Score,
    threshold: float,
    forbid: Forbid | None = None,
    is_thrifty: bool = False,
    lenience: float = 0.0,
) -> np.ndarray:
    """`cluster` with every merge made that `edges` lead to. Each is named by its first member.

    Args:
        cluster: Each item's cluster so far.
        edges: Between items. A mean that is known of no pair is a guess, and is checked if needed.
        score: Of `(2, any)` items, the lower first.
        forbid: Given each item's cluster, which of `(2, any)` clusters may not merge.
        is_thrifty: Score as few pairs as will do.
        lenience: The share by which a mean is raised, for each tenfold of the smaller cluster.
    """
    least, count = np.float32(threshold), len(cluster)
    probes = _THRIFTY_PROBES if is_thrifty else _PROBES
    edges = _between(cluster, edges.take(edges.mean >= least))
    while len(edges.mean):
        if forbid is not None:
            edges = edges.take(~forbid(cluster, edges.ends))
        sizes = np.bincount(cluster, minlength=count)
        whole = sizes[edges.ends[0]] * sizes[edges.ends[1]]
        first, second = _choices(edges, count)
        # Checking a choice that is not returned takes more pairs, and fewer rounds.
        wanted = first & second if is_thrifty else first | second
        unchecked = np.flatnonzero(wanted & (edges.known < whole))
        if len(unchecked):
            ends = edges.ends[:, unchecked]
            raised = 1 + lenience * np.log10(sizes[ends].min(axis=0))
            means = _means(cluster, sizes, ends, score, probes)
            edges.mean[unchecked] = np.minimum(means * raised, np.maximum(means, 1))
            edges.known[unchecked] = whole[unchecked]
            kept = edges.mean >= least
            edges, whole = edges.take(kept), whole[kept]
            first, second = _choices(edges, count)
        kept_name, lost_name = edges.ends[:, first & second & (edges.known >= whole)]
        renamed = np.arange(count)
        renamed[lost_name] = kept_name
        cluster, edges = renamed[cluster], _between(renamed, edges)
    return cluster


def _between(names: np.ndarray, edges: Edges) -> Edges:
    """One edge for each two clusters, once their ends have these names."""
    a, b = names[edges.ends]
    apart = a != b
    keys = (np.minimum(a, b).astype(np.int64) * len(names) + np.maximum(a, b))[apart]
    keys, places = np.unique(keys, return_inverse=True)
    known, mean = edges.known[apart], edges.mean[apart]
    weights = known + 1e-3
    mean = np.bincount(places, mean * weights, len(keys)) / np.bincount(places, weights, len(keys))
    ends = np.stack(np.divmod(keys, len(names)))
    return Edges(ends, mean.astype(np.float32), np.bincount(places, known, len(keys)))


def _choices(edges: Edges, count: int) -> np.ndarray:
    """For each end, whether the edge is the best that it has: `(2, edges)`."""
    a, b = edges.ends
    scale = max(float(np.abs(edges.mean).max(initial=0)), 1)
    band = np.floor(edges.mean / scale * _BANDS).astype(np.int64) + _BANDS
    tie = (a * 2_654_435_761 + b * 40_503 * (a + 7)) % 1_000_003
    merit = (band << 52) + (tie << 32) + np.arange(len(a))
    best = np.zeros(count, np.int64)
    for ends in edges.ends:
        np.maximum.at(best, ends, merit)
    return best[edges.ends] == merit


def _means(
    cluster: np.ndarray, sizes: np.ndarray, ends: np.ndarray, score: Score, least: int
) -> np.ndarray:
    wanted = np.zeros(len(cluster), bool)
    wanted[ends] = True
    members = np.flatnonzero(wanted[cluster])
    members = members[np.argsort(cluster[members], kind="stable")]
    starts, (m, n) = np.searchsorted(cluster[members], ends), sizes[ends]
    probes = np.minimum(m * n, np.sqrt(m * n).astype(np.int64).clip(least, 4 * least))
    edge = np.repeat(np.arange(len(probes)), probes)
    step = np.arange(len(edge)) - (probes.cumsum() - probes)[edge]
    m, n, is_all = m[edge], n[edge], (m * n <= least)[edge]
    # Of many pairs: even steps through one cluster, and golden steps through the other.
    i = np.where(is_all, step // n, step * m // probes[edge])
    j = np.where(is_all, step % n, (step * 0.618034 % 1 * n).astype(np.int64))
    pairs = np.sort(members[starts[:, edge] + np.stack([i, j])], axis=0)
    return np.bincount(edge, score(pairs)) / probes
