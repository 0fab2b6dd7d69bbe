"""Open any source as a table. A file's content decides its format, never its name."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from pwim_keras.errors import InputError
from pwim_keras.tables.database import is_database, read_database
from pwim_keras.tables.decoding import decode
from pwim_keras.tables.delimited import read_delimited
from pwim_keras.tables.hints import Hints
from pwim_keras.tables.json_tables import looks_like_json, read_json
from pwim_keras.tables.lines import read_lines
from pwim_keras.tables.memory import read_memory
from pwim_keras.tables.options import FileOptions
from pwim_keras.tables.streams import first_bytes, open_bytes
from pwim_keras.tables.table import Table
from pwim_keras.tables.workbook import read_workbook
from pwim_keras.wording import without_passwords

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old (xls) or password-protected workbook. Save it as plain xlsx",
    b"%PDF-": "a PDF document. Export the table as CSV or xlsx",
    b"SQLite format": "a SQLite database. Name its table as sqlite:///FILE#TABLE",
    b"ARROW1": "an Arrow file. Write it as Parquet",
    b"\xfd7zXZ": "packed with xz. Unpack it",
    b"BZh91AY": "packed with bzip2. Unpack it",
    b"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it",
    b"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull`",
    b"<!DOCTYPE": "a web page. Download the raw file, or export the table as CSV",
    b"<html": "a web page. Download the raw file, or export the table as CSV",
    b"<?xml": "XML. Export the table as CSV or xlsx",
}


@contextmanager
def open_table(
    source: Any, options: FileOptions, hints: Hints | None = None, *, single: bool = False
) -> Iterator[Table]:
    """With `single` a row needs only one cell, and so may be a bare line."""
    if not isinstance(source, str | os.PathLike):
        yield read_memory(source)
        return
    if is_database(source):
        yield read_database(str(source))
        return
    path = None if str(source) == "-" else Path(source)
    name = "standard input" if path is None else without_passwords(os.fspath(source))
    with open_bytes(path, name) as file:
        table = _read(file, name, options, hints or Hints(), single)
        table.paths = (path,) if path else ()
        yield table


def _read(file: BinaryIO, name: str, options: FileOptions, hints: Hints, single: bool) -> Table:
    start = first_bytes(file, 32)
    if start.startswith(b"PK\x03\x04"):
        return read_workbook(file, name, options, hints, single)
    if start.startswith(b"PAR1\x15"):
        from pwim_keras.tables.parquet import read_parquet

        return read_parquet(file, name)
    for mark, what in _OTHER_FORMATS.items():
        if start.lstrip().lower().startswith(mark.lower()):
            raise InputError(f"{name} is {what}.")
    text = decode(file, name, options)
    if looks_like_json(text) and not options.separator:
        return read_json(text, options, hints)
    lines = read_lines(text, options, hints) if single else None
    return lines or read_delimited(text, options, hints)
