"""One row for each cluster: which of its rows gives each field its value."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np
from dateutil import parser

from pwim_keras.data.pairs import folded
from pwim_keras.data.records import record_of_cells
from pwim_keras.data.sheets import Sheet
from pwim_keras.errors import InputError
from pwim_keras.fields.kinds import columns_of, day_lead, says_none
from pwim_keras.tables.spelling import as_number, is_missing
from pwim_keras.wording import option, quoted

_SAMPLE, _RIVALS, _COMPARED = 5000, 8, 60
# What "J." adds to "John", beside the 1 that another "John" adds.
_SHORT_FORM = 0.6


def chosen_rows(
    sheet: Sheet, cluster: np.ndarray, columns: Sequence[int], prefer: str | None = None
) -> list[np.ndarray]:
    """For each column, a row of each cluster, by their numbers; -1 where none has a value."""
    cells = [sheet.column(at) for at in columns]
    sample = sorted({*zip(*(own[:: len(sheet) // _SAMPLE + 1] for own in cells), strict=True)})
    standing = preference(sheet, prefer).tolist()
    order = np.argsort(cluster, kind="stable")
    groups = [own.tolist() for own in np.split(order, np.flatnonzero(np.diff(cluster[order])) + 1)]
    found = []
    for values, column in zip(cells, columns_of(sample), strict=True):
        key_of = {value: _key(value, column.placeholders) for value in {*values}}
        keys, spellings = [key_of[value] for value in values], Counter(values)
        overall, rows = Counter(keys), []
        for group in groups:
            own = [row for row in group if keys[row]]
            if len(own) > 1:
                top = max(standing[row] for row in own)
                own = [row for row in own if standing[row] == top]
                best = _best(Counter(keys[row] for row in own), overall)
                own = [row for row in own if keys[row] == best]
                own.sort(key=lambda row: (-spellings[values[row]], -len(values[row]), values[row]))
            rows.append(own[0] if own else -1)
        found.append(np.array(rows))
    return found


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
    is_iso = re.match(r"\s*\d{4}", cell)
    readings = {parser.parse(cell, dayfirst=first and not is_iso) for first in (True, False)}
    if len(readings) > 1 and not day_lead:
        raise ValueError("the day or the month may come first")
    return parser.parse(cell, dayfirst=day_lead > 0 and not is_iso).timestamp()


def _key(value: str, placeholders: Sequence[str]) -> str:
    text = folded(record_of_cells([value.strip()]))
    if text in placeholders or says_none(text) or not re.search(r"\w", text):
        return ""
    return " ".join(re.findall(r"[\w@]+", text)) if as_number(text) is None else text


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
