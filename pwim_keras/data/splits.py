"""Splitting off dev pairs so that no sentence is on both sides."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from pwim_keras.data.pairs import Pairs, folded
from pwim_keras.data.text_graph import components, linked, nodes
from pwim_keras.errors import InputError
from pwim_keras.wording import option

# More than this adds time to every epoch and no certainty that matters.
_MAX_DEV_PAIRS = 10_000
_ATTEMPTS = 10
_CLEAN = "no sentence is on both sides"


@dataclass(frozen=True)
class Split:
    train: Pairs
    dev: Pairs
    note: str


def split_dev(pairs: Pairs, share: float, seed: int) -> Split:
    """The cleanest split that leaves enough pairs, and more than one label, on each side."""
    wanted = int(np.clip(round(share * len(pairs)), 2, _MAX_DEV_PAIRS))
    for train, dev, remark in _candidates(pairs, wanted, np.random.default_rng(seed)):
        enough = wanted / 2 <= dev.sum() <= train.sum() and train.sum() >= len(pairs) / 2
        if enough and np.ptp(pairs.labels[train]) > 0 and np.ptp(pairs.labels[dev]) > 0:
            note = f"Split off {dev.sum():,} dev pairs; {remark}."
            if between := np.sum(~train & ~dev):
                note += f" {between:,} pairs that join the two sides are left out."
            held_out = replace(pairs.take(np.flatnonzero(dev)), source=f"{pairs.source} (dev part)")
            return Split(pairs.take(np.flatnonzero(train)), held_out, note)
    raise InputError(
        f"{pairs.source} has too few pairs of each label to split off dev pairs "
        f"({len(pairs):,} pairs in all). Label more pairs, or give dev pairs with {option('dev')}."
    )


def _candidates(
    pairs: Pairs, wanted: int, random: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray, str]]:
    """Masks of training and dev rows, from the cleanest kind of split to the last resort."""
    a, b, count = nodes(map(folded, pairs.text_a), map(folded, pairs.text_b))
    links = [(a, b)]
    if pairs.groups is not None:
        groups = np.unique(pairs.groups, return_inverse=True)[1]
        links.append((a, count + groups))
    ends = np.concatenate(links, axis=1)
    graph = linked(ends, size := ends.max() + 1)

    wholes = [(components(ends, size)[a], _CLEAN)]
    if pairs.groups is not None:
        wholes.append((groups, "by group, so some texts are on both sides"))
    for members, remark in wholes:
        for _ in range(_ATTEMPTS):
            dev = _whole_groups(members, wanted, random)
            yield ~dev, dev, remark
    for _ in range(_ATTEMPTS):
        yield *_cut(graph, a, b, wanted, random), _CLEAN
    dev = np.zeros(len(pairs), bool)
    # Evenly spaced through the labels, from the lowest to the highest.
    by_label = np.lexsort((random.random(len(pairs)), pairs.labels))
    dev[by_label[np.linspace(0, len(pairs) - 1, wanted).round().astype(int)]] = True
    yield ~dev, dev, "no split keeps the sentences apart, so dev figures will be optimistic"


def _whole_groups(members: np.ndarray, wanted: int, random: np.random.Generator) -> np.ndarray:
    sizes = np.bincount(members)
    chosen, room = np.zeros(len(sizes), bool), wanted
    for group in random.permutation(len(sizes)):
        if sizes[group] <= room + wanted // 4:
            chosen[group], room = True, room - sizes[group]
            if room <= 0:
                break
    return chosen[members]


def _cut(
    graph: sparse.csr_array, a: np.ndarray, b: np.ndarray, wanted: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Grow a region of sentences until it holds the dev pairs. Pairs across its edge are lost."""
    reached = csgraph.breadth_first_order(graph, random.choice(a), False, False)
    turn = np.full(graph.shape[0], len(reached))
    turn[reached] = np.arange(len(reached))
    first, last = np.minimum(turn[a], turn[b]), np.maximum(turn[a], turn[b])
    edge = np.sort(last)[min(wanted, len(last)) - 1]
    return first > edge, last <= edge
