"""A grid of cells to a table: pass over title rows, and find the header if there is one."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

from pwim_keras.errors import InputError
from pwim_keras.tables import vocabulary
from pwim_keras.tables.options import ReadOptions
from pwim_keras.tables.profile import Profile, kind_of, profile
from pwim_keras.tables.table import Format, NumberedRow, Row, Table, cell_text, column_names
from pwim_keras.wording import counted, listed, places, quoted

_SAMPLE_ROWS = 500
_MAX_TITLE_ROWS = 30
_TYPED = ("number", "yes_no", "votes", "url", "date")
_ANSWERS = ("yes", "no", "true", "false")


def grid_table(
    name: str,
    format: Format,
    grid: Iterator[NumberedRow],
    width: int,
    options: ReadOptions,
    description: str,
) -> Table:
    """`width` is that of the widest row; `description` says how the cells were split."""
    unit = "line" if format == "delimited" else "row"
    filled = ((line, row) for line, row in grid if any(map(str.strip, map(cell_text, row))))
    start = list(islice(filled, _SAMPLE_ROWS))
    if not start:
        raise InputError(f"{name} is empty. It needs a row for each pair of texts.")
    texts = [[cell_text(cell) for cell in _fitted(row, width)] for _, row in start]
    titles, named = _find_header(texts, options, lambda row: f"{name}, {unit} {start[row][0]}")

    header = texts[titles] if named else []
    while header and not header[-1].strip():
        header = header[:-1]
    named = bool(header)
    if named and _has_row_names(header, texts[titles + 1 :]):
        header = ["", *header]
    usual = len(header) or _commonest(
        [max(at for at, c in enumerate(row, 1) if c.strip()) for row in texts]
    )
    where = f"header on {unit} {start[titles][0]}" if named else "no header"
    notes = [f"Read as {description}, {where}."]
    if titles:
        lines = places(unit, [line for line, _ in start[:titles]])
        notes.append(f"Passed over {counted(titles, 'title row')}: {lines}.")

    def body() -> Iterator[NumberedRow]:
        repeats, longer = [], []
        for line, row in chain(start[titles + named :], filled):
            row = _fitted(row, width)
            if named and row[0] == header[0] and list(row[: len(header)]) == header:
                repeats.append(line)
                continue
            if any(row[usual:]):
                longer.append(line)
            yield line, row
        if repeats:
            notes.append(f"Passed over the header where it is repeated: {places(unit, repeats)}.")
        if longer:
            notes.append(f"More than the usual {usual} cells: {places(unit, longer)}.")

    columns = column_names(header, width)
    return Table(name, format, columns, body(), named, unit, notes, header=header or None)


def names_a_pair(cells: Sequence[str]) -> bool:
    names = [cell if len(cell) < 40 else "" for cell in cells]
    return bool(vocabulary.paired_names(names, usual=True))


def _fitted(row: Row, width: int) -> Row:
    return row if len(row) == width else [*row[:width], *[""] * (width - len(row))]


def _find_header(
    rows: list[list[str]], options: ReadOptions, where: Callable[[int], str]
) -> tuple[int, bool]:
    """How many title rows there are, and whether the row after them is a header."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = _commonest(filled)
    top = range(min(len(rows), _MAX_TITLE_ROWS))
    lone = next((row for row in top if filled[row] > 1), 0) if usual > 1 else 0
    if options.header is False:
        return lone, False

    stated = {
        vocabulary.plain(column)
        for column in (options.text_a, options.text_b, options.label, options.group)
        if isinstance(column, str) and not column.isdecimal()
    }
    for row in top[lone:]:
        # Below several full rows it is a pair that happens to read "question", "answer".
        if sum(count >= max(usual, filled[row]) for count in filled[:row]) > 2:
            break
        if stated and stated <= {vocabulary.plain(cell[:200]) for cell in rows[row]}:
            return row, True
        if names_a_pair(rows[row]) and not any(map(_is_value, rows[row])):
            return row, True
    full = next((row for row in top if filled[row] >= usual), lone)
    for row in dict.fromkeys([full, lone]):
        verdict = _is_header(rows[row], rows[row + 1 :])
        if verdict is None and options.header is None:
            raise InputError(
                f"{where(row)} could be a header, or a pair with an odd label: "
                f"{listed(map(quoted, rows[row]), 6)}. Settle it with --header or --no-header."
            )
        if verdict is not False:
            return row, True
    return lone, bool(options.header)


def _commonest(counts: Sequence[int]) -> int:
    return max(Counter(counts).items(), key=lambda item: (item[1], item[0]))[0]


def _is_value(cell: str) -> bool:
    """Whether a cell could be no column's name."""
    kind = kind_of(cell)
    return kind in _TYPED and (kind != "yes_no" or vocabulary.plain(cell) in _ANSWERS)


def _is_header(cells: list[str], below: list[list[str]]) -> bool | None:
    """Whether a row is unlike the rows below it in the way that names are; None if unclear."""
    names = [cell.strip() for cell in cells if cell.strip()]
    if len(names) > 1 and names == [str(number) for number in range(len(names))]:
        return True  # pandas numbers the columns that have no name
    if not names or any(map(_is_value, names)):
        return False
    columns = [
        (cell.strip(), profile(values))
        for cell, values in zip(cells, zip(*below, strict=True), strict=False)
        if not vocabulary.is_missing(cell)
    ]
    classes = [(c, column) for c, column in columns if column.is_category and column.length < 20]
    if any(
        vocabulary.label_key(cell) in map(vocabulary.label_key, column.values)
        for cell, column in columns
        if column.kind == "yes_no" or (cell, column) in classes
    ):
        return False
    words = vocabulary.ENTAILMENT_LABELS
    if any(
        {vocabulary.plain(v) for v in [c, *column.values]} <= words
        for c, column in columns
        if column.values
    ):
        return False
    familiar = any(map(vocabulary.is_usual_name, names)) or bool(
        max(map(len, names)) < 30 and vocabulary.paired_names(names, usual=False)
    )
    texts = [(cell, column) for cell, column in columns if column.kind == "text"]
    if any(column.kind in _TYPED for _, column in columns) or classes:
        if familiar or not any(_reads_like(cell, column) for cell, column in texts):
            return True
        return None if any(column.kind in _TYPED for _, column in columns) else False
    # Nothing but texts: only names that are far shorter than them stand out.
    short = [
        2 * len(cell) < column.length and not _reads_like(cell, column) for cell, column in texts
    ]
    return max(map(len, names)) <= 40 and (familiar or (bool(short) and all(short)))


def _reads_like(cell: str, column: Profile) -> bool:
    """Whether a cell could be one of a column's texts."""
    if cell in column.values or cell[-1] in ".?!。？！":
        return True
    return (len(cell.split()) > 3 or len(cell) > 40) and 2 * len(cell) > column.length


def _has_row_names(header: list[str], rows: list[list[str]]) -> bool:
    """R numbers the rows in a first column, and leaves that column out of the header."""
    return (
        bool(rows)
        and all(len(row) > len(header) and row[0].isdecimal() for row in rows)
        and 2 * sum(bool(row[len(header)]) for row in rows) > len(rows)
        and len({row[0] for row in rows}) == len(rows)
        and vocabulary.is_usual_name(header[0])
        and not vocabulary.plain(header[0]).endswith("id")
    )
