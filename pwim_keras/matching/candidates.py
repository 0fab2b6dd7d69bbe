"""The pairs of one or two pools that are worth a look."""

import numpy as np

from pwim_keras.blocking.nearest import Candidates, nearest
from pwim_keras.blocking.pool import Pool
from pwim_keras.execution.workers import Workers
from pwim_keras.progress import Progress, Quiet

# Up to this many pairs of one pool, scoring them all takes seconds and misses nothing.
_ALL_PAIRS = 20_000
_CLOSE, _HOPS = 0.4, 4


def across(left: Pool, right: Pool, k: int, progress: Progress, workers: Workers) -> Candidates:
    """`nearest`, but if `right` has at most `k` texts, all of them, however little they share."""
    found = nearest(left, right, k, progress, workers)
    if len(right) > k:
        return found
    shared = np.zeros((len(left), len(right)), np.float32)
    shared[tuple(found.pairs)] = found.shared
    return Candidates(np.indices(shared.shape, np.int32).reshape(2, -1), shared.ravel())


def within(pool: Pool, k: int, progress: Progress, workers: Workers) -> Candidates:
    """Each pair once, the earlier text first."""
    count = len(pool)
    if count * (count - 1) // 2 <= _ALL_PAIRS or count <= k:
        every = across(pool, pool, count, Quiet(), Workers())
        return every.take(every.pairs[0] < every.pairs[1])
    found = _once(nearest(pool, pool, k + 1, progress, workers), count)
    further = _towards_hubs(pool, found)
    return _once(
        Candidates(*(np.concatenate(parts, axis=-1) for parts in zip(found, further, strict=True))),
        count,
    )


def around(pool: Pool, places: np.ndarray, k: int) -> Candidates:
    """`within`, but only for the texts at these places."""
    if not len(places):
        return Candidates(np.zeros((2, 0), np.int32), np.zeros(0, np.float32))
    (asked, found), shared = pool.index.nearest(pool.grams[places], k + 1)
    return _once(Candidates(np.stack([places[asked], found]), shared), len(pool))


def _once(found: Candidates, count: int) -> Candidates:
    """In one sort of one array, which is what fits in memory for a hundred million pairs."""
    a, b = found.pairs
    levels = 2 ** min(63 - 2 * count.bit_length(), 16) - 1
    keys = np.minimum(a, b).astype(np.int64)
    keys *= count
    keys += np.maximum(a, b)
    keys *= levels + 1
    keys += (levels * (1 - np.minimum(found.shared, 1))).astype(np.int32)
    keys[a == b] = -1
    keys.sort()  # so of a pair's copies, the one that shares the most comes first
    keys = keys[np.searchsorted(keys, 0) :]
    shared = 1 - (keys & levels).astype(np.float32) / levels
    keys >>= levels.bit_length()
    first = np.r_[True, keys[1:] != keys[:-1]][: len(keys)]
    keys = keys[first]
    return Candidates(
        np.stack([(keys // count).astype(np.int32), (keys % count).astype(np.int32)]), shared[first]
    )


def _towards_hubs(pool: Pool, found: Candidates) -> Candidates:
    """Pairs of each text with its best-connected close neighbour, with that one's, and so on.

    In a group much larger than the shortlist, no text would otherwise meet all the others, and the
    group would come out in pieces.
    """
    count, close = len(pool), found.take(found.shared >= _CLOSE)
    texts, others = np.concatenate([close.pairs, close.pairs[::-1]], axis=1)
    by_weight = np.argsort(np.bincount(texts, np.tile(close.shared, 2), count), kind="stable")
    standing = np.argsort(by_weight)
    best = standing.copy()
    np.maximum.at(best, texts, standing[others])
    hub, reached, hops = by_weight[best], by_weight[best], []
    for _ in range(_HOPS - 1):
        moved, reached = np.flatnonzero(hub[reached] != reached), hub[reached]
        hops.append(np.stack([moved, reached[moved]]).astype(np.int32))
    pairs = np.concatenate(hops, axis=1)
    further = Candidates(pairs, pool.index.cosines(pool.grams, pool.grams, pairs))
    return further.take(further.shared >= _CLOSE)
