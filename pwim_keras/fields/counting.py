"""The facts that come from a table's rows alone: its fields' kinds, and what is common in each."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from pwim_keras.data.records import BETWEEN_FIELDS
from pwim_keras.fields.blocking import ROWS_AT_ONCE, field_grams
from pwim_keras.fields.facts import LAST_TERM, QUANTILES, Facts
from pwim_keras.fields.graph import FieldGraph
from pwim_keras.fields.kinds import KINDS, columns_of
from pwim_keras.fields.values import Parsed
from pwim_keras.runs.columns import Column

_SAMPLE = 5000


def survey(
    graph: FieldGraph, texts: Sequence[str], used: np.ndarray
) -> tuple[tuple[Column, ...], sparse.csr_matrix]:
    """Give `graph` these distinct rows' facts. Returns their columns, and the rows' n-grams."""
    fields = len(used)
    chosen = np.random.default_rng(0).permutation(len(texts))[:_SAMPLE]
    sample = [texts[at] for at in chosen.tolist()]
    columns = columns_of([(text.split(BETWEEN_FIELDS) + [""] * fields)[:fields] for text in sample])
    graph.facts = Facts.blank(fields).learned(
        kinds=[KINDS.index(column.kind) for column in columns],
        day_first=[column.day_first for column in columns],
        used=used,
    )

    def read(some: Sequence[str]) -> Parsed:
        return graph.reader.arrays(some, graph.facts)

    empty = [
        BETWEEN_FIELDS * at + value for at, own in enumerate(columns) for value in own.placeholders
    ]
    placeholders = np.unique(read(["", *empty]).term)
    graph.learn(
        terms=np.r_[placeholders, LAST_TERM], term_frequencies=np.zeros(len(placeholders) + 1)
    )
    graph.learn(quantiles=_quantiles(read(sample), columns))

    keys, counts, found = list[np.ndarray](), list[np.ndarray](), []
    filled = np.zeros(fields)
    for start in range(0, len(texts), ROWS_AT_ONCE):
        values = read(texts[start : start + ROWS_AT_ONCE])
        found.append(field_grams(values, graph.facts))
        rows = np.bincount(values.of_record.ravel()) * values.present
        filled += np.bincount(values.field, rows, fields)
        own = _summed(
            [values.term, values.word_term, values.gram_term],
            [rows, rows[values.word_owner], rows[values.gram_owner]],
        )
        keys, counts = [*keys, own[0]], [*counts, own[1]]
    every, count = _summed(keys, counts)
    # What one pair of rows has to itself is not kept: it counts as rare, and it stays private.
    kept = (count > 2) | np.isin(every, placeholders)
    graph.learn(
        terms=np.r_[every[kept], LAST_TERM], term_frequencies=np.r_[count[kept], 1], filled=filled
    )
    return columns, sparse.vstack(found, "csr")


def _summed(keys: list[np.ndarray], counts: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    distinct, places = np.unique(np.concatenate(keys), return_inverse=True)
    return distinct, np.bincount(places, np.concatenate(counts))


def _quantiles(values: Parsed, columns: Sequence[Column]) -> np.ndarray:
    numbers = np.where(values.present, values.numbers[:, 0], np.nan)[values.of_record]
    found = np.zeros((len(columns), QUANTILES))
    for field, column in enumerate(numbers.T):
        if len(own := column[np.isfinite(column)]):
            # Rounded, since an export holds them, and a code may be someone's card number.
            digits = 3 if columns[field].kind == "code" else 7
            quantiles = np.quantile(own, np.linspace(0, 1, QUANTILES))
            found[field] = [float(f"{each:.{digits}g}") for each in quantiles]
    return found
