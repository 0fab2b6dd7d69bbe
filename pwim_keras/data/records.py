"""Records: several fields, carried as one string so that whatever takes a text takes them."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pwim_keras.lexical.token_rules import BETWEEN_FIELDS
from pwim_keras.tables.composites import SECOND_VALUE, parts_of

# A cell that only says that it is empty. The export applies this too, so RE2 has to read it alike.
# Nan, Na and Null are people's names, so only the spellings that programs write count.
MISSING = r"^(?:-+|(?i:#?n/a|<na>)|NA|NaN|nan|NULL|null)$"
_IS_MISSING = re.compile(MISSING)


@dataclass(frozen=True)
class Field:
    """A field, by the name of its column in each of the two tables.

    Of several tables that were lined up, it also has the name of each source, with its columns.
    """

    left: str
    right: str
    sources: tuple[tuple[str, str], ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Field":
        left, _, right = text.partition("=")
        return cls(left, right or left)

    def __str__(self) -> str:
        return self.left if self.left == self.right else f"{self.left}={self.right}"


def layout(fields: Sequence[Field], columns: Sequence[str], source: str = "") -> list[str]:
    """Each field's name in a table: as in whichever source has the most of these columns."""
    sources = dict.fromkeys([source, *(name for each in fields for name, _ in each.sources)])
    layouts = [[dict(each.sources).get(name, "") for each in fields] for name in sources]
    return max(
        [*layouts, [each.left for each in fields]],
        key=lambda names: len({at for name in names for at in parts_of(name, columns)} - {None}),
    )


def record_of_cells(cells: Iterable[str]) -> str:
    return BETWEEN_FIELDS.join(
        "" if _IS_MISSING.match(cell) else cell.replace(BETWEEN_FIELDS, " ") for cell in cells
    )


def cells_of(record: str, count: int) -> list[str]:
    """Exactly `count` of them. A plain text is the first."""
    return (record.split(BETWEEN_FIELDS) + [""] * count)[:count]


def shown(text: str) -> str:
    """A text or a record, for people to read."""
    text = text.replace(SECOND_VALUE, "; ")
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
    sides = ((side, [getattr(each, side) for each in fields]) for side in ("left", "right"))
    return tuple(name for side, own in sides for name in graph_names(side, own))


def graph_names(start: str, names: Sequence[str]) -> list[str]:
    own = [re.sub("[^a-z0-9]+", "_", name.lower()).strip("_") for name in names]
    unclear = [not name or own.count(name) > 1 for name in own]
    return [
        f"{start}_{name}".rstrip("_") + f"_{at + 1}" * unclear[at] for at, name in enumerate(own)
    ]


def source_inputs(fields: Sequence[Field]) -> dict[str, tuple[list[str], list[str]]]:
    """Of the export's `record_SOURCE` signatures: each field's name there, and those columns."""
    sources = [*dict.fromkeys(name for each in fields for name, _ in each.sources)]
    layouts = ([dict(each.sources).get(name, "") for each in fields] for name in sources)
    return {
        signature: (own, [*dict.fromkeys(filter(None, re.split("[+|]", "+".join(own))))])
        for signature, own in zip(graph_names("record", sources), layouts, strict=True)
    }


def of_signature(outputs: Mapping[str, Any]) -> tuple[Field, ...]:
    """From the answer of an export's `fields`. Earlier exports have no `sources`."""
    left, right = ([name.decode() for name in outputs[side][0]] for side in ("left", "right"))
    sources = map(json.loads, outputs["sources"][0] if "sources" in outputs else ["{}"] * len(left))
    return tuple(map(Field, left, right, (tuple(own.items()) for own in sources)))
