"""What the index finds a record by, once its values are each spelt one way."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy import sparse

from pwim_keras.blocking.grams import COLUMNS, FIRST_STEM, grams
from pwim_keras.fields.facts import Facts
from pwim_keras.fields.kinds import KINDS
from pwim_keras.fields.respellings import Reading
from pwim_keras.fields.second_values import seconds
from pwim_keras.fields.tracing import as_arrays, as_tensor, traced_once
from pwim_keras.fields.values import Parsed, parsed

# A saved index stores what this module gives, so any change to it needs a new index format.
_FULL_WEIGHT_UP_TO, _PAIRED_FIELDS = 40, 5
_BUCKETS = (48, 384)
ROWS_AT_ONCE = 100_000
_SOUNDS = str.maketrans("cqgfbvdzjr", "kkkppptssl", "aeiouyhw")


class Reader:
    """Parses records and makes their n-grams. It is traced once, for any table's facts."""

    def __init__(self) -> None:
        self._parsed = traced_once(parsed)

    def parsed(self, texts: Sequence[str], facts: Facts) -> Parsed:
        return self._parsed(as_tensor(texts), facts)

    def arrays(self, texts: Sequence[str], facts: Facts) -> Parsed:
        return as_arrays(self.parsed(texts, facts))

    def grams(self, texts: Sequence[str], facts: Facts) -> sparse.csr_matrix:
        starts = range(0, len(texts), ROWS_AT_ONCE)
        blocks = (self.arrays(texts[at : at + ROWS_AT_ONCE], facts) for at in starts)
        found = sparse.vstack([grams([]), *(field_grams(each, facts) for each in blocks)], "csr")
        return self.with_seconds(found, texts, facts)

    def with_seconds(
        self, found: sparse.csr_matrix, texts: Sequence[str], facts: Facts
    ) -> sparse.csr_matrix:
        places, more = seconds(texts)
        if not more:
            return found
        own = sparse.eye(len(texts), dtype=np.float32, format="csc")[:, places]
        return found.maximum(own @ self.grams(more, facts)).tocsr().sorted_indices()


def field_grams(values: Parsed, facts: Facts) -> sparse.csr_matrix:
    """Each value's n-grams, the value whole, its neighbourhood if a number, and pairs of values.

    In a large table, a given name and a surname are each too common to follow, but not together.
    """
    present, field, key = values.present, values.field, values.term
    kinds, rank = facts.kinds[field], values.rank
    is_spelt = present & (kinds < KINDS.index("amount"))
    texts = [text.decode() for text in np.where(is_spelt, values.text, b"")]
    for at in np.flatnonzero(facts.reading[field] == Reading.ROMANISED).tolist():
        texts[at] += f" {_consonants(texts[at])}"
    spelt = grams(texts)
    # A long description would otherwise drown the name.
    weights = np.minimum(_FULL_WEIGHT_UP_TO / np.maximum(np.diff(spelt.indptr), 1), 1)
    spelt.data *= np.repeat(weights, np.diff(spelt.indptr))
    is_measure = present & (kinds >= KINDS.index("date")) & np.isfinite(rank)
    buckets = [
        ((np.nan_to_num(rank) * count + shift / 2).astype(np.int64) * 4096 + field) * 999
        + count
        + shift
        for count in _BUCKETS
        for shift in (0, 1)
    ]
    of_values = spelt + _marks([key, *buckets], [present, *[is_measure] * len(buckets)])
    places = values.of_record
    every = of_values[places.ravel()]
    found = sparse.csr_matrix(
        (every.data, every.indices, every.indptr[:: places.shape[1]]), (len(places), COLUMNS)
    )
    found.sum_duplicates()
    paired = list(combinations(places.T[np.flatnonzero(facts.used)[:_PAIRED_FIELDS]], 2))
    if paired:
        keys = [key[a] * 31 + key[b] for a, b in paired]
        found += _marks(keys, [present[a] & present[b] for a, b in paired])
    found.data = np.minimum(found.data, 1).astype(np.float16).astype(np.float32)
    return found


def _consonants(text: str) -> str:
    """What is left of a name when it has been through another script: word by word, and whole."""
    words = re.sub(r"(\D)\1+", r"\1", text.replace("x", "ks").translate(_SOUNDS))
    return f"{words} {words.replace(' ', '')}"


def _marks(keys: list[np.ndarray], wanted: list[np.ndarray]) -> sparse.csr_matrix:
    """For each row, a column among those of the stems for each of its keys that is wanted."""
    chosen = np.stack(wanted, axis=1)
    hashes = np.stack(keys, axis=1)[chosen].astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    columns = FIRST_STEM + (hashes >> np.uint64(44)).astype(np.int32)
    cells = np.ones(len(columns), np.float32), columns, np.r_[0, chosen.sum(axis=1).cumsum()]
    found = sparse.csr_matrix(cells, (len(chosen), COLUMNS))
    found.sum_duplicates()
    return found
