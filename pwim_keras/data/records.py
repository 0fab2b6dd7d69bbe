"""Records: several fields, carried as one string so that whatever takes a text takes them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pwim_keras.lexical.token_rules import BETWEEN_FIELDS

# A cell that only says that it is empty. The export applies this too, so RE2 has to read it alike.
# Nan, Na and Null are people's names, so only the spellings that programs write count.
MISSING = r"^(?:-+|(?i:#?n/a|<na>)|NA|NaN|nan|NULL|null)$"
_IS_MISSING = re.compile(MISSING)


@dataclass(frozen=True)
class Field:
    """A field, by the name of its column in each of the two tables."""

    left: str
    right: str

    @classmethod
    def parse(cls, text: str) -> "Field":
        left, _, right = text.partition("=")
        return cls(left, right or left)

    def __str__(self) -> str:
        return self.left if self.left == self.right else f"{self.left}={self.right}"


def record_of_cells(cells: Iterable[str]) -> str:
    return BETWEEN_FIELDS.join(
        "" if _IS_MISSING.match(cell) else cell.replace(BETWEEN_FIELDS, " ") for cell in cells
    )


def shown(text: str) -> str:
    """A text or a record, for people to read."""
    if BETWEEN_FIELDS not in text:
        return text
    return " | ".join(filter(str.strip, text.split(BETWEEN_FIELDS)))


def is_blank(text: str) -> bool:
    return not text.strip()  # Python counts the separator as white space


def input_names(fields: Sequence[Field]) -> tuple[str, ...]:
    """Of the export's `records` signature: `left_NAME` for each field in order, then `right_NAME`.

    A name is in lower case, with _ for whatever a graph's names cannot hold. If that leaves it
    empty or like another, its number from 1 is added.
    """
    names: list[str] = []
    for side in ("left", "right"):
        own = [re.sub("[^a-z0-9]+", "_", getattr(each, side).lower()).strip("_") for each in fields]
        unclear = [not name or own.count(name) > 1 for name in own]
        names += [
            f"{side}_{name}".rstrip("_") + f"_{at + 1}" * unclear[at] for at, name in enumerate(own)
        ]
    return tuple(names)
