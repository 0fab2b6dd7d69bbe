"""One row for each cluster, with a column for each field, however many tables it came from."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pwim_keras.data.several import line_up, split
from pwim_keras.data.sheets import Sheet
from pwim_keras.data.values import amount
from pwim_keras.errors import InputError
from pwim_keras.matching.lasting import added_by_dedupe, cluster_column
from pwim_keras.matching.merging import chosen_rows
from pwim_keras.matching.preferences import standing, takes, taking
from pwim_keras.tables.composites import SECOND_VALUE
from pwim_keras.tables.writer import unused_names
from pwim_keras.wording import listed, option, quoted


class Merged(NamedTuple):
    """A column. If it is the table's `own`, its `cells` are those of these `rows`."""

    name: str
    cells: Sequence[Any]
    own: int | None = None
    rows: np.ndarray | None = None


class Master:
    """Checks what is asked when it is made, so that a mistake costs no time.

    Args:
        kept: The sheet's columns that are the user's own. By default all.
    """

    def __init__(
        self,
        sheet: Sheet,
        kept: Sequence[int] | None = None,
        prefer: Sequence[str] | str | None = None,
        take: Mapping[str, str] | Sequence[str] | None = None,
    ) -> None:
        self._sheet, self.notes = sheet, list[str]()
        self._prefer = [prefer] if isinstance(prefer, str) else prefer or ()
        self._standing = standing(sheet, self._prefer)
        kept = range(len(sheet.table.columns)) if kept is None else kept
        self._columns = _lined_up(sheet, kept) if sheet.origin else []
        self._columns = self._columns or [
            Merged(sheet.table.columns[at], sheet.column(at), at) for at in kept
        ]
        self._takes = {}
        for name, rule in takes(take or {}).items():
            at, cells = self._place(name), sheet.cells(name, "take")
            self._takes[at] = taking(sheet, cells, rule)

    def _place(self, name: str) -> int:
        own = self._sheet.field_named(name)
        name = own.left if own else self._sheet.column_names[self._sheet.chooser.find(name, "take")]
        if name not in (names := [each.name for each in self._columns]):
            raise InputError(f"{option('take')} needs one of {listed(map(quoted, names))}.")
        return names.index(name)

    @property
    def names(self) -> list[str]:
        own, sheet = [each.name for each in self._columns], self._sheet
        ids = ["source", *(f"{name}_id" for name in sheet.sources)] if sheet.origin else []
        return [*unused_names(["cluster", "cluster_size", *ids], own), *own]

    def of(self, cluster: np.ndarray) -> list[Merged]:
        """Its columns, with the clusters in the order of their numbers."""
        sheet, order = self._sheet, np.argsort(cluster, kind="stable")
        groups = [
            own.tolist() for own in np.split(order, np.flatnonzero(np.diff(cluster[order])) + 1)
        ]
        id_place = next(
            (at for at, c in enumerate(self._columns) if c.own == sheet.id_column), None
        )
        id_place = None if sheet.id_column is None else id_place
        ranking = [at for at, own in enumerate(self._columns) if own.name in self._prefer]
        cells_of = [own.cells for own in self._columns]
        chosen = chosen_rows(cells_of, groups, self._standing, id_place, ranking)
        first: list[Sequence[Any]] = [
            own.tolist() for own in np.unique(cluster, return_counts=True)
        ]
        found = [
            *map(Merged, self.names, first + (_origins(sheet, groups) if sheet.origin else []))
        ]
        for at, (column, rows) in enumerate(zip(self._columns, chosen, strict=True)):
            if at in self._takes:
                found.append(Merged(column.name, [*map(self._takes[at], groups)]))
            elif column.own is None:
                found.append(Merged(column.name, [column.cells[row] or None for row in rows]))
            else:
                cells = [sheet.rows[row][column.own] for row in rows]
                found.append(column._replace(cells=cells, rows=rows))
        differing = [
            quoted(own.name)
            for at, own in enumerate(self._columns)
            if at not in self._takes and _has_differing_amounts(own.cells, groups)
        ]
        self.notes = [
            f"Amounts differed within a cluster in {listed(differing)}, and one row's was kept. "
            f"To add them up, give {option('take')} the column with the rule sum."
        ] * bool(differing)
        return found


def of_result(
    sheet: Sheet, fields: Sequence[str] = (), prefer: Any = None, take: Any = None
) -> tuple[Master, np.ndarray]:
    """Of a result of `dedupe` that has been read again; and its rows' clusters."""
    cluster, added = cluster_column(sheet), added_by_dedupe(sheet)
    if sheet.origin and not sheet.fields:
        sheet.read_by(line_up(split(sheet), fields)[0])
    kept = [own for own in range(len(sheet.table.columns)) if own not in added]
    return Master(sheet, kept, prefer, take), cluster


def _lined_up(sheet: Sheet, kept: Sequence[int]) -> list[Merged]:
    """The fields; then whatever else a source has, but for its ids."""
    assert sheet.origin is not None
    found, used, ids = [], set[tuple[str, int]](), sheet.column(sheet.origin[1])
    for field in sheet.fields:
        places, values = sheet.places(field), sheet.values(field)
        used |= {(source, at) for source, (_, own) in places.items() for at in own}
        # Parts are joined as the tables that have the whole write it.
        if sum(", " in value for value in values) > len(values) / 10:
            values = sheet.values(field, ", ")
        found.append(Merged(field.left, [value.replace(SECOND_VALUE, "; ") for value in values]))
    for at in (at for at in kept if at not in sheet.origin):
        cells = sheet.column(at)
        for source, rows in sheet.sources.items():
            if (source, at) in used or all(cells[row] == ids[row] for row in rows):
                for row in rows:
                    cells[row] = ""
        if any(cells):
            (name,) = unused_names([sheet.table.columns[at]], [each.name for each in found])
            found.append(Merged(name, cells))
    return found


def _origins(sheet: Sheet, groups: list[list[int]]) -> list[Sequence[Any]]:
    assert sheet.origin is not None
    source, ids = map(sheet.column, sheet.origin)
    held = [
        [
            "; ".join(sorted(ids[row] for row in own if source[row] == name)) or None
            for own in groups
        ]
        for name in sheet.sources
    ]
    names = (zip(sheet.sources, own, strict=True) for own in zip(*held, strict=True))
    return [["; ".join(name for name, has in own if has) for own in names], *held]


def _has_differing_amounts(cells: Sequence[str], groups: list[list[int]]) -> bool:
    some = [cell for cell in cells[:: len(cells) // 500 + 1] if cell.strip()]
    is_money = sum(bool(re.search(r"\d[.,]\d\d?\D*$|[$€£¥]", own)) for own in some) > len(some) / 5
    if not is_money or sum(amount(cell) is not None for cell in some) < 0.9 * len(some):
        return False
    return any(len({amount(cells[row]) for row in own} - {None}) > 1 for own in groups if own[1:])
