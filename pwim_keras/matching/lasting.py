"""Cluster numbers that last from one version of a table to the next."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import takewhile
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
ADDED = ("cluster", "cluster_size", "representative", "score")
ADDED_LATER = ("previous_cluster", HIGHEST)
_Key = tuple[str | None, str]  # a row's id and its values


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
    """Rows are known again by their ids; or by their values, where ids are lacking or new."""
    names, own_id = sheet.column_names, sheet.id_column
    has_ids = own_id is not None and names[own_id] != sheet.index_name
    earlier = Sheet(
        source,
        ReadOptions(offered=(), header=True),
        names[own_id] if own_id is not None and has_ids and not sheet.origin else None,
        [names[at] for at in sheet.read],
    )
    numbers = cluster_column(earlier)
    if sheet.origin and not earlier.origin:
        raise InputError(f"{earlier.table.name} has no source and source_id. Give another result.")
    if sheet.fields:
        earlier.read_by(sheet.fields)
    else:
        read = [earlier.chooser.find(names[at], None) for at in sheet.read]
        earlier.texts = earlier.records(read) if len(read) > 1 else earlier.column(read[0])
    rows, is_same = np.full(len(sheet), -1), np.zeros(len(sheet), bool)
    ids = [[key.replace("'", "") for key in s.row_of] if has_ids else [] for s in (earlier, sheet)]
    for name, now in sheet.sources.items():
        then = earlier.sources.get(name, ()) if sheet.origin else range(len(earlier))
        sides = [
            {row: (keys[row] if keys else None, plain(own.texts[row])) for row in places}
            for own, keys, places in zip((earlier, sheet), ids, (then, now), strict=True)
        ]
        for row, before, has_its_values in _known_again(*sides):
            rows[row], is_same[row] = before, has_its_values
    cluster = np.r_[numbers, -1][rows]
    highest = [_numbers(earlier, at).max(initial=0) for at in _named(earlier, HIGHEST)]
    return Previous(
        cluster, np.where(is_same, cluster, -1), max([numbers.max(initial=0), *highest])
    )


def _known_again(then: dict[int, _Key], now: dict[int, _Key]) -> list[tuple[int, int, bool]]:
    """Today's row, the earlier one, and whether its values are the same. It empties both."""

    def paired(part: slice) -> list[tuple[int, int]]:
        rows_of, found = defaultdict(list), []
        for row, key in reversed(then.items()):
            rows_of[key[part]].append(row)
        for row, key in [*now.items()]:
            if rows_of.get(key[part]):
                found.append((row, before := rows_of[key[part]].pop()))
                del now[row], then[before]
        return found

    whole, by_values = paired(slice(2)), paired(slice(1, 2))
    has_ids = len(whole) >= len(by_values) and all(key is not None for key, _ in now.values())
    changed = paired(slice(1)) if has_ids else []
    return [(*own, True) for own in whole + by_values] + [(*own, False) for own in changed]


def cluster_column(sheet: Sheet) -> np.ndarray:
    """The numbers in a result of `dedupe`."""
    if not (named := _named(sheet, "cluster")):
        raise InputError(f"{sheet.table.name} has no column 'cluster'. Give a result of dedupe.")
    return _numbers(sheet, named[-1])


def added_by_dedupe(sheet: Sheet) -> range:
    """The columns from `cluster` on that have the names, in order, which `dedupe` gives its own."""
    cluster = _named(sheet, "cluster")[-1]
    names = (re.sub("^(pwim_)*", "", own.strip().lower()) for own in sheet.table.columns[cluster:])
    later = iter([*ADDED, *ADDED_LATER, "doubtful"])
    return range(cluster, cluster + len(list(takewhile(lambda name: name in later, names))))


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
