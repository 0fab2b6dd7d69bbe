"""Rules that spell what a value means one way, before its kind's reader sees it.

Each is a pattern of RE2 and its replacement, for text in lower case and without accents. A stored
run reads by them, so a change needs a new `Reading`.
"""

import json
import re
import unicodedata
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any

TABLES = Path(__file__).with_name("spellings.json")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
Rules = list[tuple[str, str]]


class Reading(IntEnum):
    """Of a field. Run format 3 has only the first."""

    AS_TYPED, RESPELT, ROMANISED = range(3)


# Letters to a reader of words, so that 2.5 and 1/2 stay one word each, and neither is 25 or 12.
_POINT, _OVER = "ʹ", "ʺ"
_ROMAN = "ii iii iv - vi vii viii ix - xi xii xiii xiv xv xvi xvii xviii xix xx"
_UNITS = {
    "mg": "milligrams?",
    "g": "gr|grams?",
    "kg": "kilos?|kilograms?|kgs",
    "ml": "millilit(?:er|re)s?",
    "l": "ltr|lit(?:er|re)s?",
    "lb": "lbs|pounds?",
    "oz": "ounces?",
    "in": 'inch(?:es)?|"',
    "gb": "go|gigabytes?",
    "tb": "terabytes?",
    "pk": "packs?|pcs|ct|count",
    **{unit: unit for unit in ("mb", "mm", "cm", "ft", "mcg", "mah", "ghz", "mhz")},
}
# Words that a name gains and loses without becoming another.
FILLERS = (
    "ltd|limited|inc|incorporated|llc|llp|lp|plc|co|company|corp|corporation|gmbh|ag|kg|bv|nv|sa"
    "|srl|spa|sarl|ab|as|oy|pty|the|of|and|for|with|de|der|la|le|mr|mrs|ms|dr"
)
IP_ADDRESS = r"([12]?\d?\d\.){3}[12]?\d?\d"
# Codes of countries. None begins another.
_COUNTRY = r"(?:[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3})"


def _thousand_times(unit: str, smaller: str, zeros: int = 3) -> Iterator[tuple[str, str]]:
    for digits in (3, 2, 1):
        pattern = rf"(\d+)[.{_POINT}](\d{{{digits}}}){unit}"
        yield pattern, r"\1\2" + "0" * (zeros - digits) + smaller
    yield rf"(\d){unit}", r"\1" + "0" * zeros + smaller


# Each list has a pattern that any value which it would change fits, so that most skip it.
OF_WORDS: list[tuple[str, Rules]] = [
    (
        r".*(\pL\pN*[+#]|\b\pL\pL?-( |$)).*",
        [
            (r"(\pL\pN*)\+\+", r"\1 plus plus "),
            (r"(\pL\pN*)\+([^\pL\pN]|$)", r"\1 plus \2"),
            (r"\b(\pL)#([^\pL\pN]|$)", r"\1 sharp \2"),
            (r"\b([abo]|ab)-( |$)", r"\1 minus "),
        ],
    ),
    (
        r".*\b[ivx]{2,5}\b.*",
        [(rf"\b{own}\b", str(at)) for at, own in enumerate(_ROMAN.split(), 2) if own != "-"],
    ),
    (
        r".*\d[.,/⁄]\d.*",
        [
            (r"\b([1-9]\d{0,2}),(\d{3})\b", r"\1\2"),
            (r"(\d)[.,](\d)", rf"\1{_POINT}\2"),
            (rf"{_POINT}0+(\D|$)", r"\1"),
            (r"\b(\d\d?)[/⁄](\d\d?)\b", rf"\1{_OVER}\2"),
        ],
    ),
    (
        rf".*(\d[ -]?({'|'.join([*_UNITS, *_UNITS.values()])})(\PL.*)?|(pack of |\bx)\d.*)",
        [
            (r"pack of (\d+)|\bx(\d\d?)$", r"\1\2pk"),
            *(
                (rf"(\d)[ -]?(?:{unit}|{own})(\PL|$)", rf"\1{unit}\2")
                for unit, own in _UNITS.items()
            ),
            *_thousand_times(r"l\b", "ml"),
            *_thousand_times(r"kg\b", "g"),
            (rf"(^|[^\d{_POINT}])0+(\d+(?:ml|g)\b)", r"\1\2"),
        ],
    ),
]
OF_CODES: list[tuple[str, Rules]] = [
    (r"\D*\d{1,3}[.,/]\d\d?\D+", [(r"(\d)[.,](\d)", rf"\1{_POINT}\2"), ("/", _OVER)]),
    (IP_ADDRESS, [(r"\.", _POINT)]),
    (r".*\+", [(r"\+$", "plus")]),
]
OF_PHONES: list[tuple[str, Rules]] = [
    (r"\(?(\+|00).*", [(r"\(0\)|[ ()./-]", ""), (rf"^(?:\+|00){_COUNTRY}", "")]),
    (r"1\D*(\d\D*){10}", [("^1", "")]),
]
OF_AMOUNTS: list[tuple[str, Rules]] = [
    (
        r"[(-].*|.*[^\d]",
        [
            (r"^\((.*)\)$|^(.*\d) ?-$|^([\d.,]+) ?°? ?[sw]$", r"-\1\2\3"),
            (r"^-[^\d.,]+", "-"),
            (r"^(-?[1-9]\d{0,2})\.(\d{3}) ?(€|eur)$", r"\1\2"),
            *_thousand_times(" ?k$", ""),
            *_thousand_times(" ?mn?$", "", 6),
            (r"^(\D*)0+(\d)", r"\1\2"),
        ],
    )
]
UNIT_OF_AMOUNT = rf"^.*\d ?({'|'.join(_UNITS)})s?$|^.*$"


@cache
def tables() -> dict[str, Any]:
    return json.loads(TABLES.read_text("utf-8"))


@cache
def of_days() -> Rules:
    """Python's `regex` reads these alike."""
    months = zip(MONTHS, tables()["months"], strict=True)
    return [
        (r" *[年月년월] *", "-"),
        (r" *[日일]| г\.?$", ""),
        (" de | del ", " "),
        *((rf"(^|\PL)(?:{'|'.join(own)})(\PL|$)", rf"\1{month}\2") for month, own in months),
    ]


def of_dates() -> list[tuple[str, Rules]]:
    afternoon = [(rf"\b0?{hour}(:\d\d\S*) ?pm\b", rf"{hour + 12}\1") for hour in range(1, 12)]
    times = [(r"\b([ap])\.m\.?", r"\1m"), (r" (\d\d?) ?([ap]m)$", r" \1:00\2")]
    return [
        (r".*(\pL\pL|[^ -~]).*", of_days()),
        (r".*[ap]\.?m\.?", [*times, (r"\b12(:\d\d\S*) ?am\b", r"0\1"), *afternoon]),
    ]


@cache
def of_digits() -> list[tuple[str, Rules]]:
    digits = [own for own in map(chr, range(128, 2**16)) if own.isdecimal()]
    rules = [(f"[{''.join(own for own in digits if int(own) == n)}]", str(n)) for n in range(10)]
    return [(r".*[^\P{Nd}0-9].*", [*rules, ("٫", "."), ("٬", ",")])]


def bare(text: str) -> str:
    """In lower case and without accents, as the graph has a value when the rules see it."""
    marked = unicodedata.normalize("NFD", unicodedata.normalize("NFKC", text).casefold())
    plain = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", marked))
    return plain.translate(str.maketrans("łı", "li"))
