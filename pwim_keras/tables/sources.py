"""Open any source as a table. A file's content decides its format, never its name."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from pwim_keras.errors import InputError
from pwim_keras.tables.decoding import decode
from pwim_keras.tables.delimited import read_delimited
from pwim_keras.tables.folder import read_folder
from pwim_keras.tables.json_tables import looks_like_json, read_json
from pwim_keras.tables.lines import is_plain_lines, read_lines
from pwim_keras.tables.memory import read_memory
from pwim_keras.tables.options import ReadOptions
from pwim_keras.tables.streams import first_bytes, open_bytes
from pwim_keras.tables.table import Table
from pwim_keras.tables.workbook import read_workbook

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old (xls) or password-protected workbook. Save it as plain xlsx",
    b"%PDF-": "a PDF document. Export the table as CSV or xlsx",
    b"SQLite format": "a SQLite database. Export the table as CSV",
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
    source: Any, options: ReadOptions, *, single: bool = False, column: str | int | None = None
) -> Iterator[Table]:
    """With `single` a row needs only one text, in `column` if given, and may be a bare line."""
    if not isinstance(source, str | os.PathLike):
        yield read_memory(source)
        return
    path = None if str(source) == "-" else Path(source)
    name = "standard input" if path is None else os.fspath(source)
    with ExitStack() as stack:
        if path and path.name == "a.toks" and path.is_file() and not single:
            path = path.parent
        if path and path.is_dir():
            yield read_folder(path, options, stack)
            return
        file = stack.enter_context(open_bytes(path, name))
        table = _read_binary(file, name, options)
        if table is None:
            text = decode(file, name, options.encoding)
            if looks_like_json(text) and not options.separator:
                table = read_json(text, options)
            elif single and is_plain_lines(text, options, column):
                table = read_lines(text, options, column)
            else:
                table = read_delimited(text, options)
        table.paths = (path,) if path else ()
        yield table


def _read_binary(file: BinaryIO, name: str, options: ReadOptions) -> Table | None:
    start = first_bytes(file, 32)
    if start.startswith(b"PK\x03\x04"):
        return read_workbook(file, name, options)
    if start.startswith(b"PAR1\x15"):
        from pwim_keras.tables.parquet import read_parquet

        return read_parquet(file, name)
    for mark, what in _OTHER_FORMATS.items():
        if start.lstrip().lower().startswith(mark.lower()):
            raise InputError(f"{name} is {what}.")
    return None
