"""Files of single texts, one a line."""

import re
from itertools import zip_longest

from pwim_keras.errors import InputError
from pwim_keras.tables.decoding import TextFile
from pwim_keras.tables.delimited import EXCEL_HINT, Splitter, find_separator, first_lines
from pwim_keras.tables.header import grid_table
from pwim_keras.tables.hints import USUAL_NAMES, Hints
from pwim_keras.tables.options import FileOptions
from pwim_keras.tables.profile import profile
from pwim_keras.tables.spelling import plain
from pwim_keras.tables.table import Format, Table


def read_lines(text: TextFile, options: FileOptions, hints: Hints) -> Table | None:
    """None for a file that has columns."""
    lines = [line.rstrip("\r\n") for line in first_lines(text.start(2**16))]
    if not lines and not any(map(str.strip, text.lines())):
        return Table(text.name, "lines", ["text"], iter(()), notes=["It is empty."])
    # A spreadsheet saves a single column with CSV quoting, and mostly with a header.
    sheet = text.name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
    separator = find_separator(text, hints)
    is_stated = options.separator or EXCEL_HINT.match(text.start(64))
    if is_stated or (separator and lines and _divides(separator, lines, sheet, options, hints)):
        return None
    named = any(hints.is_header([line]) or plain(line) in hints.stated for line in lines[:1])
    quoted = sheet or (named if options.header is None else options.header)
    splitter = Splitter(text, options, "\0", options.quoting or ("csv" if quoted else "none"))
    grid = ((line, ["\0".join(cells)]) for line, cells, _ in splitter.rows())
    advice = options.advice(" ({} would split it)", "separator", separator) if separator else ""
    description = f"one text a line{advice}, {text.description}"
    format: Format = "delimited" if sheet else "lines"
    table = grid_table(text.name, format, grid, 1, options, hints, description)
    table.columns, table.named = table.header or ["text"], True
    return table


def _divides(
    separator: str, lines: list[str], sheet: bool, options: FileOptions, hints: Hints
) -> bool:
    """Whether a character divides cells, rather than being part of the prose."""
    names = lines[0].split(separator)
    if len(names) > 1 and any(
        hints.is_header([n]) or plain(n) in {"id", *hints.stated} for n in names
    ):
        return True
    if Hints().is_header(next((line for line in lines if separator in line), "").split(separator)):
        return True  # below titles, which in a short file would outvote the rows
    if sheet and separator != "," and plain(lines[0]) in USUAL_NAMES:
        return False  # the header of one column, whose cells hold lists
    masked = re.sub(r'"[^"]*"', '""', "\n".join(lines)).split("\n")
    divider = re.compile(rf"{re.escape(separator)}(?! |\d{{3}}\b)" if separator != "\t" else "\t")
    grid = [line.split(separator) for line in masked]
    if sheet and divider.search(masked[0]) and len({*map(len, grid[:-1])}) == 1 < len(grid) - 1:
        return True
    if sum(bool(divider.search(line)) for line in masked) < 0.8 * len(masked):
        return _is_padded_table(grid, sheet, hints)
    if separator != "," or sheet or hints.numbered or any('""' in row for row in grid):
        return True
    # People also leave out the space after a comma, so a list needs more to pass for a table.
    if min(map(len, grid)) > 2 and len(set(map(len, grid))) == 1:
        return True
    columns = [profile(cells, hints) for cells in zip_longest(*grid, fillvalue="")]
    for column in columns:
        repeats = column.is_category and (column is columns[-1] or len(grid) >= 20)
        coded = column.is_code or all("_" in value for value in column.values)
        if column.fill > 0.9 and (column.kind not in ("word", "text") or coded or repeats):
            return True
    try:
        return grid_table("", "lines", enumerate(grid), len(columns), options, hints, "").named
    except InputError:
        return True


def _is_padded_table(grid: list[list[str]], sheet: bool, hints: Hints) -> bool:
    """With a space after each separator, as in prose, it takes even rows and names or ids."""
    names = [cell.strip() for cell in grid[0]]
    even = [row for row in grid if len(row) == len(names)]
    if len(names) < (2 if sheet else 3) or len(even) < max(2, 0.9 * len(grid)):
        return False
    first = profile([row[0] for row in even[1:]], hints)
    is_short = all(len(name.split()) < 3 for name in names)
    return first.is_code or first.kind == "number" or (is_short and Hints().is_familiar(names))
