"""What the user asks of a merged row: whose values to prefer, and what to work out from all."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from pwim_keras.data.pairs import folded
from pwim_keras.data.sheets import Sheet
from pwim_keras.data.values import amount, comma_lead, day_lead, moment, says_none
from pwim_keras.errors import InputError
from pwim_keras.tables.spelling import is_missing
from pwim_keras.wording import listed, option, quoted

RULES = ("sum", "min", "max", "longest", "all")
Take = Callable[[Sequence[int]], Any]


def standing(sheet: Sheet, prefer: Sequence[str]) -> np.ndarray:
    """A number for each row. The first preference decides, and later ones break its ties."""
    keys = [np.zeros(len(sheet))]
    for text in prefer:
        name, is_value, value = (
            (text, "", "") if text in sheet.column_names else text.partition("=")
        )
        cells = sheet.cells(name.strip(), "prefer")
        if not is_value:
            heights = _heights(sheet, cells, option("prefer"))
            keys.append(np.array([float(heights.get(cell, -np.inf)) for cell in cells]))
        elif (own := np.array([folded(cell) == folded(value) for cell in cells])).any():
            keys.append(own * 1.0)
        else:
            raise InputError(
                f"no row has {quoted(value)} in {quoted(name)}. Give {option('prefer')} one of "
                f"{listed(map(quoted, filter(None, dict.fromkeys(cells))))}."
            )
    return np.unique(keys, axis=1, return_inverse=True)[1]


def takes(given: Mapping[str, str] | Sequence[str]) -> dict[str, str]:
    """From a mapping, or from texts such as "amount=sum"."""
    texts = [given] if isinstance(given, str) else given
    found = dict(
        given if isinstance(given, Mapping) else (own.rpartition("=")[::2] for own in texts)
    )
    for name, rule in found.items():
        if not name or rule not in RULES:
            raise InputError(
                f"{option('take')} needs a column and a rule, one of {listed(RULES)}; not "
                f"{quoted(rule)}."
            )
    return found


def taking(sheet: Sheet, cells: Sequence[str], rule: str) -> Take:
    """What a rule makes of some rows' cells. It refuses at once a cell that it cannot read."""
    heights = _heights(sheet, cells, f"the rule {rule}", rule == "sum") if rule in RULES[:3] else {}

    def take(rows: Sequence[int]) -> Any:
        every = sorted(filter(str.strip, (cells[row] for row in rows)))
        own = [cell for cell in every if not (is_missing(cell) or says_none(cell))]
        if not own:
            return None if rule == "sum" or not every else every[0]
        if rule == "sum":
            return sum(map(heights.__getitem__, own))
        if rule == "all":
            return "; ".join(dict.fromkeys(own))
        return (min if rule == "min" else max)(own, key=lambda cell: heights.get(cell, len(cell)))

    return take


def _heights(
    sheet: Sheet, cells: Sequence[str], what: str, are_amounts: bool = False
) -> dict[str, Decimal]:
    """Of each cell that is not empty: its number, or its date as one."""
    days, commas, found = day_lead(cells), comma_lead(cells), {}
    for cell in dict.fromkeys(cells):
        try:
            if not (is_missing(cell) or says_none(cell)):
                if (number := amount(cell, commas)) is None and are_amounts:
                    raise ValueError("it is no number")
                found[cell] = Decimal(moment(cell, days).timestamp()) if number is None else number
        except (ValueError, OverflowError) as error:
            raise InputError(
                f"{sheet.table.name}, {sheet.table.unit} {sheet.lines[cells.index(cell)]}: cannot "
                f"tell how high {quoted(cell)} is ({error}). Give {what} a column of "
                f"numbers{'' if are_amounts else ', or of dates such as 2024-12-31'}."
            ) from None
    return found
