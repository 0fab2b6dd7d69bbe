"""Several columns as one: `first+last` joins them, and `phone|mobile` has both their values."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pwim_keras.tables.nested import field_text
from pwim_keras.tables.spelling import is_missing, plain
from pwim_keras.tables.table import Row, Table

BOTH, EITHER = "+", "|"
# Between the two values of one cell. Python counts it as white space.
SECOND_VALUE = "\x1d"


def parts_of(name: str, columns: Sequence[str]) -> list[int | None]:
    """Where each column that `name` names is, or None. A column's own name is never cut up."""
    if name in columns:
        return [columns.index(name)]
    plains = [*map(plain, columns)]
    return [
        columns.index(own) if own in columns else plains.index(key) if key in plains else None
        for own in map(str.strip, re.split("[+|]", name))
        if (key := plain(own)) or own
    ]


def composed(name: str, cells: Iterable[str], between: str = " ") -> str:
    values = [cell.strip() for cell in cells if not is_missing(cell)]
    return SECOND_VALUE.join(dict.fromkeys(values)) if EITHER in name else between.join(values)


def with_composites(table: Table, wanted: Iterable[object]) -> Table:
    """The table, with a column added for each of `wanted` that names several of its own."""
    found = {
        name: [at for at in own if at is not None]
        for name in map(str, wanted)
        if len(own := parts_of(name, table.columns)) > 1 and None not in own
    }

    def extended(row: Row) -> Row:
        more = (composed(name, (field_text(row[at]) for at in own)) for name, own in found.items())
        return [*row, *more]

    rows = ((line, extended(row)) for line, row in table.rows)
    return replace(table, columns=[*table.columns, *found], rows=rows) if found else table
