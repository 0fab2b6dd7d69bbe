"""Rows of an anchor, a text that matches it and a text that does not, as labelled pairs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pwim_keras.data.options import ReadOptions
from pwim_keras.data.vocabulary import LABEL_NAMES, PairHints, triplet_names
from pwim_keras.errors import InputError
from pwim_keras.tables.profile import profile
from pwim_keras.tables.spelling import plain
from pwim_keras.tables.table import NumberedRow, Table, cell_text
from pwim_keras.wording import listed

# A list of texts that was saved in a cell of a CSV file.
_SPELLED_LIST = re.compile(r"""\[\s*["'].*["']\s*\]""", re.DOTALL)


def as_pairs(table: Table, options: ReadOptions) -> tuple[Table, ReadOptions]:
    """A row for each pair of the triplets, and the options that read it. Other tables stay."""
    found = triplet_names(table.columns)
    labelled = not LABEL_NAMES.isdisjoint(map(plain, table.columns))
    if found is None or labelled or options.columns.keys() - {"group"}:
        return table, options
    anchor, answers = found
    sample = [cell_text(row[column]) for row in table.peek(100) for column in answers]
    if profile(sample, PairHints()).kind in ("number", "choice"):  # counts of votes
        return table, options

    def texts(line: int, column: int, cell: Any) -> list[str]:
        items = cell if isinstance(cell, list | tuple) else [cell]
        if any(isinstance(i, dict | list) or _SPELLED_LIST.fullmatch(str(i)) for i in items):
            raise InputError(
                f"{table.name}, {table.unit} {line}: {table.title(column)} is neither a text nor "
                "a JSON list of texts. Write the file as JSON Lines, with one of those."
            )
        return [text for text in map(cell_text, items) if text.strip()]

    def rows() -> Iterator[NumberedRow]:
        for line, row in table.rows:
            others = [(b, y) for c, y in answers.items() for b in texts(line, c, row[c])]
            for a in texts(line, anchor, row[anchor]) or [""]:
                for b, label in others or [("", "")]:  # left out as unlabelled, with a note
                    yield line, [*row[:anchor], a, *row[anchor + 1 :], b, label]

    yes, no = ([table.title(c) for c in answers if answers[c] == label] for label in "10")
    table.notes.append(
        f"Triplets: {listed(yes)} gives the pairs that match, {listed(no)} the rest."
    )
    width, columns = len(table.columns), [*table.columns, "positive or negative", "which of them"]
    stated = replace(options, text_a=anchor + 1, text_b=width + 1, label=width + 2)
    return replace(table, columns=columns, rows=rows(), header=None), stated
