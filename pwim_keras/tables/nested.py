"""Values inside a cell's objects and lists, by a path such as `labels.score` or `choices.0`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from pwim_keras.tables.table import ABSENT, Table


def leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The plain values within `value`, each with its path."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(f"{path}.{key}", item)
    elif value is not None and value is not ABSENT:
        yield path, value


def with_paths(table: Table, wanted: Iterable[object]) -> Table:
    """The table, with a column added for each of `wanted` that is a path into its cells."""
    found = {}
    for path in {str(name) for name in wanted} - {*table.columns}:
        for at, name in enumerate(table.columns):
            if path.startswith(f"{name}."):
                seen = {key for row in table.peek(1000) for key, _ in leaves(name, row[at])}
                if path in seen or not seen:
                    found[path] = at, name
    if not found:
        return table
    paths = sorted(found.items())
    rows = (
        (line, [*row, *(dict(leaves(name, row[at])).get(path) for path, (at, name) in paths)])
        for line, row in table.rows
    )
    return replace(table, columns=[*table.columns, *sorted(found)], rows=rows)
