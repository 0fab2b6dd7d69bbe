"""Records: several fields, carried as one string so that everything that takes a text takes them."""

from collections.abc import Iterable
from dataclasses import dataclass

# The unit separator. To a run on plain texts it is a space, as every control character is.
BETWEEN_FIELDS = "\x1f"


@dataclass(frozen=True)
class Field:
    """A field, by the name of its column in each of the two tables."""

    left: str
    right: str


def record(values: Iterable[str]) -> str:
    return BETWEEN_FIELDS.join(value.replace(BETWEEN_FIELDS, " ") for value in values)


def shown(text: str) -> str:
    """A text or a record, for people to read."""
    if BETWEEN_FIELDS not in text:
        return text
    return " | ".join(filter(str.strip, text.split(BETWEEN_FIELDS)))


def is_blank(text: str) -> bool:
    return not text.strip()  # Python counts the separator as white space
