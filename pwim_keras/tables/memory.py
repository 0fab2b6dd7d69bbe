"""Rows that are already in Python: a data frame, a mapping of columns, or a list of rows."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from pwim_keras.errors import InputError
from pwim_keras.tables.table import ABSENT, Row, Table, column_names

_NAME = "the given data"


def read_memory(source: Any) -> Table:
    if hasattr(source, "to_pydict"):  # Arrow, whose columns have no names
        source = source.to_pydict()
    if isinstance(source, Mapping):
        return _from_columns(list(source), list(source.values()))
    if hasattr(source, "iloc") and hasattr(source, "columns"):  # pandas allows repeated names
        return _from_columns(list(source.columns), [column for _, column in source.items()])
    if hasattr(source, "columns"):
        return _from_columns(list(source.columns), [source[name] for name in source.columns])
    if isinstance(source, bytes) or hasattr(source, "read") or not isinstance(source, Iterable):
        raise InputError(
            f"Cannot read rows from a {type(source).__name__}. Give a path, a data frame, a "
            "mapping of columns, or a list of tuples or dicts."
        )
    rows = list(source)
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        return _table(keys, [[row.get(key, ABSENT) for key in keys] for row in rows])
    for number, row in enumerate(rows, 1):
        if not isinstance(row, tuple | list | np.ndarray) or len(row) != len(rows[0]):
            raise InputError(
                f"Row {number} of {_NAME} is not a tuple as long as the first. Give every row "
                "the same cells, in a tuple or a dict."
            )
    if not rows:
        raise InputError(f"There are no rows in {_NAME}. Give at least one.")
    return _table(list(getattr(rows[0], "_fields", range(len(rows[0])))), rows)


def _from_columns(names: list[Any], columns: list[Any]) -> Table:
    if any(isinstance(column, str) or not hasattr(column, "__len__") for column in columns):
        raise InputError(f"A column of {_NAME} is a single value. Give a list for each column.")
    if len(lengths := {len(column) for column in columns}) > 1:
        raise InputError(
            f"The columns of {_NAME} differ in length ({min(lengths)} and {max(lengths)}). "
            "Give each one value a row."
        )
    return _table(names, zip(*columns, strict=True))


def _table(names: list[Any], rows: Iterable[Row]) -> Table:
    named = names != list(range(len(names)))
    header = list(map(str, names)) if named else []
    numbered = ((number, list(map(native, row))) for number, row in enumerate(rows, 1))
    columns = column_names(header, len(names))
    return Table(_NAME, "memory", columns, numbered, named, "row", header=header or None)


def native(cell: Any) -> Any:
    """A NumPy or pandas value as the Python value that it stands for."""
    if type(cell) in (str, int, float):
        return cell
    if isinstance(cell, np.float32 | np.float16):
        return float(str(cell))  # 3.6, not 3.5999999
    if isinstance(cell, np.generic | np.ndarray):
        return cell.tolist()
    return None if type(cell).__name__ in ("NAType", "NaTType") else cell
