"""Rows and columns, whatever format they came from."""

import datetime
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pwim_keras.tables.limits import MAX_CELL_CHARACTERS, cell_too_long
from pwim_keras.wording import quoted

Format = Literal["delimited", "jsonl", "json", "xlsx", "parquet", "folder", "memory", "lines"]
Row = Sequence[Any]
NumberedRow = tuple[int, Row]

# Stands for a key that a JSON object lacks, so that it is not written back as null.
ABSENT: Any = type("Absent", (), {"__repr__": lambda self: "ABSENT"})()
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass
class Table:
    """An open source.

    Attributes:
        name: The source, for messages.
        rows: Each row with its line or row number, as wide as `columns`. It can be read once.
        named: Whether the source names its columns; if not they are "column 1", "column 2"...
        unit: What the rows' numbers count.
        notes: What was chosen so far. Reading the rows to their end can add to it.
        marked: The file is not plain UTF-8, so the program that saved it may need a byte-order
            mark to read UTF-8 back.
        size: About how many rows there are, if that is known before reading them.
        header: The names as typed, where `columns` had to fill in or tell apart some of them.
        schema: A Parquet file's Arrow schema.
        paths: The files that are being read.
    """

    name: str
    format: Format
    columns: list[str]
    rows: Iterator[NumberedRow]
    named: bool = True
    unit: str = "line"
    notes: list[str] = field(default_factory=list)
    separator: str = ","
    marked: bool = False
    size: int = 0
    header: list[str] | None = None
    schema: Any = None
    paths: tuple[Path, ...] = ()

    def title(self, column: int) -> str:
        """A column, for messages."""
        name = self.columns[column]
        return name if name == f"column {column + 1}" else quoted(name)

    def texts(self, rows: Sequence[NumberedRow], column: int) -> list[str]:
        """A column of these rows, as strings that a model can take."""
        texts = [cell_text(row[column]) for _, row in rows]
        for position, text in enumerate(texts):
            if len(text) > MAX_CELL_CHARACTERS:
                raise cell_too_long(f"{self.name}, {self.unit} {rows[position][0]}")
            # JSON can hold half an emoji, which has no UTF-8 form.
            if not text.isascii():
                texts[position] = _SURROGATE.sub("\ufffd", text)
        return texts


def column_names(header: Sequence[str], width: int) -> list[str]:
    """`width` different names, from a header that may have gaps and repeats."""
    names: dict[str, None] = {}
    for position in range(width):
        name = header[position].strip() if position < len(header) else ""
        name = name or f"column {position + 1}"
        while name in names:
            name = f"{name} (column {position + 1})"
        names[name] = None
    return list(names)


def cell_text(cell: Any) -> str:
    """A cell of any type, as a spreadsheet would show it."""
    if isinstance(cell, str):
        return cell
    if cell is None or cell is ABSENT:
        return ""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float):
        return "" if cell != cell else repr(float(cell)).removesuffix(".0")
    if isinstance(cell, bytes):
        return cell.decode("utf-8", "backslashreplace")
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=cell_text)
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    return str(cell)
