"""Files of single texts, one a line."""

import csv
import re
from collections.abc import Iterator

from pwim_keras.errors import InputError
from pwim_keras.tables import vocabulary
from pwim_keras.tables.decoding import TextFile
from pwim_keras.tables.delimited import find_separator
from pwim_keras.tables.options import ReadOptions
from pwim_keras.tables.table import NumberedRow, Table

_SAMPLE_CHARACTERS = 2**16


def is_plain_lines(text: TextFile, options: ReadOptions, column: str | int | None) -> bool:
    """Whether the commas in a file belong to its prose rather than to a table."""
    if options.separator:
        return False
    start = text.start(_SAMPLE_CHARACTERS)
    separator = find_separator(start)
    if separator is None:
        return True
    lines = [line for line in re.split("[\r\n]+", start) if line.strip()]
    divider = re.compile(rf"{re.escape(separator)}(?! |\d{{3}}\b)" if separator != "\t" else "\t")
    names = {vocabulary.plain(name) for name in lines[0].split(separator)}
    if len(names) > 1 and names & {*vocabulary.TEXT_NAMES, "id", vocabulary.plain(str(column))}:
        return False
    rows = re.split("[\r\n]+", re.sub(r'"[^"]*"', "x", start).strip())
    return sum(bool(divider.search(row)) for row in rows) < 0.8 * len(rows)


def read_lines(text: TextFile, options: ReadOptions, column: str | int | None) -> Table:
    """A spreadsheet saves a single column with a header and CSV quoting; a list has neither."""
    first = re.split("[\r\n]", text.start(_SAMPLE_CHARACTERS).strip())[0].strip('" ')
    spreadsheet = text.name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
    named = options.header
    if named is None:
        named = vocabulary.plain(first) in vocabulary.TEXT_NAMES or first == column
    quoted = options.quoting == "csv" or (options.quoting is None and (named or spreadsheet))

    def rows() -> Iterator[NumberedRow]:
        if not quoted:
            yield from ((n, [line.rstrip("\r\n")]) for n, line in enumerate(text.lines(), 1))
            return
        reader = csv.reader(text.lines(), delimiter="\0", strict=True)
        line = 1
        try:
            for cells in reader:
                yield line, ["\0".join(cells)]
                line = reader.line_num + 1
        except csv.Error:
            raise InputError(
                f"{text.name}, line {line}: a quoted text is not closed properly. Repair it, or "
                "give --quoting none if a quote is an ordinary character."
            ) from None

    filled = (row for row in rows() if row[1][0].strip())
    if named:
        next(filled, None)
    note = f"Read as one text a line, {text.description}, {'a' if named else 'no'} header."
    return Table(text.name, "lines", [first if named else "text"], filled, notes=[note])
