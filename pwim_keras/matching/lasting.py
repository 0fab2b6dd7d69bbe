"""Cluster numbers that last from one version of a table to the next."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from pwim_keras.blocking.pool import plain
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.sheets import Sheet
from pwim_keras.errors import InputError
from pwim_keras.tables.spelling import as_number
from pwim_keras.wording import counted, listed, quoted

# The entity with the highest number may leave, and its number must not be given out again.
HIGHEST = "highest_cluster"


@dataclass(frozen=True, eq=False)
class Previous:
    """For each row of today's table, its earlier `cluster`, or -1.

    Attributes:
        unchanged: The same, but -1 also for a row whose values have changed.
        highest: The highest number that was ever given.
    """

    cluster: np.ndarray
    unchanged: np.ndarray
    highest: int

    def renumbered(self, cluster: np.ndarray) -> np.ndarray:
        """Each earlier number goes to the cluster that has most of its rows."""
        known = self.cluster >= 0
        pairs, places = np.unique([cluster[known], self.cluster[known]], False, True, axis=1)
        shared = np.bincount(places, 1 + (self.unchanged[known] >= 0) / 2)
        numbers, taken = np.full(cluster.max(initial=0) + 1, -1), set()
        for new, old in pairs[:, np.lexsort((pairs[1], -shared))].T.tolist():
            if numbers[new] < 0 and old not in taken:
                numbers[new] = old
                taken.add(old)
        fresh = np.flatnonzero(numbers[1:] < 0) + 1
        numbers[fresh] = self.highest + 1 + np.arange(len(fresh))
        return numbers[cluster]

    def changes(self, numbers: np.ndarray) -> list[str]:
        """What became of the earlier clusters, given each row's number from `renumbered`."""
        known, into, out_of = self.cluster >= 0, defaultdict(list), defaultdict(list)
        for new, old in np.unique([numbers[known], self.cluster[known]], axis=1).T.tolist():
            into[new].append(str(old))
            out_of[old].append(str(new))
        merges = [f"{' + '.join(old)} into {new}" for new, old in into.items() if len(old) > 1]
        splits = [f"{old} into {' + '.join(new)}" for old, new in out_of.items() if len(new) > 1]
        added = len(np.unique(numbers)) - len(into)
        return [
            f"{counted(int(np.sum(self.unchanged < 0)), 'row')} new or changed: "
            f"{counted(added, 'new cluster')}, {counted(len(merges), 'merge')} and "
            f"{counted(len(splits), 'split')}.",
            *[f"Merged {listed(merges, 5)}."] * bool(merges),
            *[f"Split {listed(splits, 5)}."] * bool(splits),
        ]


def read_previous(source: Any, sheet: Sheet) -> Previous:
    """Rows are known again by their ids, or where a table has none, by their values."""
    names, own_id = sheet.column_names, sheet.id_column
    has_ids = own_id is not None and names[own_id] != sheet.index_name
    earlier = Sheet(
        source,
        ReadOptions(offered=(), header=True),
        names[own_id] if own_id is not None and has_ids else None,
        [names[at] for at in sheet.read],
    )
    _, numbers = cluster_column(earlier)
    read = [earlier.chooser.find(names[at], None) for at in sheet.read]
    then = list(map(plain, earlier.records(read) if len(read) > 1 else earlier.column(read[0])))
    now = list(map(plain, sheet.texts))
    if has_ids:
        keys = [[key.removeprefix("'") for key in each.row_of] for each in (earlier, sheet)]
    else:
        keys = [then, now]
    rows_of = defaultdict(list)
    for row in reversed(range(len(earlier))):
        rows_of[keys[0][row]].append(row)
    rows = [rows_of[key].pop() if rows_of.get(key) else -1 for key in keys[1]]
    cluster = np.r_[numbers, -1][rows]
    is_same = [row >= 0 and then[row] == text for row, text in zip(rows, now, strict=True)]
    highest = [_numbers(earlier, at).max(initial=0) for at in _named(earlier, HIGHEST)]
    return Previous(
        cluster, np.where(is_same, cluster, -1), max([numbers.max(initial=0), *highest])
    )


def cluster_column(sheet: Sheet) -> tuple[int, np.ndarray]:
    """Where a result of `dedupe` has its numbers, and those."""
    if not (named := _named(sheet, "cluster")):
        raise InputError(f"{sheet.table.name} has no column 'cluster'. Give a result of dedupe.")
    return named[-1], _numbers(sheet, named[-1])


def _named(sheet: Sheet, name: str) -> list[int]:
    columns = enumerate(sheet.table.columns)
    return [at for at, own in columns if re.fullmatch(f"(pwim_)*{name}", own.strip().lower())]


def _numbers(sheet: Sheet, column: int) -> np.ndarray:
    cells = sheet.column(column)
    numbers = np.array([int(c) if c.isdecimal() else as_number(c) for c in cells], float)
    for row in np.flatnonzero(~((numbers >= 0) & (numbers < 2**53) & (numbers % 1 == 0)))[:1]:
        raise InputError(
            f"{sheet.table.name}, {sheet.table.unit} {sheet.lines[row]}: {quoted(cells[row])} is "
            "no cluster's number. Give a result of dedupe, with that column as it was."
        )
    return numbers.astype(np.int64)
