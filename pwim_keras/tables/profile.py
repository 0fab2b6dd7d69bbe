"""What a column holds, judged from a sample of its cells."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from pwim_keras.tables.hints import Hints
from pwim_keras.tables.spelling import as_number, is_missing, value_key

# A "word" is one run of ASCII: an id, a file name or a class, and only at a pinch a text.
Kind = Literal["empty", "number", "choice", "url", "date", "markup", "word", "text"]

_ENOUGH = 200
_URL = re.compile(r"(https?://|www\.)\S+")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[.]?"
_TIME = r"\d\d?:\d\d[\d:.+\-]*( ?[a-z]{1,3})?"
_DAY = (
    rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d\d?[-/ .]+{_MONTH}[-/ ]\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}}"
)
_DATE = re.compile(rf"({_DAY})(,?[ t]{_TIME})?|{_TIME}", re.IGNORECASE)
# A parse tree, a JSON value, or words with their part-of-speech tags.
_MARKUP = re.compile(r'\(ROOT |\( (\S+ )?\(|\[("|\'|\{|\]$)|\{"|([^\s/]*/[A-Z]\S*( |$)){2}')


def kind_of(cell: str, hints: Hints) -> Kind:
    cell = cell.strip()[:_ENOUGH]
    if is_missing(cell):
        return "empty"
    if as_number(cell) is not None:
        return "number"
    if hints.is_choice(cell):
        return "choice"
    if _URL.fullmatch(cell):
        return "url"
    if _DATE.fullmatch(cell):
        return "date"
    if _MARKUP.match(cell):
        return "markup"
    return "word" if cell.isascii() and len(cell.split()) == 1 else "text"


@dataclass(frozen=True)
class Profile:
    """A summary of a column.

    Attributes:
        values: The cells that are not blank, in order.
        fill: Their share of all cells.
        distinct: How many differ.
        length: Their mean length, with an East Asian character counted as three letters.
        runs: How many stretches of equal neighbours they form.
    """

    kind: Kind
    values: list[str]
    fill: float
    distinct: int
    length: float
    runs: int

    @property
    def is_category(self) -> bool:
        return 0 < self.distinct <= min(50, len(self.values) * 0.6)

    @property
    def is_constant(self) -> bool:
        return self.distinct == 1 and self.fill == 1 and len(self.values) > 9

    @property
    def is_code(self) -> bool:
        """Whether every value is like "T-17": one word with a digit in it."""
        return self.kind == "word" and all(re.search(r"\d", value) for value in self.values)


def profile(cells: Sequence[str], hints: Hints | None = None) -> Profile:
    values = [cell.strip()[:_ENOUGH] for cell in cells if not is_missing(cell)]
    if not values:
        return Profile("empty", [], 0.0, 0, 0.0, 0)
    counts = Counter(values)
    kinds: Counter[Kind] = Counter()
    for value, count in counts.items():
        kinds[kind_of(value, hints or Hints())] += count
    kind = kinds.most_common(1)[0][0]
    if kind == "word" and kinds["text"] > len(values) / 5:
        kind = "text"
    return Profile(
        kind,
        values,
        fill=len(values) / len(cells),
        distinct=len(set(map(value_key, counts))),
        length=sum(
            (len(v) + 2 * len(re.findall("[\u3000-\ud7ff]", v))) * n for v, n in counts.items()
        )
        / len(values),
        runs=1 + sum(first != second for first, second in pairwise(values)),
    )
