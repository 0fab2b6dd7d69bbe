"""Which columns are evidence although their names do not say so, judged from their values."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from pwim_keras.data.records import Field
from pwim_keras.lexical.similarity import affinity, trigram_counts
from pwim_keras.tables.profile import profile
from pwim_keras.tables.spelling import is_missing, words_of

# An id of one of these is the answer, or is about the file.
_NOT_OF_THE_THING = {"cluster", "entity", "group", "match", "label", "row", "record", "rec"}
_NOT_OF_THE_THING |= {"unique", "unnamed", "source", "batch", "import", "true", "master", "dup"}
_ALIKE = 0.25


def is_qualified(name: str) -> bool:
    """Whether a column of ids says what they are of, as "national_id" does."""
    return len(words := words_of(name)) > 1 and not _NOT_OF_THE_THING & {*words}


def is_identifier(columns: Sequence[Sequence[str]]) -> bool:
    """Whether these ids, of one table or two, name the thing and not the row."""
    filled = [[cell.strip() for cell in cells if not is_missing(cell)] for cells in columns]
    distinct = [set(cells) for cells in filled]
    if len(columns) == 1:
        return len(distinct[0]) < len(filled[0])
    # Two tables that each count their rows agree by chance.
    is_counting = all(len(own) == len(cells) for own, cells in zip(distinct, filled, strict=True))
    return bool(distinct[0] & distinct[1]) and not (is_counting and any(map(_is_dense, distinct)))


def is_serial(cells: Sequence[str]) -> bool:
    """Whether a column only counts its table's rows, or gives each a random key."""
    is_key = all(re.fullmatch(r"(?=.*\d)(?=.*[a-f])[-0-9a-f]{16,}", cell) for cell in cells)
    is_count = all(re.fullmatch(r"[^\d\s]{0,8}\d+", cell) for cell in cells)
    return 0 < len(cells) == len({*cells}) and (is_key or (is_count and _is_dense({*cells})))


def _is_dense(values: set[str]) -> bool:
    numbers = [int(found[1]) for value in values if (found := re.search(r"(\d{1,18})$", value))]
    return len(numbers) == len(values) and max(numbers) - min(numbers) < 10 * len(numbers)


def paired_by_values(
    left: Mapping[str, Sequence[str]], right: Mapping[str, Sequence[str]]
) -> list[Field]:
    """Columns of different names whose values are spelt more like each other than like the rest."""
    # Any two columns of numbers are spelt alike.
    sides = [
        {name: _spelling(cells) for name, cells in own.items() if profile(cells).kind != "number"}
        for own in (left, right)
    ]
    likeness = {
        Field(a, b): affinity(one, other)
        for a, one in sides[0].items()
        for b, other in sides[1].items()
    }
    return [
        pair
        for pair, value in likeness.items()
        if value >= _ALIKE
        and all(
            value > 1.1 * rival
            for other, rival in likeness.items()
            if (other.left == pair.left) != (other.right == pair.right)
        )
    ]


def _spelling(cells: Sequence[str]) -> Counter:
    """Digits count by their place alone."""
    return trigram_counts(re.sub(r"\d", "0", cell) for cell in cells)
