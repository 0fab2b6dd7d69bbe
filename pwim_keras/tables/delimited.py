"""CSV, TSV and their kin. `csv` splits the rows; this finds the separator and the quoting."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice, pairwise, product, tee
from typing import Any

from pwim_keras.errors import InputError
from pwim_keras.tables import formulas, limits
from pwim_keras.tables.decoding import TextFile
from pwim_keras.tables.header import FENCE, grid_table
from pwim_keras.tables.hints import Hints
from pwim_keras.tables.options import FileOptions, Quoting
from pwim_keras.tables.streams import first_bytes
from pwim_keras.tables.table import NumberedRow, Table
from pwim_keras.wording import quoted

SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma"}
# Hides a text's own carriage return from `csv`. No decoded file holds a lone surrogate.
_INNER_RETURN = "\udc0d"
_LONE_RETURN = re.compile("\r[^\r\n]")
_NEEDLESS_QUOTES = re.compile(rf'"\w[^",;\r\n{_INNER_RETURN}]*(?<! )"')
EXCEL_HINT = re.compile(r'"?sep=(.)"?[\r\n]')


class _BadQuoting(InputError):
    pass


@dataclass(frozen=True)
class Splitter:
    """One way to split a file into rows."""

    text: TextFile
    options: FileOptions
    separator: str
    quoting: Quoting = "csv"
    padded: bool = False  # a space follows every separator
    gaps: int = 1  # the usual number of separators on a line

    def reader(self, lines: Iterable[str], *, strict: bool = True) -> Any:
        # The setting is process-wide, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_CHARACTERS))
        return csv.reader(
            lines,
            delimiter=self.separator,
            skipinitialspace=self.padded,
            quoting=csv.QUOTE_NONE if self.quoting == "none" else csv.QUOTE_MINIMAL,
            escapechar="\\" if self.quoting == "backslash" else None,
            strict=strict,
        )

    def rows(self) -> Iterator[tuple[int, list[str], str]]:
        """Each row's first line number, its cells, and the text that it was made of."""
        line, hiding = 1, False

        def blocks() -> Iterator[Iterable[str]]:
            nonlocal hiding
            size, before = 0, 0
            for block in self.text.blocks():
                whole = "".join(block)
                size, before = size + len(whole) if line == before else 0, line
                if size > limits.MAX_ROW_CHARACTERS:
                    raise self.refusal(line, "a quote opens a row that does not end")
                hiding = hiding or bool(_LONE_RETURN.search(whole))
                yield chain.from_iterable(map(self._at_returns, block)) if hiding else block

        lines, copies = tee(chain.from_iterable(blocks()))
        reader = self.reader(lines)
        try:
            for cells in reader:
                more = reader.line_num - line
                source = "".join(islice(copies, more + 1)) if more else next(copies)
                if hiding and _INNER_RETURN in source:
                    cells = [cell.replace(_INNER_RETURN, "\r") for cell in cells]
                yield line, cells, source
                line += more + 1
        except csv.Error as error:
            if "field limit" in str(error) and reader.line_num == line:
                raise limits.cell_too_long(f"{self.text.name}, line {line}") from None
            raise self.refusal(line, "a quoted cell is not closed properly") from None

    def refusal(self, line: int, cause: str) -> InputError:
        words = ", or settle it with {} (a quote is an ordinary character) or {}"
        cure = self.options.advice(words, "quoting", "none", "csv")
        return _BadQuoting(
            f"{self.text.name}, line {line}: {cause}. Repair the quotes there{cure}."
        )

    def _at_returns(self, line: str) -> list[str]:
        """A carriage return within a line ends a row only if there are full rows on both sides."""
        content = line.rstrip("\r\n")
        if "\r" in content:
            parts = re.findall("[^\r]*\r\n?|[^\r]+", line)
            if all(part.count(self.separator) >= self.gaps for part in parts if part.strip()):
                return parts
        return [content.replace("\r", _INNER_RETURN) + line[len(content) :]]


