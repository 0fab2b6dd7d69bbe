"""CSV, TSV and their kin: find the separator and the quoting, and split the rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from pwim_keras.errors import InputError
from pwim_keras.tables.decoding import TextFile
from pwim_keras.tables.header import grid_table, names_a_pair
from pwim_keras.tables.limits import (
    MAX_CELL_CHARACTERS,
    MAX_ROW_CHARACTERS,
    cell_too_long,
    check_width,
)
from pwim_keras.tables.options import Quoting, ReadOptions
from pwim_keras.tables.table import NumberedRow, Table
from pwim_keras.wording import quoted

SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma"}
_SHEET_COLUMNS = 16_384  # Excel may end every row with this many empty cells
_SAMPLE_CHARACTERS = 2**18
# Hides a text's own carriage return from `csv`. No decoded file holds a lone surrogate.
_INNER_RETURN = "\udc0d"
_NEEDLESS_QUOTES = re.compile(r'"\w[^",;\r\n]*(?<! )"')
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[\r\n]')


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quoting: Quoting = "csv"
    padded: bool = False  # a space follows every separator
    gaps: int = 1  # the usual number of separators on a line

    def reader(self, lines: Iterable[str], *, strict: bool = True) -> Iterator[list[str]]:
        if self.quoting == "none":
            gap = self.separator + " " * self.padded
            return (line.rstrip("\r\n").replace(gap, gap[0]).split(gap[0]) for line in lines)
        # The setting is process-wide, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        return csv.reader(
            lines,
            delimiter=self.separator,
            skipinitialspace=self.padded,
            escapechar="\\" if self.quoting == "backslash" else None,
            strict=strict,
        )


class _BadQuoting(InputError):
    def __init__(self, name: str, line: int, cause: str) -> None:
        super().__init__(
            f"{name}, line {line}: {cause}. Repair the quotes there, or settle it with "
            "--quoting none (a quote is an ordinary character) or --quoting csv."
        )


@dataclass
class _Survey:
    """What one pass over the whole file found."""

    widths: Counter[int]
    width: int = 0  # without the empty cells that end a row
    bare: int = 0  # rows that hold a quote which no CSV writer would have left like that
    wrapped: int = 0  # rows with a properly quoted cell
    swallowing: int | None = None  # where a quoted cell holds what look like whole rows

    @property
    def irregular(self) -> int:
        return self.widths.total() - max(self.widths.values(), default=0)


def read_delimited(text: TextFile, options: ReadOptions) -> Table:
    start = text.start(_SAMPLE_CHARACTERS)
    if not start.strip():
        raise InputError(f"{text.name} is empty. It needs a row for each pair of texts.")
    marked = not text.is_plain_utf8
    hint = _EXCEL_HINT.match(start)
    separator = options.separator or (hint[1] if hint else find_separator(start))
    if separator is None:
        raise InputError(
            f"{text.name} has only one column: no tab, comma, semicolon or pipe divides its "
            "lines. A row needs two texts. If something else divides them, give --separator."
        )
    gaps = Counter(line.count(separator) for line in re.split("[\r\n]", start) if separator in line)
    usual_gaps = max(gaps, key=gaps.__getitem__, default=1)
    dialect = _Dialect(
        separator, options.quoting or "csv", _is_padded(start, separator), usual_gaps
    )
    if options.quoting:
        survey = _survey(text, dialect)
    else:
        dialect, survey = _find_quoting(text, dialect)

    manner = {"none": ", quotes as typed", "backslash": ", backslash escapes", "csv": ""}
    if survey.wrapped and separator == "\t":
        manner["csv"] = ", CSV quoting"
    description = f"{SEPARATORS.get(separator, quoted(separator))}-separated"
    table = grid_table(
        text.name,
        "delimited",
        ((line, cells) for line, cells, _ in _records(text, dialect) if line > bool(hint)),
        survey.width,
        options,
        f"{description}, {text.description}{manner[dialect.quoting]}",
    )
    table.separator, table.marked, table.size = separator, marked, survey.widths.total()
    if separator != "\t":
        usual = len(table.header) if table.header else survey.widths.most_common(1)[0][0]
        table.rows = _refusing_split_texts(table.name, table.rows, usual, separator)
    return table


def find_separator(start: str) -> str | None:
    """The character that gives most lines the same number of cells."""
    lines = re.findall(r"[^\r\n]+[\r\n]*", start)[:2000]
    best, best_rank = None, (False, 0.0)
    for separator in SEPARATORS:
        for quoting in ("csv", "none"):
            dialect = _Dialect(separator, quoting, _is_padded(start, separator))
            try:
                rows = [r for r in dialect.reader(lines, strict=False) if "".join(r).strip()]
            except csv.Error:
                continue
            widths = Counter(len(row) for row in rows if len(row) > 1)
            if not widths:
                continue
            share = max(widths.values()) / len(rows)
            # Prose holds commas, so the rarer characters win unless commas fit clearly better.
            if separator == "\t":
                share = max(share, 0.9 * widths.total() / len(rows)) + 0.15
            elif separator != ",":
                share += 0.05
            rank = (any(names_a_pair(row) for row in rows[:30] if len(row) < 200), share)
            if rank > best_rank and (rank[0] or widths.total() >= 0.3 * len(rows)):
                best, best_rank = separator, rank
    return best


def _is_padded(start: str, separator: str) -> bool:
    if separator in "\t ":
        return False
    unquoted = re.sub(r'"[^"]*"', '""', start)
    followers = Counter(re.findall(f'{re.escape(separator)}(?=([^"\r\n]))', unquoted))
    del followers[separator]
    return followers[" "] > 0.95 * followers.total()


def _find_quoting(text: TextFile, dialect: _Dialect) -> tuple[_Dialect, _Survey]:
    """CSV quoting if the whole file obeys it, else quotes as typed if that leaves rows whole."""
    literal = replace(dialect, quoting="none")
    tabs = dialect.separator == "\t"
    try:
        survey = _survey(text, dialect)
    except _BadQuoting as error:
        if any('\\"' in line for line in text.lines()):
            escaped = replace(dialect, quoting="backslash")
            try:
                if not (survey := _survey(text, escaped)).bare and survey.swallowing is None:
                    return escaped, survey
            except _BadQuoting:
                pass
        survey = _survey(text, literal)
        # Mostly proper quoting with one slip is a damaged CSV file, not another convention.
        if survey.wrapped > survey.bare or (survey.irregular > 1 and not tabs):
            raise error from None
        return literal, survey
    if survey.swallowing is not None:
        as_typed = _survey(text, literal)
        if not tabs or as_typed.wrapped > as_typed.bare:
            cause = "a quoted cell runs over lines that look like rows of their own"
            raise _BadQuoting(text.name, survey.swallowing, cause)
        return literal, as_typed
    if tabs and survey.bare >= max(1, survey.wrapped):
        as_typed = _survey(text, literal)
        if as_typed.irregular <= survey.irregular:
            return literal, as_typed
    return dialect, survey


def _survey(text: TextFile, dialect: _Dialect) -> _Survey:
    survey = _Survey(Counter())
    separator = dialect.separator
    gap = re.escape(separator)
    inside = r'(?:[^"\\]++|\\.)*+' if dialect.quoting == "backslash" else r'(?:[^"]++|"")*+'
    wrapped_cell = re.compile(rf'{gap} ?"{inside}"(?={gap}|[\r\n]|$)', re.DOTALL)
    for line, cells, source in _records(text, dialect):
        width = len(cells)
        if width > _SHEET_COLUMNS:
            check_width(f"{text.name}, line {line}", width)
        while width and not cells[width - 1].strip():
            width -= 1
        if not width:
            continue
        survey.widths[len(cells)] += 1
        if width > survey.width:
            check_width(f"{text.name}, line {line}", width)
            survey.width = width
        whole = "".join(source)
        if len(whole) > MAX_CELL_CHARACTERS and max(map(len, cells)) > MAX_CELL_CHARACTERS:
            raise cell_too_long(f"{text.name}, line {line}")
        if '"' not in whole:
            continue
        if '"' in wrapped_cell.sub("", separator + whole) or (
            separator == "\t" and _is_quotation(whole)
        ):
            survey.bare += 1
        else:
            survey.wrapped += 1
        if len(source) > 1 and survey.swallowing is None:
            usual = survey.widths.most_common(1)[0][0]
            if _are_rows([part for part in source if part.strip()], separator, usual):
                survey.swallowing = line
    return survey


def _is_quotation(line: str) -> bool:
    """Whether one text stands in quotes that it does not need, and another in none."""
    cells = line.rstrip("\r\n").split("\t")
    return (
        all(cell.count('"') % 2 == 0 for cell in cells)
        and any(_NEEDLESS_QUOTES.fullmatch(cell) for cell in cells)
        and any(" " in cell and '"' not in cell for cell in cells)
    )


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether the lines of one record would each be a full row without its quotes."""
    if separator == "\t":
        return all(line.count("\t") >= max(1, width - 1) for line in lines)
    # In prose a space follows the comma.
    divider = re.compile(rf"{re.escape(separator)}(?! )")
    return all(len(divider.findall(line)) == max(1, width - 1) for line in lines)


