"""A table of texts or records, held whole, with its ids."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

from pwim_keras.data.columns import SAMPLE_ROWS, ColumnChooser
from pwim_keras.data.fields import (
    ID_NAMES,
    Side,
    choose_fields,
    looks_like_id,
    names_pairs,
    unknown_fields,
    wanted_names,
)
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.pairing import is_identifier, is_qualified
from pwim_keras.data.records import Field, record_of_cells
from pwim_keras.data.sources import open_source
from pwim_keras.data.wide import twins
from pwim_keras.errors import InputError
from pwim_keras.tables.nested import field_text, parts, with_paths
from pwim_keras.tables.spelling import plain
from pwim_keras.tables.table import Row, Table, cell_text
from pwim_keras.tables.totals import without_totals
from pwim_keras.wording import counted, option, quoted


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
        self._wide = with_paths(
            replace(table, rows=iter(numbered)),
            [*paths, *wanted_names(options)],
            chain(*self._parts.values()),
        )
        self._cells = [row for _, row in self._wide.rows]
        self._sample = self._cells[:: max(1, len(numbered) // SAMPLE_ROWS)]
        texts = [list(map(field_text, row)) for row in self._sample]
        self.chooser, self._id_name = ColumnChooser(self._wide, texts, options), id_name
        self.texts: list[str] = []
        self.read: list[int] = []

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, position: int) -> list[str]:
        return self.table.usable([field_text(row[position]) for row in self._cells], self.lines)

    def records(self, columns: Sequence[int]) -> list[str]:
        return list(map(record_of_cells, zip(*map(self.column, columns), strict=True)))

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
        assert self.row_of or not self.rows  # it refuses blank and repeated ids
        return [row[self.id_column] for row in self._cells]

    @cached_property
    def row_of(self) -> dict[str, int]:
        """By the id's text."""
        if self.id_column is None:
            return {cell_text(key): row for row, key in enumerate(self.ids)}
        table, rows = self.table, dict[str, int]()
        for row, cells in enumerate(self._cells):
            key = cell_text(cells[self.id_column]).strip()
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


@dataclass(frozen=True, eq=False)
class Tables:
    """One table, as both `left` and `right`, or two. With no `fields`, rows are texts."""

    left: Sheet
    right: Sheet
    fields: tuple[Field, ...] = ()
    notes: list[str] = field(default_factory=list)

    @property
    def is_single(self) -> bool:
        return self.left is self.right


def _identifiers(sheets: list[Sheet], options: ReadOptions) -> list[str]:
    """By their plain names."""
    places = [{plain(n): at for at, n in enumerate(sheet.table.columns)} for sheet in sheets]
    names = [name for name in sheets[0].table.columns if looks_like_id(name)]
    if wanted := [plain(name) for name in wanted_names(options)]:
        return [plain(name) for name in names if plain(name) in wanted and is_qualified(name)]
    return [
        plain(name)
        for at, name in enumerate(names)
        if is_qualified(name)
        and at not in chain(*twins(names))  # the two ids of a pair
        and all(plain(name) in own for own in places)
        and is_identifier(
            [s.column(own[plain(name)]) for s, own in zip(sheets, places, strict=True)]
        )
    ]


def read_sheets(
    left: Any,
    right: Any = None,
    options: ReadOptions | None = None,
    column: str | int | None = None,
    *,
    column_option: str | None = "column",
    barred: str | int | None = None,
    unread: Sequence[str] = (),
) -> Tables:
    """Rows as records, or as single texts if `column` is given or the run was trained on texts.

    Args:
        barred: A column that holds the answers, and so is no field.
        unread: Other columns that are no fields.
    """
    options = options or ReadOptions(offered=())
    ids = Field.parse(options.id or "")
    paths = [name for name in (column, barred) if name is not None]
    first = left if isinstance(left, Sheet) else Sheet(left, options, ids.left or None, paths)
    second = first if right is None else Sheet(right, options, ids.right or None, paths)
    sheets = [first] if right is None else [first, second]
    taken = [] if barred is None else [first.chooser.find(barred, "label")]
    identifiers = _identifiers(sheets, options)
    sides = [
        sheet.side([*taken, *(sheet.chooser.find(name, None) for name in unread)], identifiers)
        for sheet in sheets
    ]
    if taken and "zismatch" in map(plain, first.table.columns):
        raise InputError(
            f"{first.table.name} holds labelled pairs: rows that share a cluster match only if "
            f"z_isMatch says so. Train on it with {option('train')}."
        )

    def is_plain(sheet: Sheet, side: Side) -> bool:
        if column is not None or len(side.names.keys() - {sheet.index_name}) == 1:
            return True
        if options.trained is None or options.fields:
            return False
        if any(side.has([name]) for name in wanted_names(options)):
            return False
        # A run on records also takes plain texts, but one column must not stand in for several.
        if options.trained and sum(not side.flaw(name) for name in side.names) > 1:
            one = f" To read one column as a plain text, give {option(column_option or '')}."
            raise unknown_fields(side.where, options, one * (column_option not in (None, "fields")))
        return True

    as_texts = list(map(is_plain, sheets, sides))
    notes = [line for sheet in sheets for line in sheet.description]
    fields: tuple[Field, ...] = ()
    if with_fields := [side for side, is_text in zip(sides, as_texts, strict=True) if not is_text]:
        fields, chosen = choose_fields(with_fields[0], with_fields[-1], options)
        notes += chosen
    for place, (sheet, side, is_text) in enumerate(zip(sheets, sides, as_texts, strict=True)):
        if not is_text:
            sheet.read = side.columns([each.right if place else each.left for each in fields])
            sheet.texts = sheet.records(sheet.read)
            continue
        at = (
            sheet.text_column(column_option, side.barred)
            if column is None
            else sheet.chooser.find(column, column_option)
        )
        sheet.texts, sheet.read = sheet.column(at), [at]
        if len(side.names) > 1:
            name = next(name for name, position in side.names.items() if position == at)
            notes.append(f"Text of {sheet.table.name}: {quoted(name)}.")
    return Tables(first, second, fields, notes)
