"""A workbook's second sheet: what is in doubt, worst first, with a column to fill in."""

from collections.abc import Iterable

import numpy as np

from pwim_keras.api.side_by_side import marked
from pwim_keras.data.records import cells_of, shown
from pwim_keras.data.tables import Tables
from pwim_keras.matching.deciding import DOUBTFUL
from pwim_keras.matching.grouping import Clusters
from pwim_keras.matching.linking import Links
from pwim_keras.tables.workbook import DOUBTS
from pwim_keras.tables.writer import Writer

_A_CLUSTER, _MOST = 4, 20_000


def write_doubts(
    writer: Writer, tables: Tables, found: Clusters | Links, numbers: np.ndarray | None = None
) -> None:
    """`numbers` are the clusters', as the first sheet has them."""
    if not writer.has_sheets:
        return
    pairs = _of_links(found) if isinstance(found, Links) else _of_clusters(found, numbers)
    sides, count = (tables.left, tables.right), max(len(tables.fields), 1)
    names = [(own.left, own.right) for own in tables.fields] or [("text", "text")]
    ids = ["source", "id"] if tables.left.origin else ["id"]
    header = ["label", "now", "cluster"]
    header += [marked(*each) for own in names for each in zip(("left", "right"), own, strict=True)]
    header += [f"{side}_{name}" for side in ("left", "right") for name in ids]
    rows = []
    for a, b, is_together, cluster in pairs:
        own = list(zip(sides, (a, b), strict=True))
        cells = [cells_of(sheet.texts[at], count) for sheet, at in own]
        keys = [key for sheet, at in own for key in sheet.keys[at]]
        values = [shown(cell) for both in zip(*cells, strict=True) for cell in both]
        rows.append([None, "together" if is_together else "apart", cluster, *values, *keys])
    writer.add_sheet(DOUBTS, header, rows)


def _of_clusters(found: Clusters, numbers: np.ndarray | None) -> Iterable[tuple]:
    cluster = found.cluster if numbers is None else numbers
    total, seen = np.bincount(found.cluster, found.doubt)[found.cluster], dict[int, set]()
    rows = np.flatnonzero(found.doubtful & (found.about >= 0))
    for row in rows[np.lexsort((-found.doubt[rows], cluster[rows], -total[rows]))][:_MOST].tolist():
        other, own = int(found.about[row]), seen.setdefault(cluster[row], set())
        is_together = cluster[other] == cluster[row]
        # Two clusters are asked about once.
        key = frozenset((row, other) if is_together else (-cluster[row], -cluster[other]))
        is_new = key not in own and key not in seen.get(cluster[other], ())
        if is_new and len(own) < _A_CLUSTER and (not own or found.doubt[row] >= DOUBTFUL):
            own.add(key)
            yield row, other, is_together, int(cluster[row])


def _of_links(found: Links) -> Iterable[tuple]:
    every = [
        (doubt, a, b, is_together)
        for own, is_together in ((found.take(found.doubtful), True), (found.near_misses(), False))
        for doubt, a, b in zip(own.doubt, own.left.tolist(), own.right.tolist(), strict=True)
    ]
    return [(*own[1:], None) for own in sorted(every, reverse=True)[:_MOST]]
