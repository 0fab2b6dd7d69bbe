"""The file of labels. It is read before each change, and replaced whole."""

import json
import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from python_calamine import CalamineWorkbook

from pwim_keras.api.journal import place
from pwim_keras.atomic import replacing
from pwim_keras.data.fingerprints import digest
from pwim_keras.data.id_pairs import IdPairs
from pwim_keras.data.labels import UNSURE
from pwim_keras.data.matches import Listed, label_column
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.sources import open_source
from pwim_keras.data.tables import Tables
from pwim_keras.data.vocabulary import as_yes_no
from pwim_keras.errors import InputError
from pwim_keras.tables.database import is_database
from pwim_keras.tables.spelling import is_missing, plain
from pwim_keras.tables.streams import open_bytes
from pwim_keras.tables.table import Row, Table, cell_text
from pwim_keras.tables.workbook import holds_more_than_values
from pwim_keras.tables.writer import open_writer
from pwim_keras.wording import quoted

Pair = tuple[int, int]
_Line = tuple[Pair, str | None, int, list[Any]]
LABELS = ("yes", "no", UNSURE)
_EMPTY = re.compile(rb"(\xef\xbb\xbf)?\s*(\[\s*\]\s*)?")


@dataclass(frozen=True, eq=False)
class State:
    """All that the user has decided."""

    given: dict[Pair, str]
    listed: Listed
    threshold: float | None

    @cached_property
    def version(self) -> str:
        return digest(b"", [repr((sorted(self.given.items()), self.threshold))])[:16]

    def decides_as(self, other: "State") -> bool:
        mine, its = ({p: own for p, own in s.given.items() if own != UNSURE} for s in (self, other))
        return (mine, self.threshold) == (its, other.threshold)


