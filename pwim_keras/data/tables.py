"""One sheet or two, with the fields or texts by which their rows are compared."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from pwim_keras.data.fields import (
    Side,
    choose_fields,
    looks_like_id,
    unclear_note,
    unknown_fields,
    wanted_names,
)
from pwim_keras.data.lineup import lined_up
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.pairing import is_identifier, is_qualified
from pwim_keras.data.records import Field
from pwim_keras.data.sheets import Sheet
from pwim_keras.data.wide import twins
from pwim_keras.errors import InputError
from pwim_keras.tables.spelling import plain
from pwim_keras.wording import option, quoted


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


def identifiers(sheets: list[Sheet], options: ReadOptions) -> list[str]:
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
            [s.column(own[plain(name)]) for s, own in zip(sheets[:2], places, strict=False)]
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
    notes = [line for sheet in sheets for line in sheet.description]
    if (lined := options.trained) and lined[0].sources and not options.fields and column is None:
        for sheet in sheets:
            sheet.read_by(lined)
            if not any(places for each in lined for _, places in sheet.places(each).values()):
                raise unknown_fields(sheet.table.name, options)
        return Tables(first, second, lined, notes)
    known, paired, unclear = identifiers(sheets, options), list[Field](), list[str]()
    if right is not None and column is None and options.trained is None and not options.fields:
        barring = [*unread, *(first.table.columns[at] for at in taken)]
        found, unclear = lined_up([sheet.usable(known, barring) for sheet in sheets])
        paired = [Field(a, b) for a, b in found if a and b]
        first.widen([*paths, *(each.left for each in paired)])
        second.widen([*paths, *(each.right for each in paired)])
    sides = [
        sheet.side([*taken, *(sheet.chooser.find(name, None) for name in unread)], known)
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
    fields: tuple[Field, ...] = ()
    if with_fields := [side for side, is_text in zip(sides, as_texts, strict=True) if not is_text]:
        fields, chosen = choose_fields(
            with_fields[0], with_fields[-1], options, paired * (len(with_fields) > 1)
        )
        notes += chosen + unclear_note(unclear)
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
