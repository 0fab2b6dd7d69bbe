"""Texts, records and pairs as a Python caller gives them."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from pwim_keras.data.fields import unknown_fields
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.reader import read_labelled
from pwim_keras.data.records import Field, record_of_cells
from pwim_keras.data.sheets import Sheet
from pwim_keras.data.task import Task
from pwim_keras.errors import InputError
from pwim_keras.tables.composites import with_composites
from pwim_keras.tables.memory import is_frame, read_memory
from pwim_keras.tables.nested import field_text, with_paths
from pwim_keras.tables.spelling import plain
from pwim_keras.wording import listed, quoted, spelling_options


def as_pairs(
    source: Any, like: Task | None = None, fields: tuple[Field, ...] | None = None
) -> Pairs:
    """For a call that takes no reading options of its own."""
    with spelling_options(
        lambda name, value: f"read_pairs(..., {name}={'' if value is None else repr(value)})"
    ):
        return read_labelled(source, ReadOptions(trained=fields), like)


def paired_texts(
    texts_a: Any, texts_b: Any, fields: tuple[Field, ...] = ()
) -> tuple[list[str], list[str]]:
    """Two arguments of a scoring call, as lists of strings of one length."""
    a, b = as_texts(texts_a, "texts_a", fields), as_texts(texts_b, "texts_b", fields, "right")
    if len(a) != len(b):
        raise InputError(
            f"texts_a has {len(a):,} texts and texts_b has {len(b):,}. "
            "Give one of each for every pair."
        )
    return a, b


def is_table(source: Any) -> bool:
    """Whether it has named columns, so that iterating over it would not give its texts."""
    if isinstance(source, list | tuple):
        return bool(source) and isinstance(source[0], Mapping)
    return isinstance(source, Mapping) or is_frame(source)


def as_texts(
    texts: Any, name: str, fields: tuple[Field, ...] = (), side: str = "left"
) -> list[str]:
    """Strings as they are; or a text a row of a data frame, columns or a list of dicts."""
    if isinstance(texts, str | bytes):
        raise InputError(f"{name} is one string. Give a list of texts, even for one.")
    if not isinstance(texts, Iterable) and not is_table(texts):
        raise InputError(f"{name} is a {type(texts).__name__}. Give a list of texts.")
    if is_table(texts) or is_table(texts := list(texts)):
        return _rows(texts, name, fields, side)
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(
                f'{name}[{position}] is {text!r:.40}, not a string. Give "" for a missing text.'
            )
    return texts


def _rows(source: Any, name: str, fields: tuple[Field, ...], side: str) -> list[str]:
    if fields and fields[0].sources:
        return _in_any_columns(source, name, fields)
    names = [(getattr(each, side), each.left, each.right) for each in fields]
    given = read_memory(source)
    table = with_composites(with_paths(given, chain(*names)), chain(*names))
    rows = [row for _, row in table.rows]
    places = {plain(each): at for at, each in enumerate(table.columns)}
    found = [next((places[key] for key in map(plain, own) if key in places), None) for own in names]
    if len(places) == 1 and all(at is None for at in found):
        return [field_text(row[0]) for row in rows]
    columns = listed(map(quoted, table.columns))
    if not fields:
        raise InputError(
            f"{name} has the columns {columns}, but this model reads one text a row. Give that "
            "column."
        )
    # A dict may leave out an empty value, but not have a misspelt key in its place.
    lacking = [own[0] for own, at in zip(names, found, strict=True) if at is None]
    known = {plain(part) for name in chain(*names) for part in (name, name.partition(".")[0])}
    if lacking and not (isinstance(source, list | tuple) and {*map(plain, given.columns)} <= known):
        raise InputError(
            f"{name} has no field {quoted(lacking[0])}, only {columns}. Rename it, or give it as "
            "empty."
        )
    return [
        record_of_cells("" if at is None else field_text(row[at]) for at in found) for row in rows
    ]


def _in_any_columns(source: Any, name: str, fields: tuple[Field, ...]) -> list[str]:
    """For a run on several tables. Each dict of a list may be of another."""
    if isinstance(source, list | tuple) and len({tuple(row) for row in source}) > 1:
        return [text for row in source for text in _in_any_columns([row], name, fields)]
    (sheet := Sheet(read_memory(source), ReadOptions(offered=()))).read_by(fields)
    if not any(places for each in fields for _, places in sheet.places(each).values()):
        raise unknown_fields(name, ReadOptions(trained=fields))
    return sheet.texts
