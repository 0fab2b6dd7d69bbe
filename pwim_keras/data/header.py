"""A grid of cells to a table: pass over title rows, and find the header if there is one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import median

from pwim_keras.data import vocabulary
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.profile import kind_of, profile
from pwim_keras.data.table import Format, NumberedRow, Row, Table, cell_text, column_names
from pwim_keras.data.wording import counted, places
from pwim_keras.errors import InputError

_SAMPLE_ROWS = 500
_MAX_TITLE_ROWS = 30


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
    filled = ((line, row) for line, row in grid if any(cell_text(c).strip() for c in row))
    start = list(islice(filled, _SAMPLE_ROWS))
    if not start:
        raise InputError(f"{name} is empty. It needs a row for each pair of texts.")
    texts = [[cell_text(cell) for cell in _fitted(row, width)] for _, row in start]
    titles, named = _find_header(texts, options)

    header = texts[titles] if named else []
    while header and not header[-1].strip():
        header = header[:-1]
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
            if named and any(row[len(header) :]):
                longer.append(line)
            yield line, row
        if repeats:
            notes.append(f"Passed over the header where it is repeated: {places(unit, repeats)}.")
        if longer:
            notes.append(f"More cells than the header has names: {places(unit, longer)}.")

    named = named and bool(header)
    columns = column_names(header, width)
    return Table(name, format, columns, body(), named, unit, notes, header=header or None)


def names_a_pair(cells: Sequence[str]) -> bool:
    names = [cell if len(cell) < 40 else "" for cell in cells]
    return bool(vocabulary.paired_names(names, usual=True))


def _fitted(row: Row, width: int) -> Row:
    return row if len(row) == width else [*row[:width], *[""] * (width - len(row))]


def _find_header(rows: list[list[str]], options: ReadOptions) -> tuple[int, bool]:
    """How many title rows there are, and whether the row after them is a header."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = max(Counter(filled).items(), key=lambda item: (item[1], item[0]))[0]
    top = range(min(len(rows), _MAX_TITLE_ROWS))
    lone = next((row for row in top if filled[row] > 1), 0) if usual > 1 else 0
    if options.header is False:
        return lone, False

    stated = {
        vocabulary.plain(column)
        for column in (options.text_a, options.text_b, options.label, options.group)
        if isinstance(column, str) and not column.isdecimal()
    }
    for row in top:
        names = {vocabulary.plain(cell) for cell in rows[row] if len(cell) < 200}
        if (stated and stated <= names and row >= lone) or (
            names_a_pair(rows[row]) and not any(kind_of(cell) == "number" for cell in rows[row])
        ):
            return row, True
    full = next((row for row in top if filled[row] >= usual), lone)
    for row in (full, lone):
        if _is_header(rows[row], rows[row + 1 :]):
            return row, True
    return lone, bool(options.header)


def _is_header(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a row is unlike the rows below it, in the way that names are."""
    names = [cell.strip() for cell in cells if cell.strip()]
    if len(names) > 1 and names == [str(number) for number in range(len(names))]:
        return True  # pandas numbers the columns that have no name
    if not names or any(kind_of(n) in ("number", "votes", "url", "date") for n in names):
        return False
    columns = [
        (cell.strip(), profile(values), values)
        for cell, values in zip(cells, zip(*below, strict=True), strict=False)
        if not vocabulary.is_missing(cell)
    ]
    if any(
        column.kind == "yes_no" == kind_of(cell) and not vocabulary.is_usual_name(cell)
        for cell, column, _ in columns
    ):
        return False
    if any(column.kind in ("number", "votes", "yes_no", "url", "date") for _, column, _ in columns):
        return True
    for cell, column, values in columns:
        if column.is_category and column.length < 20:
            return vocabulary.label_key(cell) not in set(map(vocabulary.label_key, values))
    if max(map(len, names)) > 40:
        return False
    if any(map(vocabulary.is_usual_name, names)) or vocabulary.paired_names(names, usual=False):
        return True
    texts = [(cell, values) for cell, column, values in columns if column.kind == "text"]
    return bool(texts) and all(
        len(cell.split()) <= 3
        and cell[-1] not in ".?!。？"
        and 2 * len(cell) < median(map(len, values))
        for cell, values in texts
    )
