"""The facts that come from a table's rows alone: its fields' kinds, and what is common in each."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from pwim_keras.blocking.holders import shuffled
from pwim_keras.data.records import BETWEEN_FIELDS, cells_of
from pwim_keras.fields.blocking import ROWS_AT_ONCE, field_grams
from pwim_keras.fields.facts import LAST_TERM, Facts
from pwim_keras.fields.frequencies import Tally, with_frequencies
from pwim_keras.fields.graph import FieldGraph
from pwim_keras.fields.kinds import KINDS, columns_of, mixes_scripts
from pwim_keras.fields.quantiles import quantiles
from pwim_keras.fields.respellings import Reading
from pwim_keras.fields.values import Parsed
from pwim_keras.runs.columns import Column
from pwim_keras.tables.composites import SECOND_VALUE

_SAMPLE = 5000


def survey(
    graph: FieldGraph, texts: Sequence[str], used: np.ndarray
) -> tuple[tuple[Column, ...], sparse.csr_matrix]:
    """Give `graph` these distinct rows' facts. Returns their columns, and the rows' n-grams."""
    fields = len(used)
    order = shuffled(texts)
    sample = [texts[at] for at in order[:_SAMPLE].tolist()]
    cells = [[own.partition(SECOND_VALUE)[0] for own in cells_of(text, fields)] for text in sample]
    columns, mixed = columns_of(cells), map(mixes_scripts, zip(*cells, strict=True))
    graph.facts = Facts.blank(fields).learned(
        kinds=[KINDS.index(column.kind) for column in columns],
        day_first=[column.day_first for column in columns],
        used=used,
        reading=[Reading.ROMANISED if each else Reading.RESPELT for each in mixed],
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
    values = read(sample)
    numbers = np.where(values.present, values.numbers[:, 0], np.nan)[values.of_record].T
    graph.learn(quantiles=np.array([*map(quantiles, numbers, (own.kind for own in columns))]))

    tallies, grams = [], []
    for start in range(0, len(texts), ROWS_AT_ONCE):
        values = read([texts[at] for at in order[start : start + ROWS_AT_ONCE].tolist()])
        grams.append(field_grams(values, graph.facts))
        tallies.append(Tally.of(values, graph.facts, start))
    graph.facts = with_frequencies(graph.facts, tallies)
    found = sparse.vstack(grams, "csr")[np.argsort(order)]
    return columns, graph.reader.with_seconds(found, texts, graph.facts)
