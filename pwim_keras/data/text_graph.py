"""Pairs as a graph, whose nodes are the distinct texts."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse import csgraph

from pwim_keras.data.pairs import Pairs

_LARGEST_TOPIC = 0.05


def nodes(text_a: Iterable[str], text_b: Iterable[str]) -> tuple[np.ndarray, np.ndarray, int]:
    """The node at each end of each pair, and the number of nodes."""
    ids: dict[str, int] = {}
    a, b = (
        np.array([ids.setdefault(text, len(ids)) for text in side]) for side in (text_a, text_b)
    )
    return a, b, len(ids)


def linked(ends: ArrayLike, count: int) -> sparse.csr_array:
    a, b = np.asarray(ends, np.int64)
    return sparse.csr_array((np.ones(len(a)), (a, b)), (count, count))


def components(ends: ArrayLike, count: int) -> np.ndarray:
    """A number for each of `count` nodes, equal for those that these `(2, any)` links connect."""
    return csgraph.connected_components(linked(ends, count), directed=False)[1]


def chained(numbers: np.ndarray) -> np.ndarray:
    """Links that connect the places which have the same number, unless that is below 0."""
    order = np.argsort(numbers, kind="stable")[np.sum(numbers < 0) :]
    ends = np.stack([order[:-1], order[1:]])
    return ends[:, np.equal(*numbers[ends])]


def kin(pairs: Pairs) -> np.ndarray:
    """`(2, pairs)`: a number for each text, equal for texts that a chain of matches connects."""
    (a, b, count), task = nodes(pairs.text_a, pairs.text_b), pairs.task
    least = {"similarity": 0.75, "classes": np.inf}.get(task.kind, 0.5)
    match = (pairs.labels - task.low) / (task.high - task.low) > least
    return components([a[match], b[match]], count)[np.stack([a, b])]


def topics(pairs: Pairs) -> np.ndarray:
    """A number for each pair, equal for pairs that a chain of shared texts connects.

    Where such chains join a large part of the data, that part is divided again: each pair goes with
    whichever of its two texts is in more pairs.
    """
    a, b, count = nodes(pairs.text_a, pairs.text_b)
    chains = components([a, b], count)[a]
    uses = np.bincount(np.concatenate([a, b]))
    hubs = count + np.where(uses[a] >= uses[b], a, b)
    too_large = np.bincount(chains)[chains] > _LARGEST_TOPIC * len(pairs)
    return np.unique(np.where(too_large, hubs, chains), return_inverse=True)[1]
