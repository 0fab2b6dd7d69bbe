"""One spelling for the values of a column that a rule names.

A rule overrides every score, so unlike `canonical.py` this guesses nothing that could make two
different values equal: signs, units and area codes all stay.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

from pwim_keras.data.pairs import folded
from pwim_keras.data.records import BETWEEN_FIELDS, record_of_cells
from pwim_keras.data.values import day_lead, moment, says_none
from pwim_keras.fields.kinds import kind_of, shared_by_strangers
from pwim_keras.fields.respellings import IP_ADDRESS

_SAMPLE = 5000
_NUMBER = re.compile(r"-?(\d{1,3}(,\d{3})+(?=\.)|\d+)(\.\d+)?")
# What people type into a field that insists on a number or an address.
_MADE_UP = re.compile(r"(.)\1{7,}|0?1234567890?|(no-?e?mail|no-?reply|none|unknown|n/?a)@.*")
# A country's code, and the number that is written without it at home.
_LETTERS_FIRST, _LEAST_DIGITS = re.compile(r"[a-z]{2}(\d{8,})"), 8


def spelt_one_way(cells: Sequence[str], records: Sequence[str] | None = None) -> dict[str, str]:
    """Each distinct cell's spelling, which is empty for a placeholder.

    With the cells' `records`, so is a value that many unrelated rows hold.
    """
    texts = {cell: _plain(cell) for cell in {*cells}}
    values = sorted({text for text in texts.values() if text and not says_none(text)})
    sample = values[:: len(values) // _SAMPLE + 1]
    kind, lead = kind_of(sample), day_lead(values)
    # Codes that are typed in groups look like several words.
    is_coded = sum(len(_digits(own)) > max(len(own) / 2, 5) for own in sample) > 0.7 * len(sample)
    kind = "code" if is_coded and kind in ("name", "category", "free text") else kind
    spelling = {value: _spelt(value, kind, lead) for value in values}
    if kind in ("code", "phone", "e-mail", "date"):
        none = {value for value in values if _is_made_up(value, spelling[value], kind)}
        if sum(len(_digits(value)) > 4 for value in sample) > 0.7 * len(sample):
            none |= {value for value in values if kind != "e-mail" and not _digits(value)}
        if records is not None:
            rows = sorted(
                [texts[cell], *folded(record.replace(BETWEEN_FIELDS, "\0")).split("\0")]
                for cell, record in zip(cells, records, strict=True)
            )
            none |= _of_strangers(rows[:: len(rows) // _SAMPLE + 1])
        spelling = {value: own for value, own in spelling.items() if value not in none}
    whole = _with_countries(spelling, kind)
    return {cell: whole.get(own := spelling.get(text, ""), own) for cell, text in texts.items()}


def _plain(cell: str) -> str:
    text = folded(unicodedata.normalize("NFKC", record_of_cells([cell.strip()])))
    return text if re.search(r"[^\s?.*_-]", text) else ""


def _spelt(value: str, kind: str, lead: int) -> str:
    if re.fullmatch(IP_ADDRESS, value):
        return value
    if kind == "date":
        with suppress(ValueError, OverflowError):
            return moment(value, lead).isoformat()
    if kind == "phone":
        return re.sub(r"\(0\)|\.0$|[\s()./+-]", "", value).lstrip("0") or "0"
    if kind == "code" and not re.fullmatch(r"-.*|\d+\.\d*[1-9]\d*", value):
        # A spreadsheet drops leading zeros, and a data frame adds ".0". In 1-23, a mark counts.
        marks = r"[\s./_-]" if len(_digits(value)) >= 6 else r"\s|(?<=\D)-(?=\d)"
        return re.sub(marks, "", re.sub(r"^(\d+)\.0$", r"\1", value)).lstrip("0") or "0"
    if _NUMBER.fullmatch(value):
        return str(Decimal(value.replace(",", "")).as_integer_ratio())
    return value if kind == "e-mail" else " ".join(re.sub(r"['’]|[.,](?!\d)", "", value).split())


def _is_made_up(value: str, spelt: str, kind: str) -> bool:
    if kind == "e-mail":
        return "@" not in value or bool(_MADE_UP.fullmatch(value))
    is_filler = _MADE_UP.fullmatch(digits := _digits(value)) and len(spelt) <= len(digits) + 2
    return bool(is_filler) or spelt in ("0", "pending")


def _digits(value: str) -> str:
    return re.sub(r"\D", "", value)


def _of_strangers(rows: list[list[str]]) -> set[str]:
    """Of rows that have the value first. It is often one of their fields as well."""
    width = max(map(len, rows))
    columns = list(zip(*(row + [""] * (width - len(row)) for row in rows), strict=True))
    others = [own for own in columns[1:] if own != columns[0]]
    return shared_by_strangers(0, [*map(list, zip(columns[0], *others, strict=True))])


def _with_countries(spelling: dict[str, str], kind: str) -> dict[str, str]:
    """For a number with no country's code, the one number of the column that is it with a code."""
    found = defaultdict(set)
    for value, own in spelling.items():
        if kind == "phone" and value.startswith(("+", "00")):
            for national in (own[code:] for code in (1, 2, 3) if len(own) - code >= _LEAST_DIGITS):
                found[national].add(own)
        elif kind == "code" and (match := _LETTERS_FIRST.fullmatch(own)):
            found[match[1].lstrip("0")].add(own)
    return {national: min(whole) for national, whole in found.items() if len(whole) == 1}
