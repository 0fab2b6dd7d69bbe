"""A file that lists which rows of one or two tables match."""

from typing import Any, NamedTuple

import numpy as np

from pwim_keras.data.columns import SAMPLE_ROWS, ColumnChooser
from pwim_keras.data.id_pairs import IdPairs
from pwim_keras.data.labels import UNSURE, LabelColumn, read_labels
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.sources import open_source
from pwim_keras.data.tables import Tables
from pwim_keras.data.vocabulary import LABEL_NAMES, SCORE_NAMES
from pwim_keras.errors import InputError
from pwim_keras.tables.spelling import is_missing, plain
from pwim_keras.tables.table import Table, cell_text
from pwim_keras.wording import counted


class Listed(NamedTuple):
    """Rows of the tables, `(2, pairs)`, that are `labelled` yes or no, and those `passed` over."""

    labelled: np.ndarray
    is_match: np.ndarray
    passed: np.ndarray
    lines: np.ndarray
    name: str
    unit: str
    notes: list[str]

    @property
    def matches(self) -> np.ndarray:
        return self.labelled[:, self.is_match]


def label_column(table: Table) -> int | None:
    if not table.named and len(table.columns) == 3:
        return 2
    names = map(plain, table.columns)
    return next((at for at, name in enumerate(names) if name in LABEL_NAMES - SCORE_NAMES), None)


def read_matches(source: Any, options: ReadOptions, tables: Tables) -> Listed:
    """If the file has a column of labels after all, only its rows that say yes are matches."""
    with open_source(source, options) as table:
        sample = table.peek(SAMPLE_ROWS)
        ids = IdPairs(table, sample, options, tables)
        rows = list(ids.pairs(table.rows))
    if not rows:
        raise InputError(f"{table.name} has no pairs of ids. Add some below the header.")
    pairs = np.array([ids.rows(line, row) for line, row in rows]).T
    label = ColumnChooser(table, sample, options).stated.get("label", label_column(table))
    cells = ["1" if label is None else cell_text(row[label]) for _, row in rows]
    meaning: dict[str, float | str] = {}
    if not all(is_missing(cell) or plain(cell) == UNSURE for cell in cells):
        column = LabelColumn(cells, [line for line, _ in rows], table.name, "label", table.unit)
        meaning = read_labels(
            column,
            ReadOptions(positive=options.positive, skip_labels=options.skip_labels, task="binary"),
            None,
        ).meaning
    is_match = np.array([meaning.get(cell) == 1 for cell in cells])
    notes = [f"{table.name}: {counted(int(is_match.sum()), 'matching pair')}"]
    notes += [
        f"  {note}"
        for note in (*table.notes, f"Ids: {' and '.join(map(table.title, ids.columns))}.")
    ]
    has_label = np.array([meaning.get(cell) in (0, 1) for cell in cells])
    passed = pairs[:, ~has_label & [not is_missing(cell) for cell in cells]]
    lines = np.array([line for line, _ in rows])[has_label]
    own = pairs[:, has_label], is_match[has_label], passed, lines
    return Listed(*own, table.name, table.unit, notes)
