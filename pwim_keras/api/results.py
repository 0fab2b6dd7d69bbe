"""A job's result as a table: the user's own rows, and what the job adds to them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from pwim_keras.api.doubts import write_doubts
from pwim_keras.api.side_by_side import SideBySide
from pwim_keras.data.records import shown
from pwim_keras.data.tables import Tables
from pwim_keras.matching.grouping import Clusters
from pwim_keras.matching.lasting import ADDED, ADDED_LATER, Previous
from pwim_keras.matching.linking import Links
from pwim_keras.matching.master import Master
from pwim_keras.tables.writer import Writer, open_writer, output_like

_ROWS_AT_ONCE = 8192


def added_names(has_previous: bool = False) -> tuple[str, ...]:
    return (*ADDED, *ADDED_LATER * has_previous, "doubtful")


def added_columns(
    found: Clusters, texts: Sequence[str], previous: Previous | None = None
) -> dict[str, Any]:
    cluster = found.cluster if previous is None else previous.renumbered(found.cluster)
    representatives = [shown(texts[row]) for row in found.representative.tolist()]
    added: list[Any] = [cluster, found.size, representatives, found.score]
    if previous is not None:
        added.append([None if number < 0 else number for number in previous.cluster.tolist()])
        added.append(np.full(len(texts), max(previous.highest, cluster.max(initial=0))))
    return dict(zip(added_names(bool(previous)), [*added, found.doubtful * 1], strict=True))


def write_grouped(writer: Writer, tables: Tables, found: Clusters, added: dict[str, Any]) -> None:
    for start in range(0, len(tables.left), _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        writer.write(tables.left.rows[some], [column[some] for column in added.values()])
    write_doubts(writer, tables, found, added["cluster"])


@contextmanager
def merged_writer(out: Any, tables: Tables, master: Master) -> Iterator[Writer]:
    with open_writer(out, output_like(tables.left.table, master.names), ["doubtful"]) as writer:
        yield writer


def write_merged(
    writer: Writer, tables: Tables, master: Master, found: Clusters, cluster: np.ndarray
) -> None:
    rows = list(zip(*(each.cells for each in master.of(cluster)), strict=True))
    writer.write(rows, [found.doubtful[np.unique(cluster, return_index=True)[1]] * 1])
    write_doubts(writer, tables, found, cluster)


def write_links(
    writer: Writer, sheet: SideBySide, links: Links, unmatched: str | None = None
) -> list[np.ndarray]:
    """With the `unmatched` rows of "left", "right" or "both". Returns each table's such rows."""
    own = (links.left, links.right, links.doubtful * 1)
    pairs: list[Any] = [*zip(*(each.tolist() for each in own), links.score, strict=True)]
    near, alone = links.near_misses(), []
    for side, name in enumerate(("left", "right")):
        alone.append(np.setdiff1d(np.arange(sheet.sizes[side]), own[side]))
        if unmatched in (name, "both"):
            doubtful = np.isin(alone[side], (near.left, near.right)[side]) * 1
            rows = zip(alone[side].tolist(), doubtful.tolist(), strict=True)
            pairs += [(*(row, -1)[:: 1 - 2 * side], doubt, None) for row, doubt in rows]
            pairs = pairs if side else sorted(pairs, key=lambda pair: pair[0])
    sheet.write(writer, pairs)
    return alone
