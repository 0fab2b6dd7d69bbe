"""Write the user's own rows back, with columns added."""

import codecs
import gzip
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, cast

from pwim_keras.atomic import naming, replacing
from pwim_keras.errors import InputError
from pwim_keras.tables.database import DatabaseSink, is_database
from pwim_keras.tables.memory import native
from pwim_keras.tables.sinks import DelimitedSink, JsonSink, Sink, WorkbookSink
from pwim_keras.tables.spelling import plain
from pwim_keras.tables.table import Format, Row, Table, column_names
from pwim_keras.wording import listed, option, quoted

_FORMATS: dict[str, Format] = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
}


class Writer:
    """An open output.

    Attributes:
        added_names: The added columns, renamed where the user's file has the name already.
    """

    def __init__(self, sink: Sink, file: BinaryIO | None, added_names: list[str]) -> None:
        self.added_names = added_names
        self._sink = sink
        self._file = file

    def write(self, rows: Sequence[Row], added_columns: Sequence[Sequence[Any] | Any] = ()) -> None:
        """Write a batch's `rows`, with one sequence of values for each added name."""
        if len(added_columns) != len(self.added_names):
            raise ValueError(f"Expected {len(self.added_names)} columns, got {len(added_columns)}.")
        if len(rows):
            columns = [*zip(*rows, strict=True), *added_columns]
            self._sink.write([[c if type(c) is str else native(c) for c in cs] for cs in columns])
            if self._file is not None:
                self._file.flush()

    @property
    def has_sheets(self) -> bool:
        return isinstance(self._sink, WorkbookSink)

    def add_sheet(self, title: str, header: Sequence[str], rows: Sequence[Row]) -> None:
        """After all the rows of the first."""
        assert isinstance(self._sink, WorkbookSink)
        self._sink.begin(title, header)
        self._sink.write([[*map(native, cells)] for cells in zip(*rows, strict=True)])


@contextmanager
def open_writer(
    out: str | os.PathLike[str] | None, like: Table, added: Sequence[str] = ()
) -> Iterator[Writer]:
    """Write to `out`, or to standard output for None or "-".

    The format follows the extension of `out`, and else the input. A file appears only if the
    block ends without an exception. For columns of your own, see `output_like`.
    """
    added_names = unused_names(added, like.columns)
    if is_database(out):
        names = [*like.columns, *added_names]
        table = DatabaseSink(str(out), column_names(names, len(names)))
        yield Writer(table, None, added_names)
        table.finish()
        return
    path = None if out is None or str(out) == "-" else Path(out)
    with ExitStack() as stack:
        stack.enter_context(naming(path or "standard output"))
        if path is None:
            sys.stdout.flush()
            file = sys.stdout.buffer
        else:
            file = _create(path, like, stack)
        sink = stack.enter_context(closing(_sink(file, path, like, added_names)))
        yield Writer(sink, file, added_names)
        sink.finish()
        file.flush()
    if changed := [[*like.columns, *added_names][at] for at in sorted(sink.guarded)]:
        logging.getLogger(__name__).warning(
            f"Some values of {listed(map(quoted, changed))} got a leading ', so that no "
            "spreadsheet runs them. To join on them elsewhere, write .xlsx, .jsonl or .parquet."
        )


def output_like(table: Table, columns: list[str]) -> Table:
    """A table of other columns, in `table`'s format."""
    return replace(table, columns=columns, named=True, header=None, schema=None)


def unused_names(added: Sequence[str], columns: Sequence[str]) -> list[str]:
    taken = set(map(plain, columns))
    names = []
    for name in added:
        while plain(name) in taken:
            name = f"pwim_{name}"
        taken.add(plain(name))
        names.append(name)
    return names


def _create(path: Path, table: Table, stack: ExitStack) -> BinaryIO:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give {option('out')} the name of a file.")
    if path.exists() and any(path.samefile(source) for source in table.paths):
        raise InputError(f"{path} is the file being read. Give {option('out')} another name.")
    try:
        # A pipe or /dev/null must be written to, never replaced; a link is followed.
        special = path.exists() and not path.is_file()
        target = path if special else stack.enter_context(replacing(path.resolve()))
        file: BinaryIO = stack.enter_context(target.open("wb"))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Check the path.") from None
    if path.suffix.lower() == ".gz":
        packed = gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0)
        return cast(BinaryIO, stack.enter_context(packed))
    return file


def _sink(file: BinaryIO, path: Path | None, table: Table, added: list[str]) -> Sink:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix if path else ""
    format = _FORMATS.get(suffix, table.format)
    if path is None and format in ("xlsx", "parquet"):
        format = "delimited" if format == "xlsx" else "jsonl"
    names = [*table.columns, *added]
    if len(set(names)) < len(names):  # as a key, a repeated name would hide a column
        names = column_names(names, len(names))
    if format in ("json", "jsonl"):
        return JsonSink(file, names, array=format == "json")
    if format == "parquet":
        from pwim_keras.tables.parquet import ParquetSink

        return ParquetSink(file, names, table.schema)

    typed = table.header or table.columns
    named = table.named or typed != column_names([], len(typed))
    header = [*typed, *[""] * (len(table.columns) - len(typed)), *added] if named else None
    if format == "xlsx":
        return WorkbookSink(file, header, str(path))
    separator = table.separator
    if suffix == ".tsv":
        separator = "\t"
    elif suffix == ".csv" and separator != ";":
        separator = ","
    if path and (table.marked or table.format == "xlsx"):
        file.write(codecs.BOM_UTF8)
    return DelimitedSink(
        file, header, separator, terminal=file.isatty() or (path is None and sys.stdout.isatty())
    )
