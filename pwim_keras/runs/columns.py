"""What a run keeps, for people to read, of each field of its table."""

from dataclasses import dataclass
from typing import Literal

# A run stores a kind by its place here. The first four are made of words.
Kind = Literal[
    "name", "free text", "category", "e-mail", "code", "phone", "date", "amount", "coordinate"
]


@dataclass(frozen=True)
class Column:
    """How a field is read.

    Attributes:
        day_first: Whether a date such as 03/04/2020 is in April.
        placeholders: Values, case-folded, that are read as missing.
        weight: Its share of all the fields' effect on the scores of likely matches.
    """

    kind: Kind
    day_first: bool = True
    placeholders: tuple[str, ...] = ()
    weight: float = 0.0