def _records(text: TextFile, dialect: _Dialect) -> Iterator[tuple[int, list[str], list[str]]]:
    """Each row's first line number, its cells, and the lines that it was made of."""
    source: list[str] = []
    line = 1

    def recorded() -> Iterator[str]:
        size = 0
        for part in _lines(text, dialect):
            size = size + len(part) if source else len(part)
            if size > MAX_ROW_CHARACTERS:
                raise _BadQuoting(text.name, line, "a quote opens a row that does not end")
            source.append(part)
            yield part

    try:
        for cells in dialect.reader(recorded()):
            if len(source) > 1 or _INNER_RETURN in source[0]:
                cells = [cell.replace(_INNER_RETURN, "\r") for cell in cells]
            yield line, cells, source
            line += len(source)
            source.clear()
    except csv.Error as error:
        if "field limit" in str(error) and len(source) == 1:
            raise cell_too_long(f"{text.name}, line {line}") from None
        raise _BadQuoting(text.name, line, "a quoted cell is not closed properly") from None


def _lines(text: TextFile, dialect: _Dialect) -> Iterator[str]:
    """A carriage return within a line ends a row only if there are full rows on both sides."""
    for line in text.lines():
        content = line.rstrip("\r\n")
        if "\r" not in content:
            yield line
            continue
        parts = re.findall("[^\r]*\r\n?|[^\r]+", line)
        if all(part.count(dialect.separator) >= dialect.gaps for part in parts if part.strip()):
            yield from parts
        else:
            yield content.replace("\r", _INNER_RETURN) + line[len(content) :]


def _refusing_split_texts(
    name: str, rows: Iterator[NumberedRow], usual: int, separator: str
) -> Iterator[NumberedRow]:
    """Tell an optional extra field from a text that was cut at its own comma."""
    for line, cells in rows:
        if any(cells[usual:]):
            prose = any(cell[:1] == " " for cell in cells[1:])
            last = cells[usual - 1]  # "3,5" or "1,000"
            number = last.isdigit() and last not in "01" and cells[usual].isdigit()
            if prose or (number and separator == ","):
                raise InputError(
                    f"{name}, line {line} has more than the usual {usual} cells, so one seems to "
                    f"hold an unquoted {separator!r}. Put that cell in double quotes."
                )
        yield line, cells
