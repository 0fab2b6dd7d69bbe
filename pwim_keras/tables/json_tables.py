"""JSON Lines, and JSON documents that hold a table."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from pwim_keras.errors import InputError
from pwim_keras.tables.decoding import TextFile
from pwim_keras.tables.header import grid_table
from pwim_keras.tables.hints import Hints
from pwim_keras.tables.limits import MAX_JSON_DOCUMENT_BYTES, check_json_depth, check_width
from pwim_keras.tables.options import FileOptions
from pwim_keras.tables.table import ABSENT, Format, NumberedRow, Table, Tally
from pwim_keras.wording import listed, quoted

_START = re.compile(
    r'\s*(\{\s*("([^"\\]|\\.)*+"\s*:|\})'
    r'|\[\s*(\{|\[|\]\s*$|("([^"\\]|\\.)*+"|-?[\d.]+)\s*,\s*["\d]))'
)
# A comment, or the fence around a table that was pasted from a chat.
_REMARK = re.compile(r"^(?://|#|```)[^\r\n]*", re.MULTILINE)
_Records = Callable[[], Iterator[tuple[int, Any]]]


def looks_like_json(text: TextFile) -> bool:
    return _START.match(_REMARK.sub("", text.start(2**16))) is not None


def read_json(text: TextFile, options: FileOptions, hints: Hints) -> Table:
    if _is_json_lines(text):
        return _table(text, "jsonl", lambda: _lines(text), options, hints)
    if text.file.seek(0, 2) > MAX_JSON_DOCUMENT_BYTES:
        raise InputError(
            f"{text.name} is one JSON document of more than {MAX_JSON_DOCUMENT_BYTES >> 20} MiB, "
            "which is the limit. Write it as JSON Lines, one object a line."
        )
    document = _REMARK.sub("", text.start(MAX_JSON_DOCUMENT_BYTES))
    values = _parse(document, text.name, 1)
    records = _records_in(values[0], text.name) if len(values) == 1 else values
    return _table(text, "json", lambda: enumerate(records, 1), options, hints)


def _is_json_lines(text: TextFile) -> bool:
    """Whether the first line is a whole value, and one row rather than a whole table."""
    first, more, rest = (
        _REMARK.sub("", re.sub("\r\n?", "\n", text.start(2**20))).strip().partition("\n")
    )
    try:
        value = _parse(first, text.name, 1)[0]
    except InputError:
        return False
    cells = value.values() if isinstance(value, dict) else value
    return bool(more and rest) or sum(isinstance(cell, str) for cell in cells) > 1 > sum(
        isinstance(cell, list | dict) for cell in cells
    )


def _lines(text: TextFile) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(text.lines(), 1):
        for value in [] if _REMARK.match(line) else _parse(line, text.name, number):
            yield number, value


def _object(items: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(items)
    if len(value) < len(items):
        raise ValueError("an object has the same key twice")
    return value


_DECODER = json.JSONDecoder(object_pairs_hook=_object)
_GAP = re.compile(r"[\s,]*")


def _parse(source: str, name: str, line: int) -> list[Any]:
    """Every value in `source`, which starts on `line`; `jq` prints objects one after another."""
    check_json_depth(f"{name}, from line {line},", source)
    values, position = [], 0
    try:
        while (gap := _GAP.match(source, position)) and gap.end() < len(source):
            value, position = _DECODER.raw_decode(source, gap.end())
            values.append(value)
    except ValueError as error:
        cause = str(error).partition(":")[0].removesuffix(" at").removesuffix(" starting")
        if isinstance(error, json.JSONDecodeError):
            line += source.rstrip().count("\n", 0, error.pos)
        raise InputError(f"{name}, line {line} is not valid JSON ({cause}). Repair it.") from None
    return values


def _records_in(document: Any, name: str) -> list[Any]:
    """The rows of a list, of an object that wraps one, or of the layouts that pandas writes."""
    if isinstance(document, list):
        return document
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    if document.keys() == {"match", "distinct"} and (rows := _dedupe_rows(document)):
        return rows
    tables = [
        key
        for key, value in document.items()
        if isinstance(value, list) and value and all(isinstance(v, dict | list) for v in value)
    ]
    if len(tables) > 1:
        raise InputError(
            f"{name} holds more than one list of rows: {listed(map(quoted, tables))}. Save each "
            "as a file of its own."
        )
    if tables:
        return list(document[tables[0]])
    values = list(document.values())
    if values and all(isinstance(value, list) for value in values):
        if len(set(map(len, values))) > 1:
            raise InputError(f"The columns of {name} differ in length. Give each one value a row.")
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        if len(values) == 1:
            return _records_in(values[0], name)
        if not all(key.isdecimal() for key in values[0]):
            return values
        return [{key: document[key].get(row) for key in document} for row in values[0]]
    return [document]


def _dedupe_rows(document: dict[str, Any]) -> list[dict[str, Any]] | None:
    """The training file of the dedupe library as a wide table, or None if it is not that."""

    def bare(value: Any) -> Any:  # it wraps tuples and sets
        return value.get("__value__", value) if isinstance(value, dict) else value

    try:
        return [
            {
                f"{side}_{name}": bare(value)
                for side, record in zip(("left", "right"), bare(pair), strict=True)
                for name, value in record.items()
            }
            | {"label": int(key == "match")}
            for key, pairs in document.items()
            for pair in pairs
        ]
    except (TypeError, ValueError, AttributeError):
        return None


def _table(
    text: TextFile, format: Format, records: _Records, options: FileOptions, hints: Hints
) -> Table:
    unit = "line" if format == "jsonl" else "row"
    description = f"{'JSON Lines' if format == 'jsonl' else 'JSON'}, {text.description}"
    keys: dict[str, None] = {}
    width, shape = 0, None
    # A key may first appear on the last line, so the columns need a pass of their own.
    for number, record in records():
        shape = shape or type(record)
        if shape not in (dict, list) or not isinstance(record, shape):
            raise InputError(
                f"{text.name}, {unit} {number} is not a JSON object like the other rows. Write "
                'each as {"column": value, ...}.'
            )
        if isinstance(record, dict) and not record.keys() <= keys.keys():
            keys.update(dict.fromkeys(record))
        if max(len(keys), len(record)) > width:
            width = max(len(keys), len(record))
            check_width(f"{text.name}, {unit} {number}", width)
    if shape is not dict:
        return grid_table(text.name, format, records(), width, options, hints, description)
    notes, blank = [f"Read as {description}."], Tally()

    def rows() -> Iterator[NumberedRow]:
        for number, record in records():
            if record:
                yield number, [record.get(key, ABSENT) for key in keys]
            else:
                blank.add(number)
        notes.extend(blank.notes(unit))

    return Table(text.name, format, list(keys), rows(), unit=unit, notes=notes)
