"""Texts or records, each with a category or the id of its cluster."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pwim_keras.data.options import ReadOptions
from pwim_keras.data.records import Field, is_blank
from pwim_keras.data.sheets import Sheet
from pwim_keras.data.tables import read_sheets
from pwim_keras.data.vocabulary import CATEGORY_NAMES, CLUSTER_NAMES, LABEL_NAMES
from pwim_keras.errors import InputError
from pwim_keras.tables.spelling import is_missing, plain, value_key
from pwim_keras.wording import counted, option, places

# A classifier of more categories, or of smaller ones, costs more than it gives.
_MOST_CATEGORIES, _LEAST_MEAN_SIZE = 256, 3
_FEW_EACH = 40
_NAMES = CATEGORY_NAMES | {"label", "group", "groupid"}


@dataclass(frozen=True, eq=False)
class Examples:
    texts: list[str] = field(repr=False)
    categories: list[str] = field(repr=False)
    fields: tuple[Field, ...] = ()
    source: str = "examples"
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Sequence[int] | np.ndarray) -> "Examples":
        texts, categories = ([each[row] for row in rows] for each in (self.texts, self.categories))
        return replace(self, texts=texts, categories=categories)

    @property
    def numbers(self) -> np.ndarray:
        """Each example's category, counted from 0."""
        return np.unique(np.array(self.categories, object), return_inverse=True)[1]

    @property
    def are_few(self) -> bool:
        return len(self) < _FEW_EACH * len(set(self.categories))

    def with_names(self) -> "Examples":
        """With each category's name as one more example of it, unless that is a mere code."""
        names = [name for name in sorted({*self.categories}) if re.search(r"[^\W\d]{3}", name)]
        return replace(self, texts=self.texts + names, categories=self.categories + names)

    @property
    def classes(self) -> int:
        """The number of categories if they suit a classifier, else 0."""
        count = len(set(self.categories))
        return count if 2 <= count <= min(_MOST_CATEGORIES, len(self) / _LEAST_MEAN_SIZE) else 0


def read_examples(source: Any, options: ReadOptions) -> Examples:
    sheet = Sheet(source, options, options.id, [] if options.label is None else [options.label])
    table, column = sheet.table, _category_column(sheet, options)
    # Beside a category's name, a column named label is mostly its number.
    is_free = options.fields or plain(table.columns[column]) in CLUSTER_NAMES
    unread = [] if is_free else [name for name in table.columns if plain(name) in LABEL_NAMES]
    tables = read_sheets(
        sheet, None, options, column_option="fields", barred=column + 1, unread=unread
    )
    cells, kept, left_out = sheet.column(column), list[int](), list[int]()
    for row, (text, cell) in enumerate(zip(sheet.texts, cells, strict=True)):
        unusable = (
            is_blank(text)
            or is_missing(cell)
            or value_key(cell) in map(value_key, options.skip_labels)
        )
        (left_out if unusable else kept).append(row)
    categories = [category_key(cells[row]) for row in kept]
    notes = [*tables.notes, f"{len(set(categories)):,} categories, in {table.title(column)}."]
    if left_out:
        where = places(table.unit, [sheet.lines[row] for row in left_out])
        notes.append(
            f"Left out {counted(len(left_out), 'row')} with no text or no category: {where}."
        )
    return Examples(
        [sheet.texts[row] for row in kept], categories, tables.fields, table.name, tuple(notes)
    )


def category_key(cell: str) -> str:
    """The same whatever the case and spacing. Digits stay as typed, since a long id is no float."""
    return cell.strip() if cell.strip().isdigit() else value_key(cell)


def _category_column(sheet: Sheet, options: ReadOptions) -> int:
    table, chooser = sheet.table, sheet.chooser
    if options.label is not None:
        return chooser.find(options.label, "label")
    every = range(len(table.columns))
    found = [at for at in every if plain(table.columns[at]) in _NAMES]
    clusters = [at for at in found if plain(table.columns[at]) in CLUSTER_NAMES]
    repeating = [at for at in every if 1 < len(set(sheet.column(at))) <= 0.8 * len(sheet)]
    if len(found := clusters or found or repeating) != 1:
        raise InputError(
            f"{table.name}: cannot tell which column holds the category or cluster. Choose with "
            f"{option('label')} from {chooser.described(found or every)}."
        )
    return found[0]
