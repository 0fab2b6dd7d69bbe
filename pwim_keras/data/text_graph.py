"""Pairs as a graph, whose nodes are the distinct texts."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph


def nodes(text_a: Iterable[str], text_b: Iterable[str]) -> tuple[np.ndarray, np.ndarray, int]:
    """The node at each end of each pair, and the number of nodes."""
    ids: dict[str, int] = {}
    a, b = (
        np.array([ids.setdefault(text, len(ids)) for text in side]) for side in (text_a, text_b)
    )
    return a, b, len(ids)


def linked(starts: np.ndarray, ends: np.ndarray) -> sparse.csr_array:
    size = max(starts.max(), ends.max()) + 1
    return sparse.csr_array((np.ones(len(starts)), (starts, ends)), (size, size))


def components(graph: sparse.csr_array) -> np.ndarray:
    return csgraph.connected_components(graph, directed=False)[1]
