"""A table of id pairs, or a wide one, as a table with a column for each whole record."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

from pwim_keras.data import vocabulary
from pwim_keras.data.columns import SAMPLE_ROWS, ColumnChooser
from pwim_keras.data.fields import Side, choose_fields, looks_like_id, unknown_fields, wanted_fields
from pwim_keras.data.id_pairs import IdPairs
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.records import Field, record_of_cells
from pwim_keras.data.tables import Tables
from pwim_keras.data.wide import halves
from pwim_keras.errors import InputError
from pwim_keras.tables.nested import field_text, parts, with_paths
from pwim_keras.tables.table import Row, Table
from pwim_keras.wording import listed, option, quoted

_Joined = tuple[Table, ReadOptions, tuple[Field, ...]]


def as_records(table: Table, options: ReadOptions, tables: Tables | None, hide: bool) -> _Joined:
    """The table, options that name its two records, and the fields. Texts stay as they are.

    With `hide`, the columns that the records came from are emptied, so that none passes for a
    label.
    """
    sample = table.peek(SAMPLE_ROWS)
    if tables is not None:
        ids, left, right = IdPairs(table, sample, options, tables), tables.left, tables.right
        table.notes.append(f"Ids: {' and '.join(map(table.title, ids.columns))}.")
        table.rows = ids.pairs(table.rows) if hide else table.rows

        def looked_up(line: int, row: Row) -> list[str]:
            a, b = ids.rows(line, row)
            return [left.texts[a], right.texts[b]]

        left_half, right_half, _ = halves(table.columns)
        used = {*ids.columns, *left_half.values(), *right_half.values()}
        return *_extended(table, options, looked_up, used if hide else set()), tables.fields
    if options.text_a is not None or options.text_b is not None:
        return table, options, ()
    split = parts(table.columns, sample)
    paths = list(chain(*split.values()))
    start = with_paths(replace(table, rows=enumerate(sample)), (), paths)
    chooser = ColumnChooser(start, [list(map(field_text, row)) for _, row in start.rows], options)
    sides = _sides(start, chooser, options, (*split,))
    if sides is None:
        return table, options, ()
    fields, notes = choose_fields(*sides, options)
    if len(fields) < 2 and not wanted_fields(options):
        return table, options, ()
    table.notes += notes
    columns = (
        sides[0].columns([f.left for f in fields]),
        sides[1].columns([f.right for f in fields]),
    )

    def joined(line: int, row: Row) -> list[str]:
        return [record_of_cells([field_text(row[at]) for at in side]) for side in columns]

    used = {at for side in sides if not options.fields for at in side.names.values()}
    hidden = used.union(*columns, split, range(len(table.columns), len(start.columns)))
    table = with_paths(table, (), paths)
    return *_extended(table, options, joined, hidden if hide else set()), fields


def _sides(
    table: Table, chooser: ColumnChooser, options: ReadOptions, split: tuple[int, ...]
) -> tuple[Side, Side] | None:
    """The two halves of a wide table, or None if it is to be read as pairs of texts."""
    left, right, is_explicit = halves(table.columns)
    taken, wanted = tuple(chooser.stated.values()), wanted_fields(options)
    sides = [
        Side(
            f"the {name} half of {table.name}",
            half,
            chooser.profile,
            taken,
            split,
            (),
            not is_explicit,
        )
        for name, half in (("left", left), ("right", right))
    ]
    if wanted:
        whole = Side(
            table.name, {name: at for at, name in enumerate(table.columns)}, chooser.profile, taken
        )
        if all(each.left != each.right and whole.has([each.left, each.right]) for each in wanted):
            return whole, replace(whole)
        found = any(
            side.has([name]) for side in sides for f in wanted for name in (f.left, f.right)
        )
        if found or options.fields:
            return sides[0], sides[1]
        if sum(sides[1].has([name]) and not sides[0].flaw(name) for name in left) > 1:
            raise unknown_fields(table.name, options)
        return None
    shared = [name for name in left if sides[1].has([name])]
    if not shared:
        return None
    kinds = {at: chooser.profile(at).kind for at in range(len(table.columns))}
    others = [kind for at, kind in kinds.items() if at not in (*left.values(), *right.values())]
    has_texts = "text" in kinds.values() or others.count("word") > 1
    if all(map(looks_like_id, shared)) and not has_texts:
        raise InputError(
            f"{table.name} holds pairs of ids, not texts. Give the tables that they belong to with "
            f"{option('left')} and {option('right')}."
        )
    useful = [name for name in shared if not sides[0].flaw(name)]
    if len(useful) < 2 or options.trained is not None:
        return None
    words = [name for name in useful if kinds[left[name]] in ("text", "word")]
    if words and (is_explicit or not vocabulary.paired_names(table.columns)):
        return sides[0], sides[1]
    table.notes.append(
        f"Only one of {listed(map(quoted, useful))} is read. For records, name each with "
        f"{option('fields')}."
    )
    return None


def _extended(
    table: Table, options: ReadOptions, records: Callable[[int, Row], list[str]], hidden: set[int]
) -> tuple[Table, ReadOptions]:
    def visible(row: Row) -> Row:
        return ["" if at in hidden else cell for at, cell in enumerate(row)] if hidden else row

    rows = ((line, [*visible(row), *records(line, row)]) for line, row in table.rows)
    names = ["the left record", "the right record"]
    wider = replace(table, columns=[*table.columns, *names], rows=rows)
    return wider, replace(options, text_a=names[0], text_b=names[1])