@dataclass
class _Survey:
    """What one pass over the whole file found."""

    splitter: Splitter
    widths: dict[int, int] = field(default_factory=lambda: defaultdict(int))  # rows by cells
    width: int = 0  # without the empty cells that end a row
    bare: int = 0  # rows that hold a quote which no CSV writer would have left like that
    wrapped: int = 0  # rows with a properly quoted cell
    swallowing: int = 0  # the line where a quoted cell holds what look like whole rows
    guarded: bool = False  # a cell starts with an apostrophe that keeps a formula from running

    @property
    def irregular(self) -> int:
        return sum(self.widths.values()) - max(self.widths.values(), default=0)

    @property
    def usual(self) -> int:
        return max(self.widths, key=self.widths.__getitem__)


def read_delimited(text: TextFile, options: FileOptions, hints: Hints) -> Table:
    marked = text.encoding != "utf-8" or first_bytes(text.file, 3) == "\ufeff".encode()
    start = text.start(2**18)
    stated = EXCEL_HINT.match(start)
    separator = options.separator or (stated[1] if stated else find_separator(text, hints))
    if not start.strip():
        raise limits.empty(text.name)
    if separator is None:
        raise InputError(
            f"{text.name} has only one column: no tab, comma, semicolon or pipe divides its lines."
            + options.advice(" If something else divides the cells, give {}.", "separator")
        )
    gaps = Counter(line.count(separator) for line in re.split("[\r\n]", start) if separator in line)
    usual_gaps = max(gaps, key=gaps.__getitem__, default=1)
    padded = _is_padded(start, separator)
    splitter = Splitter(text, options, separator, options.quoting or "csv", padded, usual_gaps)
    survey = _survey(splitter) if options.quoting else _find_quoting(splitter)
    splitter = survey.splitter

    manner = {"none": ", quotes as typed", "backslash": ", backslash escapes"}
    manner["csv"] = ", CSV quoting" if survey.wrapped else ""
    kind = f"{SEPARATORS.get(separator, quoted(separator))}-separated"
    description = f"{kind}, {text.description}{manner[splitter.quoting]}"
    grid = ((line, cells) for line, cells, _ in islice(splitter.rows(), bool(stated), None))
    # Where any formula stands unguarded, the apostrophes are the texts' own.
    if survey.guarded and not any(
        cell[:1] != "'" and formulas.needs_guard(cell) for row in splitter.rows() for cell in row[1]
    ):
        grid = ((line, formulas.unguarded(cells)) for line, cells in grid)
        description += ", without the ' that guards a leading =, +, - or @"
    table = grid_table(text.name, "delimited", grid, survey.width, options, hints, description)
    table.separator, table.marked, table.size = separator, marked, sum(survey.widths.values())
    usual = len(table.header) if table.header else survey.usual
    if separator != "\t" and usual < survey.width:
        table.rows = _refusing_split_texts(table.name, table.rows, usual, separator)
    return table


def find_separator(text: TextFile, hints: Hints) -> str | None:
    """Of the characters that could divide the cells, the one that does so most like a table's."""
    start = text.start(2**18)
    lines = first_lines(start)
    is_cut = len(lines) > 1900 or len(start) > 2**15
    named = "," if text.name.lower().removesuffix(".gz").endswith(".csv") else "\t"
    ranks = {}
    quotings: list[Quoting] = ["csv", "none"]
    for separator, quoting in product(filter(start.__contains__, SEPARATORS), quotings):
        splitter = Splitter(text, FileOptions(), separator, quoting, _is_padded(start, separator))
        rows = [row for row in splitter.reader(lines, strict=False) if "".join(row).strip()]
        rows = rows[:-1] if is_cut and len(rows) > 1 else rows
        divided = [row for row in rows if len(row) > 1]
        has_names = any(
            hints.is_header(r) or Hints().is_header(r) for r in rows[:30] if 1 < len(r) < 200
        )
        if divided and (has_names or len(divided) >= 0.3 * len(rows)):
            firm = [0 if splitter.padded else _firm_gaps(row, separator) for row in divided]
            shares = [count / len(rows) for count in (sum(map(bool, firm)), len(divided))]
            rank = len({*map(len, rows)}) == 1, has_names, *shares, separator == "\t"
            ranks[(*rank, separator == named, sum(firm), separator != ",")] = separator
    return ranks[max(ranks)] if ranks else None


def first_lines(start: str) -> list[str]:
    """Those that are not blank; of a table in a block of Markdown, only its own."""
    lines = list(filter(str.strip, re.findall(r"[^\r\n]+[\r\n]*", start)[:2000]))
    fences = [*(at for at, line in enumerate(lines) if FENCE.fullmatch(line)), len(lines)]
    return lines[fences[0] + 1 : fences[1]] if len(fences) > 1 and fences[0] < 4 else lines


