"""A grid of cells to a table: pass over title rows, and find the header if there is one."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from pwim_keras.errors import InputError
from pwim_keras.tables.hints import BOOLEANS, KNOWN_NAMES, USUAL_NAMES, Hints
from pwim_keras.tables.limits import empty
from pwim_keras.tables.options import FileOptions
from pwim_keras.tables.profile import Profile, kind_of, profile
from pwim_keras.tables.spelling import is_missing, plain, value_key
from pwim_keras.tables.table import Format, NumberedRow, Table, Tally, cell_texts, column_names
from pwim_keras.wording import counted, listed, places, quoted

_SAMPLE_ROWS = 500
_MAX_TITLE_ROWS = 30
_TYPED = ("number", "choice", "url", "date")
# Around a table that was pasted from a chat.
FENCE = re.compile(r"\s*```[a-z]*\s*")
_YEAR = re.compile(r"(19|20)\d\d")
_RULE = re.compile(r"\s*(:?-{3,}:?\s*)?")
# A number, a phone number or an e-mail address.
_NO_NAME = re.compile(r"\W*\d[\W\d]*((x|ext\.?) ?\d+)?|[^\s@]+@\S+")


def grid_table(
    name: str,
    format: Format,
    grid: Iterable[NumberedRow],
    width: int,
    options: FileOptions,
    hints: Hints,
    description: str,
) -> Table:
    """`width` is that of the widest row; `description` says how the cells were split."""
    unit = "row" if format in ("xlsx", "json") else "line"
    blank, markdown = Tally(), Tally("Passed over the Markdown around the table: {places}.")
    filled = _filled(grid, width, blank)
    filled = _unfenced(filled, markdown) if format in ("delimited", "lines") else filled
    start = list(islice(filled, _SAMPLE_ROWS))
    if not start:
        raise empty(name)
    lines, texts = [line for line, _ in start], [cell_texts(row) for _, row in start]
    if width == 1:
        titles, named = _find_lone_header([row[0] for row in texts], lines, format, options, hints)
    else:
        titles, named = _find_header(texts, options, hints)
    if named is None:
        raise InputError(
            f"{name}, {unit} {lines[titles]} could be a header, or a row like the others: "
            f"{listed(map(quoted, texts[titles]), 6)}. "
            + (options.advice("Settle it with {} or {}.", "header", True, False) or "Remove it.")
        )

    header = texts[titles] if named else []
    while header and not header[-1].strip():
        header = header[:-1]
    if header and _has_row_names(header, texts[titles + 1 :], hints):
        header = ["", *header]
    usual = len(header) or _commonest(
        [max((at for at, c in enumerate(row, 1) if c.strip()), default=0) for row in texts]
    )
    where = f"header on {unit} {lines[titles]}" if header else "no header"
    if width == 1:  # where a header is hardest to tell
        where += options.advice(" ({} changes that)", "header", not header)
    notes = [f"Read as {description}, {where}."]
    if titles:
        notes.append(f"Passed over {counted(titles, 'title row')}: {places(unit, lines[:titles])}.")

    def body() -> Iterator[NumberedRow]:
        repeats = Tally("Passed over the header where it is repeated: {places}.")
        longer = Tally(f"More than the usual {usual} cells: {{places}}.")
        for line, row in chain(start[titles + bool(header) :], filled):
            if header and row[0] == header[0] and list(row[: len(header)]) == header:
                repeats.add(line)
                continue
            if usual < width and any(row[usual:]):
                longer.add(line)
            yield line, row
        notes.extend(chain(*(each.notes(unit) for each in (blank, markdown, repeats, longer))))

    columns = column_names(header, width)
    return Table(name, format, columns, body(), bool(header), unit, notes, header=header or None)


def _filled(grid: Iterable[NumberedRow], width: int, blank: Tally) -> Iterator[NumberedRow]:
    for line, row in grid:
        if (row and type(row[0]) is str and row[0].strip()) or "".join(cell_texts(row)).strip():
            yield line, row if len(row) == width else [*row[:width], *[""] * (width - len(row))]
        else:
            blank.add(line)


def _unfenced(rows: Iterator[NumberedRow], markdown: Tally) -> Iterator[NumberedRow]:
    """Without the fences of a code block, the remarks after a table that stood in one, and the
    rule below the header of a Markdown table."""
    fences, opens = 0, False
    for at, (line, row) in enumerate(rows):
        if is_fence := "```" in row[0] and bool(FENCE.fullmatch("".join(row))):
            fences, opens = fences + 1, opens or at < 4
        is_rule = at in (1, 2) and all(map(_RULE.fullmatch, row))
        if is_fence or (len(row) > 1 and (is_rule or (opens and fences % 2 == 0))):
            markdown.add(line)
        else:
            yield line, row


def _commonest(counts: Sequence[int]) -> int:
    return max(Counter(counts).items(), key=lambda item: (item[1], item[0]))[0]


def _find_header(
    rows: list[list[str]], options: FileOptions, hints: Hints
) -> tuple[int, bool | None]:
    """How many title rows there are, and whether the next row is a header; None if unclear."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = _commonest(filled)
    top = range(min(len(rows), _MAX_TITLE_ROWS))
    lone = next((row for row in top if filled[row] > 1), 0) if usual > 1 else 0
    if options.header is False:
        return lone, False
    full = next((row for row in top if filled[row] >= usual), lone)
    for row in top[lone:]:
        # Below several full rows it is a row that happens to read "question", "answer".
        if sum(count >= max(usual, filled[row]) for count in filled[:row]) > 2:
            break
        if hints.stated and hints.stated <= {plain(cell[:200]) for cell in rows[row]}:
            return row, True
        names = [cell for cell in rows[row] if not _YEAR.fullmatch(cell)]  # a year may name one
        is_known = hints.is_header(names) or (row == full and _are_known(names, rows[row:]))
        if is_known and not any(_is_value(cell, hints) for cell in names):
            return row, True
    for row in dict.fromkeys([full, lone]):
        if (verdict := _is_header(rows[row], rows[row + 1 :], hints)) is not False:
            return row, verdict or options.header
    return lone, bool(options.header)


