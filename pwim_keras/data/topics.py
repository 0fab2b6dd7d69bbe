"""Which pairs are about the same thing, judged by the texts that they share."""

import numpy as np

from pwim_keras.data.pairs import Pairs
from pwim_keras.data.text_graph import components, linked, nodes

_LARGEST_SHARE = 0.05


def topics(pairs: Pairs) -> np.ndarray:
    """A number for each pair, equal for pairs that a chain of shared texts connects.

    Where such chains join a large part of the data, that part is divided again: each pair goes with
    whichever of its two texts is in more pairs.
    """
    a, b, count = nodes(pairs.text_a, pairs.text_b)
    chains = components(linked(a, b))[a]
    uses = np.bincount(np.concatenate([a, b]))
    hubs = count + np.where(uses[a] >= uses[b], a, b)
    too_large = np.bincount(chains)[chains] > _LARGEST_SHARE * len(pairs)
    return np.unique(np.where(too_large, hubs, chains), return_inverse=True)[1]
