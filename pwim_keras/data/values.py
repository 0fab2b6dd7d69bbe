"""What a cell says, whatever reads it: nothing at all, a date or an amount."""

import re
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from dateutil import parser

from pwim_keras.data.pairs import folded

_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/. ](\d\d?)[-/. ](\d\d|\d{4})\b")
_AMOUNT = re.compile(
    r"(?P<before>[-−(+]? ?(?:[$€£¥₹]|[A-Z]{3})? ?[-−]?)(?P<digits>\d[\d.,'\s]*?|[.,]\d+)"
    r"(?P<power>[eE][-+]?\d\d?)? ?(?:[$€£¥₹%]|[A-Z]{3})?(?P<after>[-)]?)"
)
SAYS_NONE = re.compile(
    r"unknown|unk|none|missing|tbd|tba|nil|undefined|unspecified|empty|blank|x{3,}|\\n"
    r"|not (known|given|available|applicable|provided|specified)|n\.a\.?|0+([.,]0+)?"
)


def day_lead(values: Sequence[str]) -> int:
    """How many more of these dates must have the day first than the month."""
    days = [match.groups() for match in map(_DAY_AND_MONTH.match, values) if match]
    return sum((int(first) > 12) - (int(second) > 12) for first, second, _ in days)


def says_none(value: str) -> bool:
    """Whether it is a word for nothing. A zero may be meant."""
    return bool(SAYS_NONE.fullmatch(folded(value))) and not value.strip().startswith("0")


def moment(cell: str, day_lead: int) -> datetime:
    """Raises ValueError or OverflowError if it is no date, or could be two."""
    is_iso = re.match(r"\s*\d{4}", cell)
    readings = {parser.parse(cell, dayfirst=first and not is_iso) for first in (True, False)}
    if len(readings) > 1 and not day_lead:
        raise ValueError("the day or the month may come first")
    return parser.parse(cell, dayfirst=day_lead > 0 and not is_iso)


def comma_lead(values: Sequence[str]) -> int:
    """How many more of these amounts must have a decimal comma than a decimal point."""
    marks = (re.search(r"([.,])(\d\d?|\d{4,})\D*$", value) for value in values)
    return sum(1 if mark[1] == "," else -1 for mark in marks if mark)


def amount(cell: str, comma_lead: int = 0) -> Decimal | None:
    """As in "$1,200.50", "1.200,50 €" or "(500)". `comma_lead` settles "1,200"."""
    if not (found := _AMOUNT.fullmatch(cell.strip().removeprefix("'"))):
        return None
    digits = re.sub(r"['\s]", "", found["digits"])
    thousands = "." if comma_lead > 0 else ","
    for mark in (thousands, ".,".replace(thousands, "")):  # the column's own way first
        point = ".,".replace(mark, "")
        if re.fullmatch(
            rf"(\d*|[1-9]\d{{0,2}}([{mark}]\d{{2,3}})*[{mark}]\d{{3}})([{point}]\d*)?", digits
        ):
            number = Decimal(digits.replace(mark, "").replace(",", ".") + (found["power"] or ""))
            return -number if re.search("[-−()]", found["before"] + found["after"]) else number
    return None
