"""Writing a grouped table, and its merged rows."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

import numpy as np

from pwim_keras.data.records import shown
from pwim_keras.data.sheets import Sheet
from pwim_keras.matching.grouping import Clusters
from pwim_keras.matching.lasting import HIGHEST, Previous
from pwim_keras.matching.merging import chosen_rows
from pwim_keras.tables.writer import Writer, open_writer, output_like, unused_names

ADDED = ("cluster", "cluster_size", "representative", "score")
ADDED_LATER = ("previous_cluster", HIGHEST)
_ROWS_AT_ONCE = 8192


def added_columns(
    found: Clusters, texts: Sequence[str], previous: Previous | None = None
) -> dict[str, Any]:
    cluster = found.cluster if previous is None else previous.renumbered(found.cluster)
    representatives = [shown(texts[row]) for row in found.representative.tolist()]
    added = dict(zip(ADDED, (cluster, found.size, representatives, found.score), strict=True))
    if previous is not None:
        earlier = [None if number < 0 else number for number in previous.cluster.tolist()]
        highest = np.full(len(texts), max(previous.highest, cluster.max(initial=0)))
        added |= dict(zip(ADDED_LATER, (earlier, highest), strict=True))
    return added


def added_by_dedupe(sheet: Sheet, cluster: int) -> range:
    """The columns from `cluster` on that have the names, in order, which `dedupe` gives its own."""
    names = (re.sub("^(pwim_)*", "", own.strip().lower()) for own in sheet.table.columns[cluster:])
    later = iter(ADDED + ADDED_LATER)
    return range(cluster, cluster + len(list(takewhile(lambda name: name in later, names))))


def write_grouped(writer: Writer, sheet: Sheet, added: dict[str, Any]) -> None:
    for start in range(0, len(sheet), _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        writer.write(sheet.rows[some], [column[some] for column in added.values()])


@contextmanager
def merged_writer(out: Any, sheet: Sheet) -> Iterator[Writer]:
    names = sheet.table.columns
    columns = [*unused_names(ADDED[:2], names), *names]
    with open_writer(out, output_like(sheet.table, columns)) as writer:
        yield writer


def write_merged(writer: Writer, sheet: Sheet, cluster: np.ndarray, prefer: str | None) -> None:
    fields = range(len(sheet.table.columns))
    cells = [
        [sheet.rows[row][at] for row in rows.tolist()]
        for at, rows in zip(fields, chosen_rows(sheet, cluster, fields, prefer), strict=True)
    ]
    writer.write(list(zip(*np.unique(cluster, return_counts=True), *cells, strict=True)))
