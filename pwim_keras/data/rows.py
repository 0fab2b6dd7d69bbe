"""Files that need no labels, a batch at a time, with the user's own rows kept beside the texts."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pwim_keras.data.columns import SAMPLE_ROWS, ColumnChooser
from pwim_keras.data.folder import read_folder
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.vocabulary import PairHints
from pwim_keras.errors import InputError
from pwim_keras.tables.nested import with_paths
from pwim_keras.tables.sources import open_table
from pwim_keras.tables.table import NumberedRow, Row, Table
from pwim_keras.wording import option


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

    def __init__(self, table: Table, options: ReadOptions, column: str | int | None = None) -> None:
        self.table, self.columns, self.notes = table, table.columns, table.notes
        self._wide = with_paths(table, [*options.columns.values(), column])
        self._chooser = ColumnChooser(self._wide, self._wide.peek(SAMPLE_ROWS), options)

    def _own(self, chunk: list[NumberedRow]) -> list[Row]:
        width = len(self.columns)
        return [row if len(row) == width else row[:width] for _, row in chunk]


class PairRows(Rows):
    def __init__(self, table: Table, options: ReadOptions) -> None:
        super().__init__(table, options)
        self._a, self._b = self._chooser.texts()
        self.notes.append(f"Texts: {self._wide.title(self._a)} and {self._wide.title(self._b)}.")

    def batches(self, size: int) -> Iterator[PairBatch]:
        texts = self._wide.texts
        for chunk in self._wide.chunks(size):
            yield PairBatch(texts(chunk, self._a), texts(chunk, self._b), self._own(chunk))


class TextRows(Rows):
    def __init__(
        self, table: Table, options: ReadOptions, column: str | int | None, name: str | None
    ) -> None:
        super().__init__(table, options, column)
        chooser = self._chooser
        self._column = chooser.single_text(name) if column is None else chooser.find(column, name)
        if len(table.columns) > 1:
            self.notes.append(f"Text: {self._wide.title(self._column)}.")

    def batches(self, size: int) -> Iterator[TextBatch]:
        for chunk in self._wide.chunks(size):
            yield TextBatch(self._wide.texts(chunk, self._column), self._own(chunk))


@contextmanager
def open_source(
    source: Any, options: ReadOptions, *, single: bool = False, column: str | int | None = None
) -> Iterator[Table]:
    """`open_table`, knowing the names of pairs and the folders that hold them."""
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike) and str(source) != "-":
            path = Path(source)
            if path.name == "a.toks" and path.is_file() and not single:
                path = path.parent
            if path.is_dir():
                yield read_folder(path, options, stack)
                return
        hints = PairHints(*options.columns.values(), column)
        yield stack.enter_context(open_table(source, options, hints, single=single))


@contextmanager
def open_rows(source: Any, options: ReadOptions | None = None) -> Iterator[PairRows]:
    """Open pairs of texts, from whatever `read_pairs` takes. Only empty rows are left out."""
    options = options or ReadOptions()
    with open_source(source, options) as table:
        yield PairRows(table, options)


@contextmanager
def open_texts(
    source: Any,
    options: ReadOptions | None = None,
    column: str | int | None = None,
    column_option: str | None = "column",
) -> Iterator[TextRows]:
    """Open single texts: a column of a table, the lines of a file, or a list of strings.

    Messages advise only what the user can give: no file option if `options` is None, and for
    `column` the option named `column_option`, if there is one.
    """
    options = options or ReadOptions(offered=())
    if getattr(source, "ndim", None) == 1:  # an array, or a data frame's column
        source = {"text": list(source)}
    elif isinstance(source, list | tuple) and all(isinstance(text, str) for text in source):
        source = {"text": source}
    with open_source(source, options, single=True, column=column) as table:
        yield TextRows(table, options, column, column_option)


def read_unlabelled(
    source: Any, column: str | int | None = None, column_option: str | None = None
) -> tuple[list[str], list[str]]:
    """The distinct texts of what `open_texts` takes, and notes on how they were read."""
    with open_texts(source, None, column, column_option) as rows:
        texts = dict.fromkeys(text for batch in rows.batches(8192) for text in batch.texts)
    if not (filled := [text for text in texts if text.strip()]):
        raise InputError(f"{rows.table.name} has no texts. Leave out {option('unlabelled')}.")
    return filled, [
        f"{rows.table.name}: {len(filled):,} distinct unlabelled texts",
        *(f"  {note}" for note in rows.notes),
    ]
