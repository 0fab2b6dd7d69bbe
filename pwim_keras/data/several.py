"""Several tables as one: every row keeps its columns, and gains its source and its id there."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from pwim_keras.data.fields import unclear_note
from pwim_keras.data.lineup import lined_up
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.pairing import is_serial
from pwim_keras.data.records import Field
from pwim_keras.data.sheets import ORIGIN, Sheet
from pwim_keras.data.tables import Tables, identifiers, read_sheets
from pwim_keras.errors import InputError
from pwim_keras.tables.composites import BOTH, parts_of
from pwim_keras.tables.database import Place, is_database
from pwim_keras.tables.memory import is_frame
from pwim_keras.tables.nested import field_text
from pwim_keras.tables.table import Table
from pwim_keras.wording import listed, option, quoted


def named(files: Sequence[Any]) -> dict[str, Any]:
    """Each by its stem, or a database's table by its name."""
    found = dict[str, Any]()
    for file in files:
        name = Path(str(file).removesuffix(".gz")).stem
        name = Place(str(file)).table if is_database(file) else "stdin" if file == "-" else name
        if name in found:
            raise InputError(
                f"{found[name]} and {file} would both be the source {quoted(name)}. Rename one."
            )
        found[name] = file
    return found


def is_source(value: Any) -> bool:
    """Whether a mapping's value is a table, and not a column of one."""
    return isinstance(value, str | PathLike) or is_frame(value)


def read_several(
    sources: Mapping[str, Any], options: ReadOptions, unread: Sequence[str] = ()
) -> Tables:
    """`unread` are columns that are no fields."""
    if not sources or not all(isinstance(name, str) and name.strip() for name in sources):
        raise InputError('give each table a name, as in {"crm": crm, "shop": shop}.')
    sheets = {
        name: _with_ids(name, source, options, at, len(sources))
        for at, (name, source) in enumerate(sources.items())
    }
    whole, notes = _stacked(sheets), [line for own in sheets.values() for line in own.description]
    if options.trained is not None and not options.fields:
        if not any(each.sources for each in options.trained):  # each has the run's own columns
            own = (read_sheets(sheet, None, options).left for sheet in sheets.values())
            whole.texts = [text for sheet in own for text in sheet.texts]
            return Tables(whole, whole, options.trained, notes)
        fields = options.trained
    else:
        fields, told = line_up(sheets, options.fields, unread)
        notes += told
    whole.read_by(fields)
    return Tables(whole, whole, fields, notes)


def split(result: Sheet) -> dict[str, Sheet]:
    """The tables that a result was made of, each with the columns that it has values in."""
    assert result.origin is not None
    found, columns = {}, result.table.columns
    for name, places in result.sources.items():
        rows = [result.rows[at] for at in places]
        kept = {
            columns[at]: cells
            for at in range(result.origin[0])
            if any(map(field_text, cells := [row[at] for row in rows]))
        }
        ids = [field_text(row[result.origin[1]]) for row in rows]
        own = next((n for n, cells in kept.items() if [*map(field_text, cells)] == ids), None)
        found[name] = Sheet(kept or {"": ids}, ReadOptions(offered=()), own)
    return found


def line_up(
    sheets: Mapping[str, Sheet], stated: Sequence[str] = (), unread: Sequence[str] = ()
) -> tuple[tuple[Field, ...], list[str]]:
    """The fields, and notes that show them."""
    tables, unclear = [*sheets.values()], list[str]()
    if stated:
        found = [_stated(text, tables) for text in stated]
    else:
        known = identifiers(tables, ReadOptions())
        found, unclear = lined_up([own.usable(known, unread) for own in tables])
    shared = [own for own in found if sum(map(bool, own)) > 1 or len(tables) == 1 or stated]
    for at, sheet in enumerate(tables):
        if not any(own[at] for own in shared):
            raise InputError(
                f"{sheet.table.name} ({listed(map(quoted, sheet.table.columns))}) has nothing in "
                f"common with the other tables. If it has, say so with {option('fields', 'A=B')}."
            )
    fields = list[Field]()
    for own in shared + [own for own in found if own not in shared]:
        sources = tuple((name, column) for name, column in zip(sheets, own, strict=True) if column)
        whole = [column for _, column in sources if BOTH not in column] or [sources[0][1]]
        name = max(whole, key=whole.count).partition("|")[0] or whole[0]
        while name in [each.left for each in fields]:  # a header that means two things
            name = f"{name} ({sources[0][0]})"
        fields.append(Field(name, name, sources))
    notes = ["Columns, lined up:"] + [
        "  " + " = ".join(f"{quoted(column, 60)} ({name})" for name, column in each.sources)
        for each in fields[: len(shared)]
    ]
    if alone := [f"{quoted(c)} ({n})" for each in fields[len(shared) :] for n, c in each.sources]:
        notes.append(f"In one table only: {listed(alone, 30)}.")
    return tuple(fields), notes + unclear_note(unclear)


def _stated(text: str, tables: Sequence[Sheet]) -> list[str]:
    """Each table has the name in its own place, or else the first that it has."""
    names = text.split("=")

    def has(sheet: Sheet, name: str) -> bool:
        return None not in (parts_of(name, sheet.column_names) or [None])

    for name in names:
        if not any(has(sheet, name) for sheet in tables):
            every = dict.fromkeys(own for sheet in tables for own in sheet.table.columns)
            raise InputError(
                f"no table has the column {quoted(name)}. Give {option('fields')} some of these: "
                f"{listed(map(quoted, every), 40)}."
            )
    own = names if len(names) == len(tables) else names[:1] * len(tables)
    return [
        next((name for name in (first, *names) if has(sheet, name)), "")
        for first, sheet in zip(own, tables, strict=True)
    ]


def _with_ids(name: str, source: Any, options: ReadOptions, place: int, count: int) -> Sheet:
    """With no column that is named as ids are, a first one that counts the rows serves."""
    sheet = Sheet(source, replace(options, fields=()))
    if sheet.table.format == "memory":
        sheet.table.name = name
    if options.id is not None:
        names = options.id.split("=")
        for own in names[place : place + 1] if len(names) == count else names:
            with suppress(InputError):
                sheet.id_column = sheet.chooser.find(own, "id")
    elif sheet.id_column is None and len(sheet.table.columns) > 1 and is_serial(sheet.column(0)):
        sheet.id_column = 0
    return sheet


def _stacked(sheets: Mapping[str, Sheet]) -> Sheet:
    tables = [sheet.table for sheet in sheets.values()]
    columns = [*dict.fromkeys(name for table in tables for name in table.columns)]
    added, rows, lines = [*ORIGIN], list[list[Any]](), list[int]()
    while {*added} & {*columns}:
        added = [f"pwim_{name}" for name in added]
    for name, sheet in sheets.items():
        own = sheet.table.columns
        places = [own.index(column) if column in own else -1 for column in columns]
        for row, key in zip(sheet.rows, sheet.ids, strict=True):
            rows.append([*(None if at < 0 else row[at] for at in places), name, key])
        lines += sheet.lines
    whole = Table(
        " and ".join(table.name for table in tables),
        "delimited" if tables[0].format in ("lines", "memory") else tables[0].format,
        columns + added,
        zip(lines, rows, strict=True),
        unit=tables[0].unit,
        separator=tables[0].separator,
        marked=any(table.marked for table in tables),
        paths=tuple(path for table in tables for path in table.paths),
    )
    sheet = Sheet(whole, ReadOptions(offered=()))
    sheet.origin = len(columns), len(columns) + 1
    return sheet
