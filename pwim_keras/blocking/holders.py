"""How many different people or things hold a term, however many rows repeat it.

A model is exported, and a hash can be guessed, so it may keep only the terms that several hold. No
score has a say in this, since a poor model would split one person in many. A few of a term's rows
are compared by spelling, and in doubt two rows have one holder.
"""

import zlib
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pwim_keras.runs.vocabulary import LEAST_HOLDERS

_WITNESSES, _HASHES, _TERMS_AT_ONCE = 12, 32, 2**12
# Strangers seldom share a value that fewer than this share of the rows have.
_RARE = 0.02


class Role(Enum):
    """What a field says of a row's holder: does it name one, and how alike must values be?"""

    LABEL = (False, 0.5)  # strangers share it, as they do a surname or a town
    NUMBER = (False, 1.0)  # likewise, but one that is nearly the same is another
    NAME = (True, 0.5)  # of several words: a name, a street, a text
    PLACE = (True, 1.0)  # a coordinate
    KEY = (True, 0.6)  # an e-mail address, a phone or a long code, which is enough by itself


class Cells(NamedTuple):
    """By row and field: `sketches`; and how many rows have that very value, or 0 if it is empty."""

    sketches: np.ndarray
    copies: np.ndarray
    roles: Sequence[Role]


def sketches(grams: np.ndarray, owner: np.ndarray, owners: int) -> np.ndarray:
    """MinHash: two owners' bytes agree about as often as they share an n-gram. `owner` rises."""
    found = np.zeros((owners, _HASHES), np.uint8)
    own, starts = np.unique(owner, return_index=True)
    mixed = (grams.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)).astype("u4")
    for at, factor in enumerate(np.random.default_rng(0).integers(2**31, size=_HASHES, dtype="u4")):
        found[own, at] = np.minimum.reduceat((mixed ^ factor) * (2 * factor + 1), starts) >> 4
    return found


def shuffled(texts: Sequence[str]) -> np.ndarray:
    """An order that is random, and yet hardly changes when a text comes or goes."""
    return np.argsort([zlib.crc32(text.encode(errors="replace")) for text in texts], kind="stable")


def first_rows(holds: sparse.csr_matrix) -> np.ndarray:
    """Of `(rows, terms)` in a random order of rows: each term with its first few, `(2, any)`."""
    by_term = holds.tocsc()
    term = np.repeat(np.arange(holds.shape[1]), np.diff(by_term.indptr))
    is_early = np.arange(len(term)) - by_term.indptr[term] < _WITNESSES
    return np.stack([term[is_early], by_term.indices[is_early]])


def frequencies(rows: np.ndarray, field: np.ndarray, seen: np.ndarray, cells: Cells) -> np.ndarray:
    """For each term, its `rows` less those of a holder who has many; or 0 if too few hold it.

    `field` is each term's, and `seen` has the `first_rows` of one block of rows after another.
    """
    found, wanted = np.zeros(len(rows)), np.flatnonzero(rows >= LEAST_HOLDERS)
    seen = seen[:, rows[seen[0]] >= LEAST_HOLDERS]
    term, row = seen[:, np.argsort(seen[0], kind="stable")]
    turn = np.arange(len(term)) - np.searchsorted(term, term)
    witnesses = np.full((len(wanted), _WITNESSES), -1)
    is_early = turn < _WITNESSES
    witnesses[np.searchsorted(wanted, term[is_early]), turn[is_early]] = row[is_early]
    # Most terms have few rows, and so few pairs to compare.
    sizes = np.minimum(rows[wanted], _WITNESSES).astype(int)
    for size in np.unique(sizes):
        places = np.flatnonzero(sizes == size)
        for some in np.split(places, range(_TERMS_AT_ONCE, len(places), _TERMS_AT_ONCE)):
            own = wanted[some]
            fellows = _fellows(witnesses[some, :size], rows[own], field[own], cells)
            holders = np.sum(1 / (1 + fellows), axis=1)

            spared = np.maximum(rows[own] * holders / size, np.minimum(rows[own], 2 * size))
            found[own] = spared * (holders > LEAST_HOLDERS - 0.5)
    return found


def _fellows(
    witnesses: np.ndarray, rows: np.ndarray, field: np.ndarray, cells: Cells
) -> np.ndarray:
    """For each witness of each term, how many of the others may have the same holder."""
    a, b = np.triu_indices(witnesses.shape[1], 1)
    is_one = np.zeros((len(witnesses), len(a)), bool)
    # Fields that are alike, less those that are not: of those that name, and of all the others.
    by_names, names, by_others = np.zeros((3, *is_one.shape), np.int16)
    by_chance = np.maximum(2 * rows[:, None], _RARE * len(cells.copies))
    for at, role in enumerate(cells.roles):
        (is_naming, least), is_own = role.value, field[:, None] == at
        sketch, copies = cells.sketches[witnesses, at], cells.copies[witnesses, at]
        both = (copies[:, a] > 0) & (copies[:, b] > 0)
        shared = both * np.count_nonzero(sketch[:, a] == sketch[:, b], axis=2) / _HASHES
        vote = both * np.where(shared >= least, np.int16(1), np.int16(-1))
        by_others += vote * ~is_own
        if is_naming:
            by_names, names = by_names + vote, names + both
        if role is Role.KEY:
            is_one |= np.where(is_own, vote > 0, (shared == 1) & (copies[:, a] <= by_chance))
    is_one |= (by_others > 0) | ((by_names >= 0) & (names > 0))
    each = np.eye(witnesses.shape[1], dtype=np.float32)
    return is_one @ (each[a] + each[b])