class Answers:
    """Pairs of rows, each with one of `LABELS`. The file's other rows and columns are kept.

    `read` it under its `lock` before each `write`.
    """

    _lines: list[_Line]

    def __init__(self, path: str | Path, tables: Tables) -> None:
        if is_database(path) or str(path) == "-":
            raise InputError("the page keeps its labels in a file. Give one, such as labels.csv.")
        self.path, self.tables = Path(path), tables
        self.lock = FileLock(self.path.with_name(f".{self.path.name}.lock"))
        if not self.path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no such folder. Check the path.")

    def key(self, pair: Sequence[int]) -> Pair:
        return (min(pair), max(pair)) if self.tables.is_single else (pair[0], pair[1])

    def stamp(self) -> object:
        """It changes when the file does, or the journal beside it."""
        files = (own.stat() for own in (self.path, place(self.path)) if own.exists())
        return [(own.st_ino, own.st_mtime_ns, own.st_size) for own in files]

    def state(self, labels: Mapping[Pair, str | None], threshold: float | None) -> State:
        """If these were written. None takes a label back."""
        every = self._with(labels)
        own = [line for line in every if line[1] in LABELS[:2]]
        pairs = np.array([line[0] for line in own], int).reshape(-1, 2).T
        is_match = np.array([line[1] == "yes" for line in own], bool)
        lines = np.array([line[2] for line in own], int)
        listed = Listed(pairs, is_match, pairs[:, :0], lines, self.path.name, self._table.unit, [])
        return State({pair: label for pair, label, _, _ in every if label}, listed, threshold)

    def write(self, labels: Mapping[Pair, str | None]) -> None:
        if labels or not self.path.exists():
            self._write(self.path, [line[3] for line in self._with(labels)])

    def _with(self, labels: Mapping[Pair, str | None]) -> list[_Line]:
        lines = [(p, labels.get(p, own), n, [*row]) for p, own, n, row in self._lines]
        last, known = max([1, *(line[2] for line in lines)]), {line[0] for line in lines}
        for number, pair in enumerate((p for p in labels if p not in known), last + 1):
            row: list[Any] = [None] * len(self._table.columns)
            keys = self.tables.left.keys[pair[0]] + self.tables.right.keys[pair[1]]
            for at, key in zip(self._key_columns, keys, strict=True):
                row[at] = key
            lines.append((pair, labels[pair], number, row))
        for pair, label, _, row in lines:
            row[self._label] = label if pair in labels else row[self._label]
        # A row that holds nothing of the user's goes with its label.
        is_bare = len(self._table.columns) == len(self._key_columns) + 1
        return [line for line in lines if line[1] or line[0] not in labels or not is_bare]

    def _write(self, path: Path, rows: Sequence[Row]) -> None:
        # Under its own name a file gets the format of its extension, and not the one that it has.
        by_name = not self._table.name or path.suffix.lower() == ".gz"
        with (
            nullcontext(path) if by_name else replacing(path.resolve()) as target,
            open_writer(target, self._table) as writer,
        ):
            writer.write(rows)

    def read(self) -> None:
        path, options = self.path, ReadOptions(offered=())
        if not path.exists() or _EMPTY.fullmatch(_content(path)):
            own = ("source", "id") if self.tables.left.origin else ("id",)
            keys = [f"{side}_{name}" for side in ("left", "right") for name in own]
            self._table = Table("", "delimited", [*keys, "label"], iter(()))
            self._key_columns, self._label, self._lines = [*range(len(keys))], len(keys), []
            return
        with open_source(path, options) as table:
            rows, lines = list(table.rows), list[_Line]()
        ids = IdPairs(table, [row for _, row in rows[:1000]], options, self.tables)
        if (label := label_column(table)) is None:
            raise InputError(f"{path} has no column 'label'. Add one, or give a new file.")
        for line, row in rows:
            if not ids.is_pair(row):
                lines.append(((-1, -1), None, line, list(row)))
                continue
            cell, (a, b) = cell_text(row[label]), ids.rows(line, row)
            word = {True: "yes", False: "no", None: None}[as_yes_no(cell)]
            if word is None and not is_missing(cell) and (word := plain(cell)) != UNSURE:
                raise InputError(
                    f"{path}, {table.unit} {line}: {quoted(cell)} is not yes, no or unsure. "
                    "Correct it."
                )
            lines.append((self.key((a, b)), word, line, list(row)))
        table.paths, table.schema = (), table.schema if rows else None
        if self.tables.left.origin and not ids.source_columns:
            raise InputError(f"{path} needs the columns left_source and right_source. Add them.")
        sides = zip(ids.source_columns or ids.columns, ids.columns, strict=True)
        self._key_columns = [at for own in sides for at in dict.fromkeys(own)]
        self._table, self._label, self._lines = table, label, lines
        self._rehearse()

    def _rehearse(self) -> None:
        """Reading passes over what is not a row, so see whether a copy holds all of the file."""
        path, table = self.path, self._table
        own = [table.schema.types[at] for at in (*self._key_columns, self._label) if table.schema]
        if not all("string" in str(kind) for kind in own):
            raise InputError(f"{path} has ids or labels that are not text. Save it as CSV.")
        with tempfile.TemporaryDirectory() as folder:
            self._write(copy := Path(folder, path.name), [line[3] for line in self._lines])
            if _outline(copy, table.format) != _outline(path, table.format):
                raise InputError(
                    f"{path} holds more than a plain list of rows, such as a title, a comment, "
                    "a formula, another sheet or another layout, and the page could not keep that. "
                    "Save the rows alone as a new file, and give that."
                )


def _content(path: Path) -> bytes:
    with open_bytes(path, str(path)) as file:
        return file.read()


def _outline(path: Path, format: str) -> Any:
    """What a file holds, told without the reader of tables."""
    if format == "xlsx":
        with open_bytes(path, str(path)) as file:
            more = holds_more_than_values(file)
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
        sheets = [book.get_sheet_by_name(own, load_merged_cells=False) for own in book.sheet_names]
        counts = (sum(any(map(str, row)) for row in sheet.to_python()) for sheet in sheets)
        return more, list(filter(None, counts))
    if format == "json":
        with suppress(ValueError):
            return json.loads(_content(path))
    lines = [] if format == "parquet" else _content(path).splitlines()
    return sum(bool(line.strip(b'\0\t ,;|"')) for line in lines)
