"""A file of pairs of ids, looked up in their tables."""

from collections.abc import Sequence

from pwim_keras.data.columns import ColumnChooser
from pwim_keras.data.fields import looks_like_id
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.sheets import Sheet, Tables
from pwim_keras.data.vocabulary import LABEL_NAMES
from pwim_keras.data.wide import halves
from pwim_keras.errors import InputError
from pwim_keras.tables.spelling import plain
from pwim_keras.tables.table import Row, Table, cell_text
from pwim_keras.wording import option, quoted


class IdPairs:
    """Turns a row of `table` into the rows that it names in `tables`."""

    def __init__(
        self, table: Table, sample: Sequence[Row], options: ReadOptions, tables: Tables
    ) -> None:
        self._table, self._sheets, self._sample = table, (tables.left, tables.right), sample
        self.columns = _id_columns(table, ColumnChooser(table, sample, options), options)
        keys = [[cell_text(row[at]).strip() for at in self.columns] for row in sample]
        _check_direction(table.name, keys, tables)

    def rows(self, line: int, row: Row) -> list[int]:
        found = []
        for column, sheet in zip(self.columns, self._sheets, strict=True):
            if (key := cell_text(row[column]).strip()) not in sheet.row_of:
                raise self._unknown(line, row, key, sheet)
            found.append(sheet.row_of[key])
        return found

    def _unknown(self, line: int, row: Row, key: str, sheet: Sheet) -> InputError:
        table, swapped = self._table, list(zip(self.columns, self._sheets[::-1], strict=True))
        where = f"{table.name}, {table.unit} {line}: {sheet.table.name} has no id {quoted(key)}"
        rows = [row, *self._sample]
        if all(
            cell_text(each[at]).strip() in other.row_of for each in rows for at, other in swapped
        ):
            return InputError(
                f"{where}, but the other table has. Give the tables the other way round."
            )
        if sheet.id_column is None:
            return InputError(
                f"{where}. Its rows count from 1, since no column looks like ids. If one is, name "
                f"it with {option('id')}."
            )
        return InputError(
            f"{where} in {sheet.table.title(sheet.id_column)}. Correct it, or choose the columns "
            f"with {option('id')}, {option('left_id')} and {option('right_id')}."
        )


def _check_direction(name: str, pairs: Sequence[Sequence[str]], tables: Tables) -> None:
    """Where both tables have the same ids, only the texts show that they were swapped."""
    left, right = tables.left, tables.right
    ids = [
        (a, b)
        for a, b in pairs[:200]
        if all(key in each.row_of for key in (a, b) for each in (left, right))
    ]

    def overlap(first: Sheet, second: Sheet) -> float:
        words = [
            [
                {*sheet.texts[sheet.row_of[key]].casefold().split()}
                for sheet, key in ((first, a), (second, b))
            ]
            for a, b in ids
        ]
        return sum(len(a & b) / (len(a | b) or 1) for a, b in words) / len(words)

    if len(ids) >= 5 and overlap(right, left) > 2 * overlap(left, right) + 0.03:
        raise InputError(
            f"the pairs of {name} are far more alike with their first id looked up in "
            f"{right.table.name} than in {left.table.name}. Give the tables the other way round."
        )


def _id_columns(table: Table, chooser: ColumnChooser, options: ReadOptions) -> tuple[int, int]:
    if options.left_id is not None and options.right_id is not None:
        return chooser.find(options.left_id, "left_id"), chooser.find(options.right_id, "right_id")
    left, right, _ = halves(table.columns)
    named = [name for name in left if name in right and (looks_like_id(name) or len(left) == 1)]
    labels = [chooser.stated.get("label")]
    free = [
        at
        for at, name in enumerate(table.columns)
        if plain(name) not in LABEL_NAMES and at not in labels
    ]
    like_ids = [at for at in free if looks_like_id(table.columns[at])]
    if options.left_id is None is options.right_id:
        if named:
            best = min(named, key=lambda name: plain(name) != "id")
            return left[best], right[best]
        for found in (like_ids, free, [] if table.named else free[:2]):
            if len(found) == 2:
                return found[0], found[1]
    raise InputError(
        f"{table.name}: cannot tell which two columns hold the ids. Choose with "
        f"{option('left_id')} and {option('right_id')} from "
        f"{chooser.described(range(len(table.columns)))}."
    )