def _find_lone_header(
    cells: list[str], lines: list[int], format: Format, options: FileOptions, hints: Hints
) -> tuple[int, bool | None]:
    """The same for a single column. A spreadsheet's mostly has a header, and a list mostly none."""
    if options.header is False:
        return 0, False
    listing = format == "lines"
    gaps = [row for row in range(1, len(cells)) if lines[row] > lines[row - 1] + 1]
    for row, cell in enumerate(cells[:4]):
        known = hints.is_header([cell]) or plain(cell) in hints.stated
        if (known and row in (0, *gaps)) or (not listing and (known or plain(cell) in USUAL_NAMES)):
            return row, True
    if (titles := _name_above_values(cells, hints)) is not None:
        return titles, True
    if listing:
        return 0, bool(options.header)
    for row in [*(gaps if len(gaps) == 1 and gaps[0] < 4 else []), 0]:  # a gap ends the titles
        cell, below = cells[row].strip(), cells[row + 1 :]
        words = len(cell.split())
        stands_out = 0 < 0.9 * len(below) <= sum(len(text.split()) > words for text in below)
        if words < 4 and cell[-1].isalpha() and (stands_out or Hints().is_familiar([cell])):
            # Without the option to settle it, one text too many is better than no way on.
            if options.header is None and not options.advice("{}", "header"):
                break
            return row, options.header
    return 0, bool(options.header)


def _name_above_values(cells: list[str], hints: Hints) -> int | None:
    """The place of a name that stands, below any titles, above numbers, dates or addresses."""
    typed = [bool(_NO_NAME.fullmatch(c.strip())) or kind_of(c, hints) in _TYPED for c in cells]
    if not 0 < (first := typed.index(True) if any(typed) else 0) < 4:
        return None
    *titles, name = cells[:first]
    is_name = not is_missing(name) and not profile([name]).is_code
    rest = [typed[at] for at in range(first, len(cells)) if not is_missing(cells[at])]
    are_values = sum(rest) >= max(2, 0.8 * len(rest))
    return len(titles) if is_name and are_values and all(" " in t for t in titles) else None


def _are_known(names: list[str], rows: list[list[str]]) -> bool:
    """Whether two of these are known names that stand in no other row, or one beside years."""
    known = {plain(name[:40]) for name in names} & KNOWN_NAMES
    known -= {cell.lower() for row in rows[1:] for cell in row}
    return len(known) > (len(names) == len(rows[0]))


def _is_value(cell: str, hints: Hints) -> bool:
    """Whether a cell could be no column's name, as the choices "match" and "same" could."""
    kind = kind_of(cell, hints)
    return kind in _TYPED and (kind != "choice" or plain(cell) in BOOLEANS or plain(cell).isdigit())


def _is_header(cells: list[str], below: list[list[str]], hints: Hints) -> bool | None:
    """Whether a row is unlike the rows below it in the way that names are; None if unclear."""
    names = [cell.strip() for cell in cells if cell.strip()]
    columns = [
        (cell.strip(), profile(values, hints))
        for cell, values in zip(cells, zip(*below, strict=True), strict=False)
        if not is_missing(cell)
    ]
    kinds = {column.kind for _, column in columns}
    if len(names) > 1 and names == [str(number) for number in range(len(names))]:
        return kinds != {"number"}  # pandas numbers the columns that have no name
    if not names or any(_is_value(name, hints) for name in names):
        return False
    classes = [(c, column) for c, column in columns if column.is_category and column.length < 20]
    for cell, column in columns:
        chosen = column.kind == "choice" or (cell, column) in classes
        if (chosen and value_key(cell) in map(value_key, column.values)) or (
            column.values and hints.is_value(cell, column.values)
        ):
            return False
    familiar = hints.is_familiar(names)
    texts = [(cell, column) for cell, column in columns if column.kind == "text"]
    if (typed := not kinds.isdisjoint(_TYPED)) or classes:
        if familiar or not any(_reads_like(cell, column) for cell, column in texts):
            return True
        return None if typed else False
    # Among texts only names that are far shorter stand out, and among ids those with no digit.
    odd = [2 * len(c) < column.length and not _reads_like(c, column) for c, column in texts] or [
        not any(map(str.isdigit, cell)) for cell, column in columns if column.is_code
    ]
    return max(map(len, names)) <= 40 and (familiar or (bool(odd) and all(odd)))


def _reads_like(cell: str, column: Profile) -> bool:
    """Whether a cell could be one of a column's texts."""
    if cell in column.values or cell[-1] in ".?!。？！":
        return True
    return (len(cell.split()) > 3 or len(cell) > 40) and 2 * len(cell) > column.length


def _has_row_names(header: list[str], rows: list[list[str]], hints: Hints) -> bool:
    """R numbers the rows in a first column, and leaves that column out of the header."""
    return (
        all(len(row) > len(header) and row[0].isdecimal() for row in rows)
        and 2 * sum(bool(row[len(header)]) for row in rows) > len(rows)
        and len({row[0] for row in rows}) == len(rows)
        and hints.is_familiar(header[:1])
        and not plain(header[0]).endswith("id")
    )
