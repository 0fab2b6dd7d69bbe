"""A table of texts or records, held whole, with its ids."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any

from pwim_keras.data.columns import SAMPLE_ROWS, ColumnChooser
from pwim_keras.data.fields import (
    ID_NAMES,
    Side,
    looks_like_id,
    names_pairs,
    wanted_names,
)
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.pairing import is_serial
from pwim_keras.data.records import Field, layout, record_of_cells
from pwim_keras.data.sources import open_source
from pwim_keras.errors import InputError
from pwim_keras.tables.composites import composed, parts_of, with_composites
from pwim_keras.tables.nested import field_text, parts, with_paths
from pwim_keras.tables.spelling import plain
from pwim_keras.tables.table import Row, Table, cell_text
from pwim_keras.tables.totals import without_totals
from pwim_keras.wording import counted, option, quoted

ORIGIN = ("source", "source_id")


@dataclass(frozen=True, eq=False)
class Listing:
    """For writing some rows of a table back: its columns, its ids, and a row by position."""

    table: Table
    id_column: int | None
    ids: Sequence[Any]
    row: Callable[[int], Row]


class Sheet:
    """A file, a data frame, or a list of dicts or strings.

    Attributes:
        rows, lines: The user's own rows, and their line or row numbers.
        texts, read: What a model reads of each row, and from which columns. `read_sheets` sets
            them.
        origin: Of several tables as one, the columns of `ORIGIN`.
        fields: Those that it was `read_by`.
    """

    def __init__(
        self,
        source: Any,
        options: ReadOptions,
        id_name: str | None = None,
        paths: Sequence[Any] = (),
    ) -> None:
        self._index = _own_index(source)
        if getattr(source, "ndim", None) == 1:  # an array, or a data frame's column
            source = {"text": list(source)}
        elif isinstance(source, list | tuple) and all(isinstance(text, str) for text in source):
            source = {"text": source}
        options = replace(options, text_a=None, text_b=None, label=None, group=None)
        if isinstance(table := source, Table):
            numbered = list(table.rows)
        else:
            with open_source(source, options, single=True, column=next(iter(paths), None)) as table:
                numbered = without_totals(table, list(table.rows))
        # A named index is a column that was set aside, so it comes back as one.
        name = getattr(self._index, "name", None)
        self.index_name = name if isinstance(name, str) and name not in table.columns else None
        if self.index_name is not None:
            table.columns, table.header = [*table.columns, self.index_name], None
            keys = zip(numbered, self._index, strict=True)
            numbered = [(line, [*row, key]) for (line, row), key in keys]
        self.table, self.lines = table, [line for line, _ in numbered]
        self.rows: list[Row] = [row for _, row in numbered]
        self._parts = parts(table.columns, self.rows)
        self._options, self._id_name = options, id_name
        self.widen([*paths, *wanted_names(options)])
        self.texts: list[str] = []
        self.read: list[int] = []
        self.fields: tuple[Field, ...] = ()

    def widen(self, wanted: Sequence[Any]) -> None:
        """Give it a column for each of these paths and composites."""
        table = replace(self.table, rows=zip(self.lines, self.rows, strict=True))
        table = with_paths(table, wanted, chain(*self._parts.values()))
        self._wide = with_composites(table, wanted)
        self._cells = [row for _, row in self._wide.rows]
        self._sample = self._cells[:: max(1, len(self) // SAMPLE_ROWS)]
        texts = [list(map(field_text, row)) for row in self._sample]
        self.chooser = ColumnChooser(self._wide, texts, self._options)

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, position: int) -> list[str]:
        return self.table.usable([field_text(row[position]) for row in self._cells], self.lines)

    def records(self, columns: Sequence[int]) -> list[str]:
        return list(map(record_of_cells, zip(*map(self.column, columns), strict=True)))

    @cached_property
    def origin(self) -> tuple[int, int] | None:
        """In a result of `dedupe`, they stand just before its own."""
        names = [re.sub("^(pwim_)*", "", name) for name in self.table.columns]
        starts = (at for at in range(len(names)) if names[at : at + 3] == [*ORIGIN, "cluster"])
        return next(((at, at + 1) for at in starts), None)

    @cached_property
    def sources(self) -> dict[str, Sequence[int]]:
        """The rows of each."""
        if self.origin is None:
            return {Path(self.table.name).stem: range(len(self))}
        found = defaultdict(list)
        for row, name in enumerate(self.column(self.origin[0])):
            found[name].append(row)
        return dict(found)

    def read_by(self, fields: tuple[Field, ...]) -> None:
        """Set `texts`, by fields that have other columns in each source."""
        self.fields = fields
        self.texts = [*map(record_of_cells, zip(*map(self.values, fields), strict=True))]

    def values(self, field: Field, between: str = " ") -> list[str]:
        """Of one of its `fields`."""
        found = [""] * len(self)
        for source, (name, places) in self.places(field).items():
            for row in self.sources[source]:
                cells = [field_text(self._cells[row][at]) for at in places]
                found[row] = cells[0] if len(cells) == 1 else composed(name, cells, between)
        return self.table.usable(found, self.lines)

    def places(self, field: Field) -> dict[str, tuple[str, list[int]]]:
        """By source: what one of its `fields` is called there, and its columns."""
        found, every = {}, self.column_names
        for source in self.sources:
            is_known = self.origin is not None and any(
                source in dict(f.sources) for f in self.fields
            )
            name = dict(field.sources).get(source, "")
            if not is_known:
                name = layout(self.fields, self._filled(source), source)[self.fields.index(field)]
            found[source] = name, [at for at in parts_of(name, every) if at is not None]
        return found

    def _filled(self, source: str) -> list[str]:
        rows = [self._cells[row] for row in self.sources[source][:SAMPLE_ROWS]]
        names = enumerate(self.column_names)
        return [name for at, name in names if any(field_text(row[at]) for row in rows)]

    def field_named(self, name: str) -> Field | None:
        """Which of its `fields` has this name, of its own or in any source."""
        known = [
            (own, each) for each in self.fields for own in (each.left, *dict(each.sources).values())
        ]
        found = [each for own, each in known if own == name]
        return next(iter(found or [each for own, each in known if plain(own) == plain(name)]), None)

    def cells(self, name: str, role: str) -> list[str]:
        """Of the column that the user means; of several tables, in whichever each has it."""
        own = None if self.origin and name in ORIGIN else self.field_named(name)
        return self.column(self.chooser.find(name, role)) if own is None else self.values(own)

    @cached_property
    def keys(self) -> list[tuple[Any, ...]]:
        """Each row's id, after its source if it has one."""
        return [*map(itemgetter(*self.origin), self.rows)] if self.origin else [*zip(self.ids)]

    def name_of(self, row: int) -> str:
        return quoted(cell_text(self.ids[row]))

    def usable(
        self, identifiers: Sequence[str], unread: Sequence[str] = ()
    ) -> dict[str, list[str]]:
        """The cells of each column that could be a field."""
        side, barred = self.side((), identifiers), [*map(plain, unread)]
        found = {
            name: self.column(at)
            for name, at in side.names.items()
            if not (side.flaw(name) or plain(name) in barred or side.profile(at).is_constant)
        }
        first = self.table.columns[0]
        is_count = len(found) > 1 and self.id_column is None and is_serial(found.get(first, ()))
        return {name: cells for name, cells in found.items() if not (is_count and name == first)}

    @property
    def column_names(self) -> list[str]:
        """The table's columns, and then the parts of those that hold objects."""
        return self._wide.columns

    def side(self, barred: Sequence[int] = (), identifiers: Sequence[str] = ()) -> Side:
        table, own = self._wide, [] if self.id_column is None else [self.id_column]
        known = tuple(name for name in table.columns if plain(name) in identifiers)
        own = [at for at in own if table.columns[at] not in known]
        # Parts stand where their column does, since the order decides the main text.
        order = [[name, *self._parts.get(at, ())] for at, name in enumerate(self.table.columns)]
        names = {name: table.columns.index(name) for name in chain(*order, table.columns)}
        is_file = table.format in ("delimited", "lines") and table.named and self.lines
        where = f"{table.name}, above line {self.lines[0]}," if is_file else table.name
        inner = [names[path] for at in (*own, *barred) for path in self._parts.get(at, ())]
        taken, of_pairs = (*own, *barred, *inner), names_pairs(table.columns)
        return Side(where, names, self.chooser.profile, taken, (*self._parts,), known, of_pairs)

    def text_column(self, role: str | None, barred: Sequence[int]) -> int:
        """For a run on texts. Lists and objects count only where no plain column has text."""
        every = range(len(self._wide.columns))
        nested = [at for at in every if any(isinstance(r[at], dict | list) for r in self._sample)]
        own = {*range(len(self.table.columns))} - {*nested, *barred}
        if any(self.chooser.profile(at).kind == "text" for at in own):
            return self.chooser.single_text(role, {*every} - own)
        return self.chooser.single_text(role, [*barred, *self._parts])

    @cached_property
    def id_column(self) -> int | None:
        if self.origin is not None:
            return self.origin[1]
        if self._id_name is not None:
            return ColumnChooser(self.table, self._sample, ReadOptions()).find(self._id_name, "id")
        columns = self.table.columns
        for name in ID_NAMES:
            if name in map(plain, columns) and len(columns) > 1:
                return list(map(plain, columns)).index(name)
        if self.index_name is not None:
            return columns.index(self.index_name)
        for at, name in enumerate(columns if len(columns) > 1 else ()):
            cells = self.chooser.profile(at)
            unnamed = name == "column 1" and (cells.kind == "number" or cells.is_code)
            if (looks_like_id(name) or unnamed) and len(set(self.column(at))) == len(self):
                return at
        return None

    @cached_property
    def ids(self) -> list[Any]:
        """As typed. With no column of ids, a frame's own index, or else numbers from 1."""
        if self.id_column is None:
            return list(range(1, len(self) + 1) if self._index is None else self._index)
        keys = [*self.row_of]  # which refuses blank and repeated ids
        return keys if self.origin else [row[self.id_column] for row in self._cells]

    @cached_property
    def row_of(self) -> dict[str, int]:
        """By the id's text; of several tables, by `source:id`."""
        if self.id_column is None:
            return {cell_text(key): row for row, key in enumerate(self.ids)}
        table, rows = self.table, dict[str, int]()
        for row, cells in enumerate(self._cells):
            key = cell_text(cells[self.id_column]).strip()
            key = f"{cell_text(cells[self.origin[0]])}:{key}" if self.origin else key
            if rows.setdefault(key, row) != row or not key:
                fault = f"repeats the id {quoted(key)} of {table.unit} {self.lines[rows[key]]}"
                raise InputError(
                    f"{table.name}, {table.unit} {self.lines[row]} {fault if key else 'has no id'} "
                    f"in {table.title(self.id_column)}. Give each row its own, or choose another "
                    f"column with {option('id')}."
                )
        return rows

    def listing(self) -> Listing:
        return Listing(self.table, self.id_column, self.ids, self.rows.__getitem__)

    @property
    def description(self) -> list[str]:
        ids = "row numbers" if self._index is None else "its index"
        ids = ids if self.id_column is None else self.table.title(self.id_column)
        heading = f"{self.table.name}: {counted(len(self), 'row')}; ids: {ids}"
        return [heading, *(f"  {note}" for note in self.table.notes)]


def _own_index(source: Any) -> Any:
    """A pandas index that can serve as ids: any but the unnamed 0, 1, 2... that every frame has."""
    if not hasattr(source, "iloc") or source.index.nlevels > 1 or not source.index.is_unique:
        return None
    index = source.index
    return None if index.name is None and list(index) == list(range(len(index))) else index
