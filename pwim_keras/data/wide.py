"""A wide table, whose rows hold both records of a pair: left_name, left_price, right_name, ..."""

import re

from pwim_keras.tables.spelling import plain

# Each marks the left and the right side, before a name or after it.
_MARKS = ("left right", "ltable rtable", "l r", "a b", "1 2", "x y", "first second")


def halves(columns: list[str]) -> tuple[dict[str, int], dict[str, int], bool]:
    """Each side's columns by their unmarked names, and whether the marks say left and right."""
    options = [
        (
            _marked(columns, left, before),
            _marked(columns, right, before),
            right in ("right", "rtable"),
        )
        for left, right in map(str.split, _MARKS)
        for before in (True, False)
    ]
    return max(options, key=lambda found: len({*map(plain, found[0])} & {*map(plain, found[1])}))


def _marked(columns: list[str], mark: str, before: bool) -> dict[str, int]:
    # "leftName", "nameLeft" and "name1" need no separator.
    joint = r"[\W_]*" if mark.isdigit() else r"(?:[\W_]+|(?<=[a-z])(?=[A-Z]))"
    pattern = f"[\\W_]*(?i:{mark}){joint}(.+)" if before else f"(.+?){joint}(?i:{mark})"
    found = (re.fullmatch(pattern, name) for name in columns)
    return {match[1]: at for at, match in enumerate(found) if match}