def _firm_gaps(row: list[str], separator: str) -> int:
    """How many of its separators could be neither punctuation nor a decimal comma."""
    return sum(
        separator == "\t"
        or not (
            right[:1] == " " or (separator == "," and re.fullmatch(r"\d\d", left[-1:] + right[:1]))
        )
        for left, right in pairwise(row)
    )


def _is_padded(start: str, separator: str) -> bool:
    unquoted = re.sub(r'"[^"]*"', '""', start)
    followers = Counter(re.findall(f'{re.escape(separator)}(?=([^"\r\n]))', unquoted))
    del followers[separator]
    return separator != "\t" and followers[" "] > 0.95 * followers.total()


def _find_quoting(splitter: Splitter) -> _Survey:
    """CSV quoting if the whole file obeys it, else quotes as typed if that leaves rows whole."""
    literal = replace(splitter, quoting="none")
    tabs = splitter.separator == "\t"
    try:
        survey = _survey(splitter)
    except _BadQuoting as error:
        if any('\\"' in line for line in splitter.text.lines()):
            with suppress(_BadQuoting):
                survey = _survey(replace(splitter, quoting="backslash"))
                if not (survey.bare or survey.swallowing):
                    return survey
        as_typed = _survey(literal)
        # Mostly proper quoting with one slip is a damaged CSV file, not another convention.
        if as_typed.wrapped > as_typed.bare or (as_typed.irregular > 1 and not tabs):
            raise error from None
        return as_typed
    if survey.swallowing:
        as_typed = _survey(literal)
        if tabs and as_typed.wrapped <= as_typed.bare and as_typed.irregular <= survey.irregular:
            return as_typed
        cause = "a quoted cell runs over lines that look like rows of their own"
        raise splitter.refusal(survey.swallowing, cause)
    if survey.bare >= max(1, survey.wrapped):
        return min(_survey(literal), survey, key=lambda found: found.irregular)
    return survey


def _survey(splitter: Splitter) -> _Survey:
    survey, separator = _Survey(splitter), splitter.separator
    gap = re.escape(separator)
    inside = r'(?:[^"\\]++|\\.)*+' if splitter.quoting == "backslash" else r'(?:[^"]++|"")*+'
    wrapped_cell = re.compile(rf'{gap} ?"{inside}"(?={gap}|[\r\n]|$)', re.DOTALL)
    in_doubt = separator == "\t" or splitter.quoting != "csv"
    for line, cells, source in splitter.rows():
        width = len(cells)
        while width and not cells[width - 1].strip():
            width -= 1
        if not width:
            continue
        survey.widths[len(cells)] += 1
        if width > survey.width:
            limits.check_width(f"{splitter.text.name}, line {line}", width)
            survey.width = width
        if "'" in source and not survey.guarded:
            survey.guarded = formulas.unguarded(cells) != cells
        if '"' not in source:
            continue
        if in_doubt:
            bare = '"' in wrapped_cell.sub("", separator + source) or _is_quotation(source)
            survey.bare, survey.wrapped = survey.bare + bare, survey.wrapped + (not bare)
        inner = source.rstrip("\r\n")
        if ("\n" in inner or "\r" in inner) and _are_rows(inner, separator, survey.usual):
            survey.swallowing = survey.swallowing or line
    return survey


def _is_quotation(line: str) -> bool:
    """Whether, between tabs, one text stands in quotes that it does not need and one in none."""
    cells = line.rstrip("\r\n").split("\t")
    return (
        all(cell.count('"') % 2 == 0 for cell in cells)
        and any(_NEEDLESS_QUOTES.fullmatch(cell) for cell in cells)
        and any(" " in cell and '"' not in cell for cell in cells)
    )


def _are_rows(source: str, separator: str, width: int) -> bool:
    """Whether the lines of one row would each be a full row without its quotes."""
    filled, gaps = filter(str.strip, re.split("[\r\n]", source)), max(1, width - 1)
    if separator == "\t":
        return all(line.count("\t") >= gaps for line in filled)
    # In prose a space follows the comma.
    return all(line.count(separator) - line.count(f"{separator} ") == gaps for line in filled)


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
