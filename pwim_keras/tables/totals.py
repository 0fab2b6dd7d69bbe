"""The row of totals that closes a report. A firm may be called Total too, so it needs proof."""

import re
from contextlib import suppress
from decimal import Decimal, InvalidOperation

from pwim_keras.tables.spelling import is_missing
from pwim_keras.tables.table import NumberedRow, Table, cell_text, cell_texts
from pwim_keras.wording import quoted

TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale|totaal|合計|合计) ?:?", re.I)
_AMOUNT = re.compile(r"\W*([A-Z]{3} ?)?\d[\d\W]*([A-Z]{3})?")
_SERIAL = re.compile(r"[A-Za-z]{0,4}[\d\W_]*\d")


def without_totals(table: Table, rows: list[NumberedRow]) -> list[NumberedRow]:
    """Without a last row of that word and amounts alone, if one of those is its column's sum, or
    the word stands in a column of numbers or ids."""
    if table.format not in ("delimited", "xlsx") or len(rows) < 3 or len(table.columns) < 2:
        return rows
    line, last = rows[-1]
    cells = {at: cell.strip() for at, cell in enumerate(cell_texts(last)) if not is_missing(cell)}
    first, *others = cells or [0]
    are_amounts = all(_AMOUNT.fullmatch(cells[at]) for at in others)
    if not (are_amounts and TOTAL.fullmatch(cells.get(first, ""))):
        return rows
    above = {at: [cell_text(row[at]) for _, row in rows[:-1]] for at in cells}
    is_misplaced = all(map(_SERIAL.fullmatch, above[first]))
    if is_misplaced or any(_is_sum(cells[at], above[at]) for at in others):
        table.notes.append(f"Passed over a row of totals: {table.unit} {line}.")
        return rows[:-1]
    table.notes.append(
        f"Kept {quoted(cells[first])} on {table.unit} {line} as a record, since it adds up no "
        "column. If it is a row of totals, remove it."
    )
    return rows


def _is_sum(total: str, cells: list[str]) -> bool:
    for point in ".,":
        digits = [re.sub(rf"[^\d{point}-]", "", c) for c in (total, *cells) if not is_missing(c)]
        with suppress(InvalidOperation):
            whole, *parts = (Decimal(each.replace(",", ".")) for each in digits)
            if sum(map(bool, parts)) > 1 and whole and abs(sum(parts) - whole) < Decimal("0.005"):
                return True
    return False
