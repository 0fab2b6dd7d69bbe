"""Open any source as a table. A file's content decides its format, never its name."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from pwim_keras.data.decoding import decode
from pwim_keras.data.delimited import read_delimited
from pwim_keras.data.folder import read_folder
from pwim_keras.data.json_tables import looks_like_json, read_json
from pwim_keras.data.memory import read_memory
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.streams import first_bytes, open_bytes
from pwim_keras.data.table import Table
from pwim_keras.errors import InputError


@contextmanager
def open_table(source: Any, options: ReadOptions) -> Iterator[Table]:
    if not isinstance(source, str | os.PathLike):
        yield read_memory(source)
        return
    path = None if str(source) == "-" else Path(source).expanduser()
    name = "standard input" if path is None else str(source)
    with ExitStack() as stack:
        if path and path.is_dir():
            yield read_folder(path, options, stack)
            return
        table = _read_file(stack.enter_context(open_bytes(path, name)), name, options)
        table.paths = (path,) if path else ()
        yield table


def _read_file(file: BinaryIO, name: str, options: ReadOptions) -> Table:
    if not first_bytes(file, 8):
        raise InputError(f"{name} is empty. It needs a row for each pair of texts.")
    text = decode(file, name, options.encoding)
    if looks_like_json(text) and not options.separator:
        return read_json(text, options)
    return read_delimited(text, options)
