"""A folder of parallel files, one line a pair: a.toks, b.toks, sim.txt and id.txt."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import zip_longest
from pathlib import Path

from pwim_keras.errors import InputError
from pwim_keras.tables.decoding import decode
from pwim_keras.tables.options import FileOptions
from pwim_keras.tables.streams import open_bytes
from pwim_keras.tables.table import NumberedRow, Table, Tally
from pwim_keras.wording import listed, quoted

_COLUMNS = {"id.txt": "id", "a.toks": "text_a", "b.toks": "text_b", "sim.txt": "label"}


def read_folder(folder: Path, options: FileOptions, stack: ExitStack) -> Table:
    paths = [folder / name for name in _COLUMNS if (folder / name).is_file()]
    if not {"a.toks", "b.toks"} <= {path.name for path in paths}:
        inside = sorted(path.parent.name for path in folder.glob("*/a.toks"))
        cure = (
            f"Give one of its folders: {listed(map(quoted, inside))}" if inside else "Give a file"
        )
        raise InputError(f"{folder} is a folder without a.toks and b.toks. {cure}.")
    files = [
        decode(stack.enter_context(open_bytes(path, str(path))), str(path), options)
        for path in paths
    ]

    encodings = ", ".join(dict.fromkeys(file.description for file in files))
    notes = [f"Read as a folder of {', '.join(path.name for path in paths)}, {encodings}."]

    def rows() -> Iterator[NumberedRow]:
        blank = Tally()
        for line, parts in enumerate(zip_longest(*(file.lines() for file in files)), 1):
            cells = [(part or "").rstrip("\r\n") for part in parts]
            if not "".join(cells).strip():
                blank.add(line)
                continue
            if None in parts:
                raise InputError(
                    f"{paths[parts.index(None)]} ends after line {line - 1}, before the other "
                    "files of its folder. Each needs exactly one line a pair."
                )
            yield line, cells
        notes.extend(blank.notes("line"))

    columns = [_COLUMNS[path.name] for path in paths]
    return Table(
        str(folder), "folder", columns, rows(), notes=notes, separator="\t", paths=tuple(paths)
    )
