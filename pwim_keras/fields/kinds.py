"""What kind of value each field holds, and which values only say that there is none.

Both are judged from the values alone. A column's name has no say.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import get_args

import regex

from pwim_keras.data.pairs import folded
from pwim_keras.data.values import SAYS_NONE, day_lead
from pwim_keras.fields.respellings import IP_ADDRESS, MONTHS, bare, of_days
from pwim_keras.runs.columns import Column, Kind

KINDS: tuple[Kind, ...] = get_args(Kind)

_MONTH = rf"({'|'.join(MONTHS)})[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{{4}})"
    rf"|(1[5-9]|20)\d\d(0[1-9]|1[0-2])[0-3]\d|\d\d?(st|nd|rd|th)?[-/ .]*{_MONTH}[-/ ,]*\d{{2,4}}"
    rf"|{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}})(,?[ t]\d\d?(:\d\d.*| ?[ap]m))?"
)
_PHONE = re.compile(r"\+?\(?(\d[-./() ]{0,2}){6,14}\d( ?(x|ext\.?) ?\d+)?")
# An ISBN, and an IP address.
_NO_PHONE = re.compile(rf"97[89]([- ]?\d){{10}}|\d-\d+-\d+-\d|{IP_ADDRESS}")
_AMOUNT = re.compile(r"(\w{3} |[^\w\s] ?){0,2}\d[\d,.' ]*( ?[^\w\s]| \w{3}|[km])?")
_DECIMAL = re.compile(r"[-+]?\d+[.,]\d+( ?°? ?[nsew])?")
# Two decimals in one cell are not one number with a space for its thousands.
_POINT = re.compile(r"\(?[-+]?\d+\.\d+[,; ] *[-+]?\d+\.\d+\)?")
_LATIN, _NOT_LATIN = regex.compile(r"\p{Latin}"), regex.compile(r"[^\PL\p{Latin}]")
_LEAST_REPEATS, _TRIED_PIECES = 3, 20


def columns_of(rows: Sequence[Sequence[str]]) -> tuple[Column, ...]:
    """From a sample of distinct rows, each with a value for every field."""
    cells = [[folded(cell[:200]) for cell in row] for row in rows]
    found, everywhere = [], _in_several_fields(cells)
    for place, column in enumerate(zip(*cells, strict=True)):
        counts = Counter(filter(None, column))
        empty = {value for value in everywhere if value in counts}
        empty |= _words_for_nothing(counts) | shared_by_strangers(place, cells)
        values = [value for value in column if value and value not in empty]
        found.append(Column(kind_of(values), day_lead(values) >= 0, tuple(sorted(empty))))
    return tuple(found)


def kind_of(values: list[str]) -> Kind:
    distinct = list(dict.fromkeys(values))

    def share(test: Callable[[str], object]) -> float:
        return sum(bool(test(value)) for value in distinct[:400]) / max(len(distinct[:400]), 1)

    if share(_is_date) > 0.6:
        return "date"
    if share(lambda value: "@" in value[1:] and " " not in value) > 0.6:
        return "e-mail"
    if share(_DECIMAL.fullmatch) > 0.5 and share(re.compile(r"[-+]?1?\d?\d[.,]\d{3,}").match) > 0.4:
        return "coordinate"
    if share(_POINT.fullmatch) > 0.5:
        return "name"  # whose words are compared one by one, also as numbers
    if share(_NO_PHONE.fullmatch) > 0.5:
        return "code"
    is_dialled = share(re.compile(r"\+|.*\d[-/) ]+\d").match) > 0.05
    is_dialled |= share(re.compile(r"0|.*\d\.\d+\.\d").match) > 0.5
    if share(_PHONE.fullmatch) > 0.7 and is_dialled:
        return "phone"
    if share(re.compile(r"\d+(\.0)?").fullmatch) > 0.9:
        lengths = Counter(len(value.removesuffix(".0")) for value in distinct)
        usual, count = lengths.most_common(1)[0]
        return "code" if usual > 6 or (usual > 3 and count > 0.7 * len(distinct)) else "amount"
    if share(_AMOUNT.fullmatch) > 0.8 and share(re.compile(r".*[.,]\d").match) > 0.2:
        return "amount"
    if share(re.compile(r"(?=.*\d)(\S+|\S{2,4} \S{3})").fullmatch) > 0.7:
        return "code"
    if len(distinct) <= min(50, len(values) / 10):
        return "category"
    return "name" if share(lambda value: len(value) < 45) > 0.7 else "free text"


def mixes_scripts(values: Sequence[str]) -> bool:
    """Whether many of these are written in Latin letters alone, and many with none."""
    kinds = Counter(
        (bool(_LATIN.search(value)), bool(_NOT_LATIN.search(value))) for value in values if value
    )
    return min(kinds[True, False], kinds[False, True]) > 0.05 * kinds.total()


def _is_date(value: str) -> bool:
    if len(value) > 40 or not re.search(r"\d.*\d\d", value):
        return False
    value = bare(value)
    for pattern, replacement in _of_days() if re.search(r"[^\W\d]", value) else ():
        value = pattern.sub(replacement, value)
    return bool(_DATE.fullmatch(value))


@cache
def _of_days() -> list[tuple[regex.Pattern, str]]:
    return [(regex.compile(pattern), replacement) for pattern, replacement in of_days()]


def _in_several_fields(cells: list[list[str]]) -> set[str]:
    """Values that stand in three fields of one row, time and again, as no name or town does."""
    repeated = Counter(
        value
        for row in cells
        for value, count in Counter(row).items()
        if count > 2 and value and not value.isdigit()
    )
    least = max(_LEAST_REPEATS, len(cells) / 100)
    return {value for value, count in repeated.items() if count >= least}


def _words_for_nothing(counts: Counter[str]) -> set[str]:
    common = counts.most_common(8)
    return {
        value
        for value, count in counts.items()
        if count >= _LEAST_REPEATS
        and SAYS_NONE.fullmatch(value)
        and (value[0] != "0" or (len(counts) > 30 and count > 2 * common[7][1]))
    }


def shared_by_strangers(place: int, cells: list[list[str]]) -> set[str]:
    """In a field of rare values, any that many unrelated rows hold."""
    counts = Counter(row[place] for row in cells if row[place])
    common, found = counts.most_common(8), set()
    rest = counts.total() - sum(count for _, count in common[:3])
    is_varied = len(common) > 7 and rest > counts.total() / 2 and len(counts) > rest / 3
    for value, count in common[:3] if is_varied and len(cells[0]) > 1 else ():
        if count >= max(6, 8 * common[7][1], len(cells) / 200):
            own = [row for row in cells if row[place] == value]
            if not any(_alike(own, cells, at) for at in range(len(cells[0])) if at != place):
                found.add(value)
    return found


def _alike(some: list[list[str]], every: list[list[str]], place: int) -> bool:
    """Whether most of `some` rows share a value, or a part of one, that most others lack here."""
    pieces = Counter(piece for row in some for piece in _pieces(row[place]))
    return any(
        count > len(some) / 2
        and sum(piece in f"^{row[place]}$" for row in every) - count < (len(every) - len(some)) / 10
        for piece, count in pieces.most_common(_TRIED_PIECES)
    )


def _pieces(value: str) -> list[str]:
    marked = f"^{value}$" * bool(value)
    return sorted({marked[at : at + 5] for at in range(max(len(marked) - 4, bool(value)))})
