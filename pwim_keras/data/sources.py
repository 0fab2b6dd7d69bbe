"""Opening a source of pairs or texts as a table."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from pwim_keras.data.folder import read_folder
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.vocabulary import PairHints
from pwim_keras.tables.sources import open_table
from pwim_keras.tables.table import Table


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
