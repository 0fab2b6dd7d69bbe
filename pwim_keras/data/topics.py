"""Which pairs are about the same thing, judged by the texts that they share."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from pwim_keras.data.pairs import Pairs

_LARGEST_SHARE = 0.05


def topics(pairs: Pairs) -> np.ndarray:
    """A number for each pair, equal for pairs that a chain of shared texts connects.

    Where such chains join a large part of the data, that part is divided again: each pair goes with
    whichever of its two texts is in more pairs.
    """
    ids: dict[str, int] = {}
    a, b = (
        np.array([ids.setdefault(text, len(ids)) for text in texts])
        for texts in (pairs.text_a, pairs.text_b)
    )
    graph = sparse.csr_array((np.ones(len(a)), (a, b)), (len(ids), len(ids)))
    chains = csgraph.connected_components(graph, directed=False)[1][a]
    uses = np.bincount(np.concatenate([a, b]))
    hubs = len(ids) + np.where(uses[a] >= uses[b], a, b)
    too_large = np.bincount(chains)[chains] > _LARGEST_SHARE * len(pairs)
    return np.unique(np.where(too_large, hubs, chains), return_inverse=True)[1]
