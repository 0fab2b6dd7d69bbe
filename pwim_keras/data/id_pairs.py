"""A file of pairs of ids, looked up in their tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pwim_keras.data.columns import ColumnChooser
from pwim_keras.data.fields import ID_NAMES, looks_like_id
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.sheets import Sheet
from pwim_keras.data.tables import Tables
from pwim_keras.data.vocabulary import CLUSTER_NAMES, LABEL_NAMES
from pwim_keras.data.wide import twins
from pwim_keras.errors import InputError
from pwim_keras.lexical.similarity import jaccard
from pwim_keras.tables.spelling import plain
from pwim_keras.tables.table import NumberedRow, Row, Table, Tally, cell_text
from pwim_keras.wording import option, quoted


class IdPairs:
    """Turns a row of `table` into the rows that it names in `tables`."""

    def __init__(
        self, table: Table, sample: Sequence[Row], options: ReadOptions, tables: Tables
    ) -> None:
        self._table, self._sheets, self._sample = table, (tables.left, tables.right), sample
        self.columns = _id_columns(table, ColumnChooser(table, sample, options), options, tables)
        # Splink names each id's table beside it, and a pair may come in either order.
        marked = twins(table.columns).items()
        named = [at for at, name in marked if plain(name) == "sourcedataset"]
        self._sources = named[0] if named and not tables.is_single else ()
        named += [at for at, name in marked if plain(name) == "source"]
        self.source_columns = named[0] if named and tables.left.origin else ()
        self._order, self._is_sure = _source_names(list(map(self._named, sample)), self._sheets)
        keys = []
        for row in sample:
            with suppress(InputError):  # `rows` refuses it, and knows the line
                keys.append(self._keys(0, row))
        _check_direction(table.name, keys, tables)

    def is_pair(self, row: Row) -> bool:
        """It is none with one id alone, as `link` writes a row that it found no match for."""
        return sum(not cell_text(row[at]).strip() for at in self.columns) != 1

    def pairs(self, rows: Iterable[NumberedRow]) -> Iterator[NumberedRow]:
        lone = Tally("Left out {count} with only one id: {places}.", "row")
        for line, row in rows:
            if self.is_pair(row):
                yield line, row
            else:
                lone.add(line)
        self._table.notes.extend(lone.notes(self._table.unit))

    def rows(self, line: int, row: Row) -> list[int]:
        found = []
        for key, sheet in zip(self._keys(line, row), self._sheets, strict=True):
            # pandas saves whole numbers as 3.0 once their column has had a gap, and a sheet
            # has a ' before an id that a spreadsheet might run.
            spellings = (key, key.removesuffix(".0"), key.removeprefix("'"))
            if (
                at := next((sheet.row_of[k] for k in spellings if k in sheet.row_of), None)
            ) is None:
                raise self._unknown(line, row, key, sheet)
            found.append(at)
        return found

    def _named(self, row: Row) -> list[str]:
        return [cell_text(row[at]).strip() for at in self._sources]

    def _keys(self, line: int, row: Row) -> list[str]:
        """The id in the left table, then that in the right."""
        keys, names = [cell_text(row[at]).strip() for at in self.columns], self._named(row)
        if self.source_columns:
            sources = (cell_text(row[at]).strip() for at in self.source_columns)
            return [f"{source}:{key}" for source, key in zip(sources, keys, strict=True)]
        if names == self._order:
            return keys
        if names[::-1] == self._order and self._is_sure:
            return keys[::-1]
        raise InputError(
            f"{self._table.name}, {self._table.unit} {line} pairs a row of {quoted(names[0])} with "
            f"one of {quoted(names[1])}. Each pair needs a row of each table, and each table its "
            "name: as the file's name, or in a column source_dataset."
        )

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
        if sheet.origin is not None:
            return InputError(f"{where}. Give each id's table, as left_source and right_source.")
        if sheet.id_column is None:
            return InputError(
                f"{where}. Its rows count from 1, since no column looks like ids. If one is, name "
                f"it with {option('id')}."
            )
        return InputError(
            f"{where} in {sheet.table.title(sheet.id_column)}. Correct it, or choose the columns "
            f"with {option('id')}, {option('left_id')} and {option('right_id')}."
        )


def _source_names(named: list[list[str]], sheets: Sequence[Sheet]) -> tuple[list[str], bool]:
    """What the pairs call the left and the right table, and whether the tables confirm that."""
    names = next((pair for pair in named if len(set(pair)) == 2), named[0] if named else [])

    def is_called(sheet: Sheet, name: str) -> bool:
        at, stem = sheet.side().find("source_dataset"), Path(sheet.table.name).name.split(".")[0]
        return plain(name) == plain(stem) if at is None else name in sheet.column(at)

    fits = [order for order in (names, names[::-1]) if any(map(is_called, sheets, order))]
    return (fits[0], True) if len(fits) == 1 else (names, False)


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
        return sum(jaccard(a, b) for a, b in words) / len(words)

    if len(ids) >= 5 and overlap(right, left) > 2 * overlap(left, right) + 0.03:
        raise InputError(
            f"the pairs of {name} are far more alike with their first id looked up in "
            f"{right.table.name} than in {left.table.name}. Give the tables the other way round."
        )


def _id_columns(
    table: Table, chooser: ColumnChooser, options: ReadOptions, tables: Tables
) -> tuple[int, int]:
    if options.left_id is not None and options.right_id is not None:
        return chooser.find(options.left_id, "left_id"), chooser.find(options.right_id, "right_id")
    sheets, marked = (tables.left, tables.right), twins(table.columns)
    own = {plain(s.table.columns[s.id_column]) for s in sheets if s.id_column is not None}

    def paired(test: Callable[[str], bool]) -> list[int]:
        return [at for pair, name in marked.items() if test(name) for at in pair]

    taken = [chooser.stated.get("label"), *paired(lambda name: plain(name) in CLUSTER_NAMES)]
    free = [
        at
        for at, name in enumerate(table.columns)
        if plain(name) not in LABEL_NAMES and at not in taken
    ]
    likely = [at for at in paired(lambda n: looks_like_id(n) or len(marked) == 1) if at in free]
    others = [at for at in free if looks_like_id(table.columns[at]) and at not in likely]
    # The surest evidence first. Where it fits more than two columns, weaker must not decide.
    found = (
        paired(lambda name: plain(name) in own)
        or paired(lambda name: plain(name) in ID_NAMES)
        or likely + others * (len(others) > 1)
        or (free if table.named else free[:2])
    )
    if len(found) == 2 and options.left_id is None is options.right_id:
        return found[0], found[1]
    raise InputError(
        f"{table.name}: cannot tell which two columns hold the ids. Choose with "
        f"{option('left_id')} and {option('right_id')} from "
        f"{chooser.described(range(len(table.columns)))}."
    )
