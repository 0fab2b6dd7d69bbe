"""Which of a cluster's rows gives each column of its merged row a value."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from difflib import SequenceMatcher, get_close_matches
from itertools import pairwise

import numpy as np
from scipy.sparse import csgraph

from pwim_keras.data.pairs import folded
from pwim_keras.data.records import record_of_cells
from pwim_keras.data.values import says_none
from pwim_keras.tables.spelling import as_number

_RIVALS, _COMPARED, _PAIRS = 8, 60, 2000
# What "J." adds to "John", beside the 1 that another "John" adds.
_SHORT_FORM = 0.6


def chosen_rows(
    columns: Sequence[Sequence[str]],
    groups: list[list[int]],
    standing: np.ndarray,
    id_place: int | None,
    ranking: Collection[int] = (),
) -> list[np.ndarray]:
    """For each column, a row of each group. Its id is the main giver's.

    The columns of `ranking` gave the `standing`, and change with every other.
    """
    own = {
        at: _Column(cells, standing.tolist()) for at, cells in enumerate(columns) if at != id_place
    }
    found = {at: np.array([*map(column.chosen, groups)]) for at, column in own.items()}
    several = [(place, rows) for place, rows in enumerate(groups) if len(rows) > 1]
    others = {at: column for at, column in own.items() if at not in ranking}
    for places in _belonging_together(others, [rows for _, rows in several]):
        for place, rows in several:
            best = _one_giver([(own[at], found[at][place]) for at in places], rows, standing)
            for at in places:
                found[at][place] = best if own[at].has(best) else found[at][place]
    if id_place is not None:

        def given(place: int, row: int) -> int:
            return sum(columns[at][row] == columns[at][found[at][place]] for at in own)

        ids = columns[id_place]
        found[id_place] = np.array([rows[0] for rows in groups])
        for place, rows in several:
            found[id_place][place] = min(rows, key=lambda row: (-given(place, row), ids[row]))
    return [found[at] for at in range(len(columns))]


def _belonging_together(columns: dict[int, "_Column"], groups: list[list[int]]) -> list[list[int]]:
    """Sets of columns that change at once, as a street and its town do when someone moves."""
    pairs = [pair for rows in groups for pair in pairwise(sorted(rows, key=_by_values(columns)))]
    pairs = pairs[:: len(pairs) // _PAIRS + 1]
    if not pairs or not columns:
        return []
    changes = np.array([[own.change(*pair) for own in columns.values()] for pair in pairs])
    differs, stays = (changes > 0) * 1.0, (changes < 0) * 1.0
    both = differs.T @ differs
    # How often the one column changes if the other does, and if the other does not.
    if_so = both / (both + differs.T @ stays).clip(1)
    if_not = stays.T @ differs / (stays.T @ (differs + stays)).clip(1)
    is_tied = (if_so > 0.6) & (if_so - if_not > 0.4) & ((both > 2) | (len(pairs) < 20))
    numbers = csgraph.connected_components(is_tied, directed=False)[1]
    found = (np.array([*columns])[numbers == number].tolist() for number in np.unique(numbers))
    return [own for own in found if len(own) > 1]


def _by_values(columns: dict[int, "_Column"]) -> Callable[[int], list[str]]:
    return lambda row: [own.values[row] for own in columns.values()]


def _one_giver(chosen: list[tuple["_Column", int]], rows: list[int], standing: np.ndarray) -> int:
    """Of the rows that fill most of these columns, the one nearest to each one's own choice."""
    tallies = [Counter(own.values[row] for row in rows if own.has(row)) for own, _ in chosen]

    def merit(row: int) -> tuple:
        filled = sum(own.has(row) for own, _ in chosen)
        agreeing = sum(own.values[row] == own.values[best] for own, best in chosen)
        votes = sum(tally[own.values[row]] for (own, _), tally in zip(chosen, tallies, strict=True))
        is_enough = filled > len(chosen) / 2
        return (
            is_enough,
            standing[row],
            filled,
            votes,
            agreeing,
            [own.values[row] for own, _ in chosen],
        )

    return max(rows, key=merit)


class _Column:
    """A word for nothing yields to a value, and an empty cell to either. Nothing else is barred."""

    def __init__(self, values: Sequence[str], standing: list[float]) -> None:
        self.values, self._standing, self._spellings = values, standing, Counter(values)
        self._key = {value: _key(value) for value in self._spellings}
        self._none = {value for value in self._spellings if _says_nothing(value)}
        self._overall = Counter(self._key[value] for value in values)

    def has(self, row: int) -> bool:
        return self.values[row] not in self._none

    def change(self, a: int, b: int) -> int:
        """1 if two rows have other values, -1 if the same but for a slip, 0 if one has none."""
        one, other = (self._key[self.values[row]][:_COMPARED] for row in (a, b))
        is_same = one == other or _shortens(one, other) or _shortens(other, one)
        is_same = is_same or SequenceMatcher(None, one, other).ratio() > 0.75
        return (-1 if is_same else 1) * (self.has(a) and self.has(b))

    def chosen(self, rows: list[int]) -> int:
        if len(rows) == 1:
            return rows[0]
        values, key = self.values, self._key
        real = [key[values[row]] for row in rows if values[row] not in self._none]
        # Beside "Blnak", "Blank" is a name.
        rows = [
            row
            for row in rows
            if values[row] not in self._none or get_close_matches(key[values[row]], real, 1, 0.8)
        ] or ([row for row in rows if values[row].strip()] or rows)
        top = max(self._standing[row] for row in rows)
        own = Counter(values[row] for row in rows if self._standing[row] == top)
        best = _best(Counter(key[value] for value in own.elements()), self._overall)
        value = min(
            (value for value in own if key[value] == best),
            key=lambda value: (-own[value], -self._spellings[value], -len(value), value),
        )
        return next(row for row in rows if values[row] == value)


def _says_nothing(value: str) -> bool:
    return says_none(value) or not re.search(r"[^\s?.*_-]", record_of_cells([value.strip()]))


def _key(value: str) -> str:
    """Equal for values that vote together."""
    text = folded(value)
    return text if as_number(text) is not None else " ".join(re.findall(r"[\w@]+", text)) or text


def _best(votes: Counter[str], overall: Counter[str]) -> str:
    """The most votes; then the nearest to the others; then the commoner, which is seldom a typo."""
    if len(votes) == 1:
        return next(iter(votes))
    rivals = sorted(votes, key=lambda key: (-votes[key], key))[:_RIVALS]
    support = {
        key: votes[key]
        + _SHORT_FORM * sum(votes[other] for other in rivals if _shortens(other, key))
        for key in rivals
    }
    tied = [key for key in rivals if support[key] == max(support.values())]

    def nearness(key: str) -> float:
        pairs = (sorted([key[:_COMPARED], other[:_COMPARED]]) for other in rivals)
        return round(sum(SequenceMatcher(None, a, b).ratio() for a, b in pairs), 6)

    is_close = len(tied) > 1 and len(rivals) > 2
    return max(tied, key=lambda key: (is_close and nearness(key), overall[key], len(key), key))


def _shortens(short: str, long: str) -> bool:
    """Whether each word of `short` begins a word of `long`, and more than a slip is missing."""
    words = long.split()
    return len(short) + 1 < len(long) and all(
        any(word == own or (word.startswith(own) and own.isalpha()) for word in words)
        for own in short.split()
    )
