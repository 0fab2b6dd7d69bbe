"""Files that need no labels, a batch at a time, with the user's own rows kept beside the texts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from pwim_keras.data.columns import SAMPLE_ROWS, ColumnChooser
from pwim_keras.errors import InputError
from pwim_keras.tables.options import ReadOptions
from pwim_keras.tables.sources import open_table
from pwim_keras.tables.table import NumberedRow, Row, Table


@dataclass(frozen=True)
class PairBatch:
    text_a: list[str]
    text_b: list[str]
    rows: list[Row]


@dataclass(frozen=True)
class TextBatch:
    texts: list[str]
    rows: list[Row]


class Rows:
    """An open source whose rows can be read once.

    Attributes:
        columns: The names of its columns.
        notes: How it is read, as lines to show the user.
    """

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table = table
        self.columns = table.columns
        self.notes = table.notes
        start = list(islice(table.rows, SAMPLE_ROWS))
        self._rows = chain(start, table.rows)
        self._chooser = ColumnChooser(table, [row for _, row in start], options)

    def _chunks(self, size: int) -> Iterator[list[NumberedRow]]:
        while chunk := list(islice(self._rows, size)):
            yield chunk


class PairRows(Rows):
    def __init__(self, table: Table, options: ReadOptions) -> None:
        super().__init__(table, options)
        self._a, self._b = self._chooser.texts()
        self.notes.append(f"Texts: {table.title(self._a)} and {table.title(self._b)}.")

    def batches(self, size: int) -> Iterator[PairBatch]:
        for chunk in self._chunks(size):
            rows = [row for _, row in chunk]
            yield PairBatch(
                self.table.texts(chunk, self._a), self.table.texts(chunk, self._b), rows
            )


class TextRows(Rows):
    def __init__(
        self, table: Table, options: ReadOptions, column: str | int | None, flag: str
    ) -> None:
        super().__init__(table, options)
        chooser = self._chooser
        self._column = chooser.single_text(flag) if column is None else chooser.find(column, flag)
        if len(table.columns) > 1:
            self.notes.append(f"Text: {table.title(self._column)}.")

    def batches(self, size: int) -> Iterator[TextBatch]:
        for chunk in self._chunks(size):
            yield TextBatch(self.table.texts(chunk, self._column), [row for _, row in chunk])


@contextmanager
def open_rows(source: Any, options: ReadOptions | None = None) -> Iterator[PairRows]:
    """Open pairs of texts, from any source that `read_pairs` takes. No row is left out."""
    options = options or ReadOptions()
    with open_table(source, options) as table:
        yield PairRows(table, options)


@contextmanager
def open_texts(
    source: Any,
    options: ReadOptions | None = None,
    column: str | int | None = None,
    flag: str = "--column",
) -> Iterator[TextRows]:
    """Open single texts: a column of a table, the lines of a file, or a list of strings.

    `flag` is how the user names the column, for messages.
    """
    options = options or ReadOptions()
    if getattr(source, "ndim", None) == 1:  # an array, or a data frame's column
        source = {"text": list(source)}
    elif isinstance(source, list | tuple) and all(isinstance(text, str) for text in source):
        source = {"text": source}
    with open_table(source, options, single=True, column=column) as table:
        yield TextRows(table, options, column, flag)


def read_unlabelled(source: Any, column: str | int | None = None) -> tuple[list[str], list[str]]:
    """The distinct texts of what `open_texts` takes, and notes on how they were read."""
    with open_texts(source, None, column, "--unlabelled-column") as rows:
        texts = dict.fromkeys(text for batch in rows.batches(8192) for text in batch.texts)
    if not (filled := [text for text in texts if text.strip()]):
        raise InputError(f"{rows.table.name} has no texts. Leave out --unlabelled.")
    return filled, [
        f"{rows.table.name}: {len(filled):,} distinct unlabelled texts",
        *(f"  {note}" for note in rows.notes),
    ]
