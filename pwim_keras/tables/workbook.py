"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO
from xml.etree import ElementTree

from pwim_keras.errors import InputError
from pwim_keras.tables.header import grid_table
from pwim_keras.tables.hints import Hints
from pwim_keras.tables.limits import MAX_SHEET_CELLS, check_unpacked_size, check_width, empty
from pwim_keras.tables.options import FileOptions
from pwim_keras.tables.profile import profile
from pwim_keras.tables.streams import CHUNK_BYTES
from pwim_keras.tables.table import NumberedRow, Table, cell_texts
from pwim_keras.wording import listed, option, quoted

# Cells that only carry a style close at once, and take no room.
_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>""")
_SHARED = re.compile(rb't="s"[^<>]{0,100}>\s*<v>(\d{1,9})<')
# A formula whose value is an empty text has the type "str".
_UNCALCULATED = re.compile(
    rb"""[<:]c\s(?![^<>]*"str")[^<>]*?\br="(\w+)"[^<>]*>\s*<(?:\w+:)?f\b[^<>]*"""
    rb"""(?:/>|>[^<]*</[\w:]+>)\s*(?:<[\w:]+\s*/>|<[\w:]+></[\w:]+>)?\s*</(?:\w+:)?c>"""
)
_FORMULA = re.compile(rb"[<:]c\s[^<>]*>\s*<(?:\w+:)?f\b")
_BESIDE_CELLS = re.compile(r"/(\w*comment|media/|charts/)", re.IGNORECASE)
DOUBTS = "doubtful"  # a result's second sheet


def read_workbook(
    file: BinaryIO, name: str, options: FileOptions, hints: Hints, single: bool
) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        _check_size(file, name)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if options.sheet is None and [own.name for own in sheets[1:]] == [DOUBTS]:
            title = sheets[not single and _holds_the_pairs(book)].name
        elif options.sheet is None:
            visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            title = _best_sheet(book, visible or [s.name for s in sheets], name, options, hints)
        else:
            title = _stated_sheet(str(options.sheet), [sheet.name for sheet in sheets], name)
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        _check_formulas(file, name, title)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"{name} is a damaged or locked workbook ({quoted(str(error), 80)}). Save it again."
        ) from None
    check_width(name, sheet.width)
    description = f"a workbook, sheet {quoted(title)}"
    return grid_table(name, "xlsx", _rows(sheet), sheet.width, options, hints, description)


def _rows(sheet: Any) -> Iterator[NumberedRow]:
    if not sheet.width:
        return
    # A merged cell shows its value beside every row that it spans: one question, many answers.
    top, left = sheet.start
    merged: dict[int, list[tuple[int, int]]] = {}
    for (first, column), (last, _) in sheet.merged_cell_ranges or []:
        if last > first and left <= column < left + sheet.width:
            merged.setdefault(first, []).append((column - left, last))
    spanning: dict[int, tuple[int, Any]] = {}
    for index, row in enumerate(sheet.iter_rows()):
        if index < top:
            continue
        # Excel keeps every number as a float.
        row = [
            int(c) if isinstance(c, float) and c.is_integer() and abs(c) < 2**53 else c for c in row
        ]
        spanning = {column: span for column, span in spanning.items() if span[0] >= index}
        for column, (_, value) in spanning.items():
            row[column] = value
        spanning |= {column: (last, row[column]) for column, last in merged.get(index, [])}
        yield index + 1, row


def _holds_the_pairs(book: Any) -> bool:
    """Whether a result's second sheet has been filled in, or its first has no pairs."""
    first, second = (book.get_sheet_by_index(at, load_merged_cells=False) for at in (0, 1))
    is_links = "left_id" in next(iter(first.to_python(nrows=1)), ())
    return not is_links or any(row[0] != "" for row in second.to_python()[1:])


def _stated_sheet(wanted: str, titles: list[str], name: str) -> str:
    for title in titles:
        if title.casefold() == wanted.casefold():
            return title
    if wanted.isdecimal() and 1 <= int(wanted) <= len(titles):
        return titles[int(wanted) - 1]
    raise InputError(
        f"{name} has no sheet {quoted(wanted)}. Give {option('sheet')} one of "
        f"{listed(map(quoted, titles))}."
    )


