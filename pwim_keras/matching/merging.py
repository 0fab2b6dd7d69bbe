"""One row for each cluster: which of its rows gives each field its value."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher, get_close_matches

import numpy as np

from pwim_keras.data.pairs import folded
from pwim_keras.data.records import record_of_cells
from pwim_keras.data.sheets import Sheet
from pwim_keras.data.values import day_lead, moment, says_none
from pwim_keras.errors import InputError
from pwim_keras.tables.spelling import as_number, is_missing
from pwim_keras.wording import option, quoted

_RIVALS, _COMPARED = 8, 60
# What "J." adds to "John", beside the 1 that another "John" adds.
_SHORT_FORM = 0.6


def chosen_rows(
    sheet: Sheet, cluster: np.ndarray, columns: Sequence[int], prefer: str | None = None
) -> list[np.ndarray]:
    """For each column, a row of each cluster, by their numbers. Its id is the main giver's."""
    standing, order = preference(sheet, prefer).tolist(), np.argsort(cluster, kind="stable")
    groups = [own.tolist() for own in np.split(order, np.flatnonzero(np.diff(cluster[order])) + 1)]
    found, given = {}, np.zeros(len(sheet), int)
    place = np.unique(cluster, return_inverse=True)[1]
    for at in sorted(columns, key=lambda at: at == sheet.id_column):
        values = sheet.column(at)
        if at == sheet.id_column:
            rows = [min(own, key=lambda row: (-given[row], values[row])) for own in groups]
        else:
            rows = list(map(_Column(values, standing).chosen, groups))
            given += np.array(values, object) == np.array(values, object)[rows][place]
        found[at] = np.array(rows)
    return [found[at] for at in columns]


class _Column:
    """A word for nothing yields to a value, and an empty cell to either. Nothing else is barred."""

    def __init__(self, values: list[str], standing: list[float]) -> None:
        self._values, self._standing, self._spellings = values, standing, Counter(values)
        self._key = {value: _key(value) for value in self._spellings}
        self._none = {value for value in self._spellings if _says_nothing(value)}
        self._overall = Counter(self._key[value] for value in values)

    def chosen(self, rows: list[int]) -> int:
        if len(rows) == 1:
            return rows[0]
        values, key = self._values, self._key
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


def preference(sheet: Sheet, name: str | None) -> np.ndarray:
    """Each row's number or date in that column. An empty cell is the lowest."""
    if name is None:
        return np.zeros(len(sheet))
    cells = sheet.column(sheet.chooser.find(name, "prefer"))
    lead, heights = day_lead(cells), {}
    for cell in {*cells}:
        try:
            heights[cell] = -np.inf if is_missing(cell) or says_none(cell) else _height(cell, lead)
        except (ValueError, OverflowError) as error:
            raise InputError(
                f"{sheet.table.name}, {sheet.table.unit} {sheet.lines[cells.index(cell)]}: cannot "
                f"tell how high {quoted(cell)} is ({error}). Give {option('prefer')} a column of "
                "numbers, or of dates such as 2024-12-31."
            ) from None
    return np.array([heights[cell] for cell in cells])


def _height(cell: str, day_lead: int) -> float:
    if (number := as_number(cell)) is not None:
        return number
    return moment(cell, day_lead).timestamp()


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
