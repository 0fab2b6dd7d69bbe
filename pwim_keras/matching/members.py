"""What a saved index answers with: a row, and if it holds a result, that row's master row."""

import json
import re
import sqlite3
from collections.abc import Sequence
from typing import Any, NamedTuple

from pwim_keras.data.options import ReadOptions
from pwim_keras.data.records import Field
from pwim_keras.data.sheets import Sheet
from pwim_keras.matching.master import of_result
from pwim_keras.tables.table import Table, cell_text

SCHEMA = """
CREATE TABLE members (number INTEGER PRIMARY KEY, cluster);
CREATE INDEX by_cluster ON members (cluster);
"""
# An index holds numbers as they came, and an answer has to be JSON.
_NOT_JSON = {"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}


class Known(NamedTuple):
    """A row of an index. One that holds a result of `dedupe` gives its `cluster` and `master`."""

    id: str
    cluster: Any
    score: float
    row: dict[str, Any]
    master: dict[str, Any] | None = None


def cluster_of(columns: Sequence[str], cells: Sequence[Any]) -> Any:
    named = [at for at, name in enumerate(columns) if re.fullmatch("(pwim_)*cluster", name)]
    cell = cells[named[-1]] if named else None
    return int(text) if re.fullmatch("[0-9]{1,15}", text := cell_text(cell)) else cell


def known(about: dict[str, Any], key: str, stored: str) -> Known:
    columns, cells = about["columns"], json.loads(stored, parse_constant=_NOT_JSON.get)
    return Known(key, cluster_of(columns, cells), 0.0, dict(zip(columns, cells, strict=True)))


def master_row(
    db: sqlite3.Connection, about: dict[str, Any], fields: tuple[Field, ...], cluster: Any
) -> dict[str, Any] | None:
    """Merged from the rows that the index has now, so it keeps nothing of one that was removed."""
    query = "SELECT cells FROM rows JOIN members USING (number) WHERE cluster = ? ORDER BY id"
    is_result = about.get("has_members") and isinstance(cluster, int)
    if not (found := db.execute(query, (cluster,)).fetchall() if is_result else ()):
        return None
    rows = (json.loads(cells, parse_constant=_NOT_JSON.get) for (cells,) in found)
    sheet = Sheet(Table("the index", "memory", about["columns"], enumerate(rows)), ReadOptions())
    if sheet.origin and fields and fields[0].sources:
        sheet.read_by(fields)
    master, clusters = of_result(sheet)
    return {each.name: each.cells[0] for each in master.of(clusters)}
