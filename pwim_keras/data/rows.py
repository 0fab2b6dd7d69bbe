"""Files that need no labels, with the user's own rows kept beside the texts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pwim_keras.data.columns import SAMPLE_ROWS, ColumnChooser
from pwim_keras.data.joining import as_records
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.records import is_blank
from pwim_keras.data.sources import open_source
from pwim_keras.data.tables import Tables, read_sheets
from pwim_keras.errors import InputError
from pwim_keras.tables.nested import with_paths
from pwim_keras.tables.table import Row, Table
from pwim_keras.wording import option


@dataclass(frozen=True)
class PairBatch:
    text_a: list[str]
    text_b: list[str]
    rows: list[Row]


class PairRows:
    """An open source whose rows can be read once.

    Attributes:
        columns: The names of its columns.
        notes: How it is read, as lines to show the user.
    """

    def __init__(self, table: Table, options: ReadOptions, tables: Tables | None = None) -> None:
        self.table, self.columns, self.notes = table, table.columns, table.notes
        wide = with_paths(table, options.columns.values())
        self._wide, options, self.fields = as_records(wide, options, tables, hide=False)
        self._a, self._b = ColumnChooser(self._wide, self._wide.peek(SAMPLE_ROWS), options).texts()
        if not (self.fields or tables):
            self.notes.append(
                f"Texts: {self._wide.title(self._a)} and {self._wide.title(self._b)}."
            )

    def batches(self, size: int) -> Iterator[PairBatch]:
        texts, width = self._wide.texts, len(self.columns)
        for chunk in self._wide.chunks(size):
            own = [row if len(row) == width else row[:width] for _, row in chunk]
            yield PairBatch(texts(chunk, self._a), texts(chunk, self._b), own)


@contextmanager
def open_rows(
    source: Any, options: ReadOptions | None = None, tables: Tables | None = None
) -> Iterator[PairRows]:
    """Open pairs of texts, from whatever `read_pairs` takes. Only empty rows are left out."""
    options = options or ReadOptions()
    with open_source(source, options) as table:
        yield PairRows(table, options, tables)


def read_unlabelled(
    source: Any, options: ReadOptions, column: str | int | None = None
) -> tuple[list[str], list[str]]:
    """The distinct texts or records of what `read_sheets` takes, and notes on reading them."""
    tables = read_sheets(source, None, options, column, column_option="unlabelled_column")
    if not (texts := [text for text in dict.fromkeys(tables.left.texts) if not is_blank(text)]):
        raise InputError(
            f"{tables.left.table.name} has no texts. Leave out {option('unlabelled')}."
        )
    return texts, [
        f"{len(texts):,} distinct unlabelled texts, from {tables.notes[0]}",
        *tables.notes[1:],
    ]
