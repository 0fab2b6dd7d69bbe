"""A table of texts or records, held whole, with its ids."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from pwim_keras.data.columns import SAMPLE_ROWS, ColumnChooser
from pwim_keras.data.fields import ID_NAMES, Side, choose_fields, looks_like_id, wanted_fields
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.records import Field, record_of_cells
from pwim_keras.data.sources import open_source
from pwim_keras.errors import InputError
from pwim_keras.tables.nested import with_paths
from pwim_keras.tables.spelling import plain
from pwim_keras.tables.table import Row, Table, cell_text, cell_texts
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
        if getattr(source, "ndim", None) == 1:  # an array, or a data frame's column
            source = {"text": list(source)}
        elif isinstance(source, list | tuple) and all(isinstance(text, str) for text in source):
            source = {"text": source}
        options = replace(options, text_a=None, text_b=None, label=None, group=None)
        with open_source(
            source, options, single=True, column=next(iter(paths), None)
        ) as self.table:
            self._wide = with_paths(self.table, paths)
            numbered = list(self._wide.rows)
        self.lines, self._cells = [line for line, _ in numbered], [row for _, row in numbered]
        width = len(self.table.columns)
        self.rows: list[Row] = (
            self._cells if self._wide is self.table else [row[:width] for row in self._cells]
        )
        sample = self._cells[:: max(1, len(numbered) // SAMPLE_ROWS)]
        self.chooser, self._id_name = ColumnChooser(self._wide, sample, options), id_name
        self.texts: list[str] = []
        self.read: list[int] = []

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, position: int) -> list[str]:
        return self.table.usable(cell_texts([row[position] for row in self._cells]), self.lines)

    def records(self, columns: Sequence[int]) -> list[str]:
        return list(map(record_of_cells, zip(*map(self.column, columns), strict=True)))

    def side(self, barred: Sequence[int] = ()) -> Side:
        table, own = self._wide, [] if self.id_column is None else [self.id_column]
        names = {name: at for at, name in enumerate(table.columns)}
        is_file = table.format in ("delimited", "lines") and table.named and self.lines
        where = f"{table.name}, above line {self.lines[0]}," if is_file else table.name
        return Side(where, names, self.chooser.profile, (*own, *barred))

    @cached_property
    def id_column(self) -> int | None:
        if self._id_name is not None:
            return self.chooser.find(self._id_name, "id")
        columns = self.table.columns
        for name in ID_NAMES:
            if name in map(plain, columns) and len(columns) > 1:
                return list(map(plain, columns)).index(name)
        for at, name in enumerate(columns if len(columns) > 1 else ()):
            cells = self.chooser.profile(at)
            unnamed = name == "column 1" and (cells.kind == "number" or cells.is_code)
            if (looks_like_id(name) or unnamed) and len(set(self.column(at))) == len(self):
                return at
        return None

    @cached_property
    def ids(self) -> list[Any]:
        """As typed. With no column of ids, rows are numbered from 1."""
        if self.id_column is None:
            return list(range(1, len(self) + 1))
        assert self.row_of or not self.rows  # it refuses blank and repeated ids
        return [row[self.id_column] for row in self._cells]

    @cached_property
    def row_of(self) -> dict[str, int]:
        """By the id's text."""
        if self.id_column is None:
            return {str(row + 1): row for row in range(len(self))}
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
        ids = "row numbers" if self.id_column is None else self.table.title(self.id_column)
        heading = f"{self.table.name}: {counted(len(self), 'row')}; ids: {ids}"
        return [heading, *(f"  {note}" for note in self.table.notes)]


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


def read_sheets(
    left: Any,
    right: Any = None,
    options: ReadOptions | None = None,
    column: str | int | None = None,
    *,
    column_option: str | None = "column",
    barred: str | int | None = None,
) -> Tables:
    """Rows as records, or as single texts if `column` is given or the run was trained on texts.

    Args:
        barred: A column that holds the answers, and so is no field.
    """
    options = options or ReadOptions(offered=())
    ids = Field.parse(options.id or "")
    paths = [name for name in (column, barred) if name is not None]
    first = left if isinstance(left, Sheet) else Sheet(left, options, ids.left or None, paths)
    second = first if right is None else Sheet(right, options, ids.right or None, paths)
    sheets = [first] if right is None else [first, second]
    taken = [] if barred is None else [first.chooser.find(barred, "label")]
    sides = [sheet.side(taken) for sheet in sheets]
    wanted = [name for each in wanted_fields(options) for name in (each.left, each.right)]

    def is_plain(side: Side) -> bool:
        if column is not None or len(side.names) == 1:
            return True
        # A run on records also takes a table that has none of its fields, as plain texts.
        is_known = options.trained is not None and not options.fields
        return is_known and all(side.find(name) is None for name in wanted)

    as_texts = list(map(is_plain, sides))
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
        chooser = sheet.chooser
        at = (
            chooser.single_text(column_option, side.barred)
            if column is None
            else chooser.find(column, column_option)
        )
        sheet.texts, sheet.read = sheet.column(at), [at]
        if len(side.names) > 1:
            notes.append(f"Text of {sheet.table.name}: {quoted(list(side.names)[at])}.")
    return Tables(first, second, fields, notes)