def _best_sheet(book: Any, titles: list[str], name: str, options: FileOptions, hints: Hints) -> str:
    if len(titles) == 1:
        return titles[0]
    ranks = {
        title: _promise(book.get_sheet_by_name(title, load_merged_cells=True), hints)
        for title in titles
    }
    best = [title for title in titles if ranks[title] == max(ranks.values())]
    if not any(ranks.values()):
        raise empty(name)
    if len(best) > 1:
        raise InputError(
            f"{name}: more than one sheet could hold the rows: {listed(map(quoted, best))}. "
            + (options.advice("Choose with {}.", "sheet") or "Save the right one by itself.")
        )
    return best[0]


def _promise(sheet: Any, hints: Hints) -> int:
    """0 for an empty sheet, 1 for notes or a summary, 2 for a table of texts."""
    rows = [cell_texts(row) for _, row in islice(_rows(sheet), 100)]
    columns = [profile(column, hints) for column in zip(*rows, strict=True)]
    texts = sum(column.kind == "text" and len(column.values) > 2 for column in columns)
    named = any(map(hints.is_header, rows[:-1]))
    return 2 if named or (texts > 1 and len(columns) > 2) else int(bool(rows))


def _check_formulas(file: BinaryIO, name: str, title: str) -> None:
    """A program may write a formula without its value, which would be read as an empty cell."""
    with zipfile.ZipFile(file) as archive:

        def part(ending: str) -> zipfile.ZipInfo:
            return next(m for m in archive.infolist() if m.filename.lower().endswith(ending))

        def attributes(ending: str, key: str, value: str) -> dict[str, str]:
            elements = ElementTree.fromstring(archive.read(part(ending))).iter()
            found = next(each for each in elements if each.get(key) == value)
            return {key.rpartition("}")[2]: value for key, value in found.items()}

        link = attributes(
            "workbook.xml.rels", "Id", attributes("workbook.xml", "name", title)["id"]
        )
        for piece in _pieces(archive, part(link["Target"].lower().lstrip("./"))):
            if cell := _UNCALCULATED.search(piece):
                raise InputError(
                    f"{name}, cell {cell[1].decode()} has a formula but not its value. Open the "
                    "workbook in a spreadsheet program and save it, which stores the values."
                )


def holds_more_than_values(file: BinaryIO) -> bool:
    """Whether it has a formula, a comment or a picture, which reading its cells leaves behind."""
    with zipfile.ZipFile(file) as archive:
        return any(
            _BESIDE_CELLS.search(part.filename) or any(map(_FORMULA.search, _pieces(archive, part)))
            for part in archive.infolist()
        )


def _check_size(file: BinaryIO, name: str) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could take all the memory."""
    packed = file.seek(0, 2)
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        if not any(member.filename.lower().endswith("workbook.xml") for member in members):
            raise InputError(
                f"{name} is a zip archive but not an xlsx workbook. Unpack it, or save it as xlsx "
                "or CSV."
            )
        unpacked = sum(member.file_size for member in members)
        check_unpacked_size(name, packed, unpacked, "Save the sheet as CSV.")
        lengths = [0]
        for member in members:
            if member.filename.lower().endswith("sharedstrings.xml"):
                lengths = _shared_lengths(_pieces(archive, member))
        for member in members:
            rows = columns = 0
            for piece in _pieces(archive, member):
                if cells := _FILLED_CELL.findall(piece):
                    letters, numbers = zip(*cells, strict=True)
                    columns = max(columns, *map(_column_number, set(letters)))
                    rows = max(rows, *map(int, set(numbers)))
                # A text is stored once, but copied into every cell that shows it.
                unpacked += sum(lengths[int(n) % len(lengths)] for n in _SHARED.findall(piece))
            check_unpacked_size(name, packed, unpacked, "Save the sheet as CSV.")
            if rows * columns > MAX_SHEET_CELLS:
                raise InputError(
                    f"{name} has a sheet of {rows:,} rows by {columns:,} columns; the limit is "
                    f"{MAX_SHEET_CELLS:,} cells. Clear any stray cell far from the table, or save "
                    "the sheet as CSV."
                )


def _pieces(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """A part of the workbook in pieces that cut no cell's opening in two."""
    rest = b""
    with archive.open(member) as part:
        while chunk := part.read(CHUNK_BYTES):
            chunk = rest + chunk
            last = max(chunk.rfind(tag, -1000) for tag in (b"<c ", b"<si>"))
            piece, rest = (chunk[:last], chunk[last:]) if last > 0 else (chunk, b"")
            yield piece
    yield rest


def _shared_lengths(pieces: Iterator[bytes]) -> list[int]:
    lengths = [0]
    for piece in pieces:
        continued, *started = piece.split(b"<si>")
        lengths[-1] += len(continued)
        lengths += map(len, started)
    return lengths[1:] or [0]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))
