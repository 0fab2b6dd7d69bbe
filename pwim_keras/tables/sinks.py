"""Rows to bytes, one class a format. Parquet's is in `parquet`."""

import csv
import datetime
import json
import math
import re
import tempfile
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, BinaryIO

from pwim_keras.errors import InputError
from pwim_keras.tables.formulas import guarded
from pwim_keras.tables.table import ABSENT, cell_text, cell_texts

Columns = Sequence[Sequence[Any]]

_ENCODER = json.JSONEncoder(ensure_ascii=False, default=cell_text)
# What a terminal acts on, but for the tab and the line feed.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# The same and the line separators of Unicode, less what `json` escapes by itself.
_JSON_CONTROL = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_XLSX_ROWS, _XLSX_CHARACTERS = 1_048_576, 32_767


class Sink:
    guarded: frozenset[int] = frozenset()  # the columns in which a text had to change

    def write(self, columns: Columns) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Complete the file. Not called after a failure."""

    def close(self) -> None:
        """Free what is held. Always called."""


def json_line(value: Any) -> str:
    """Exact, and safe on a terminal."""
    return _JSON_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", _ENCODER.encode(value))


class DelimitedSink(Sink):
    def __init__(
        self, file: BinaryIO, header: Sequence[str] | None, separator: str, *, terminal: bool
    ) -> None:
        self._file, self._separator, self._terminal = file, separator, terminal
        if header:
            self.write([[name] for name in header])

    def write(self, columns: Columns) -> None:
        lines: list[str] = []
        # Only with its own line ending does `csv` quote the cells that hold either character of it.
        writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=self._separator)
        typed = list(map(cell_texts, columns))
        safe = list(map(guarded, typed))
        self.guarded |= {at for at, cells in enumerate(safe) if cells != typed[at]}
        writer.writerows(zip(*safe, strict=True))
        text = "".join([f"{line[:-2]}\n" for line in lines])
        if self._terminal:
            text = _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
        self._file.write(text.encode("utf-8", "backslashreplace"))


class JsonSink(Sink):
    """JSON Lines, or with `array` one JSON document."""

    def __init__(self, file: BinaryIO, names: Sequence[str], *, array: bool) -> None:
        self._file, self._names, self._array, self._empty = file, names, array, True

    def write(self, columns: Columns) -> None:
        lines = [
            json_line({k: v for k, v in zip(self._names, row, strict=True) if v is not ABSENT})
            for row in zip(*columns, strict=True)
        ]
        if self._array:
            text = ("[\n" if self._empty else ",\n") + ",\n".join(lines)
        else:
            text = "\n".join(lines) + "\n"
        self._empty = False
        self._file.write(text.encode())

    def finish(self) -> None:
        if self._array:
            self._file.write(b"[]\n" if self._empty else b"\n]\n")


class WorkbookSink(Sink):
    def __init__(self, file: BinaryIO, header: Sequence[str] | None, name: str) -> None:
        import xlsxwriter

        self._name = name
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        settings = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
        self._book = xlsxwriter.Workbook(file, {**settings, "tmpdir": self._scratch.name})
        self._bold = self._book.add_format({"bold": True})
        self._dates = {
            kind: self._book.add_format({"num_format": pattern})
            for kind, pattern in [
                (datetime.datetime, "yyyy-mm-dd hh:mm:ss"),
                (datetime.date, "yyyy-mm-dd"),
                (datetime.time, "hh:mm:ss"),
            ]
        }
        self.begin(None, header)

    def begin(self, title: str | None, header: Sequence[str] | None) -> None:
        """A sheet. Rows go into the last one that was begun."""
        self._sheet, self._row, self._widths = self._book.add_worksheet(title), 0, dict[int, int]()
        if header:
            self._sheet.freeze_panes(1, 0)
            self._sheet.set_row(0, None, self._bold)
            self.write([[name] for name in header])
            self._sheet.autofilter(0, 0, _XLSX_ROWS - 1, len(header) - 1)

    def write(self, columns: Columns) -> None:
        for at, cells in enumerate(columns if self._row < 1000 else ()):
            lengths = sorted(map(len, cell_texts(cells[:1000])))
            self._widths[at] = max(self._widths.get(at, 6), lengths[len(lengths) * 9 // 10])
            self._sheet.set_column(at, at, min(self._widths[at] + 3, 50))
        for row in zip(*columns, strict=True):
            if self._row == _XLSX_ROWS:
                raise self._too_big(f"more than {_XLSX_ROWS:,} rows")
            for column, cell in enumerate(row):
                self._write_cell(column, cell)
            self._row += 1

    def _write_cell(self, column: int, cell: Any) -> None:
        if isinstance(cell, bool):
            self._sheet.write_boolean(self._row, column, cell)
        # Excel keeps 15 digits, which would change a long id.
        elif isinstance(cell, int | float) and abs(cell) < 1e15 and math.isfinite(cell):
            self._sheet.write_number(self._row, column, cell)
        # Excel has no dates before 1900, and gives that year a 29 February.
        elif type(cell) in self._dates and getattr(cell, "year", 1901) > 1900:
            self._sheet.write_datetime(self._row, column, cell, self._dates[type(cell)])
        elif text := cell_text(cell).encode("utf-8", "backslashreplace").decode():
            if len(text) > _XLSX_CHARACTERS:
                raise self._too_big(f"a cell of more than {_XLSX_CHARACTERS:,} characters")
            if text.startswith("<r>") and text.endswith("</r>"):
                text += " "  # xlsxwriter would copy it into the sheet as markup
            self._sheet.write_string(self._row, column, text)

    def _too_big(self, what: str) -> InputError:
        return InputError(f"{self._name}: a workbook cannot hold {what}. Write CSV or Parquet.")

    def finish(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the system's own error

    def close(self) -> None:
        for sheet in self._book.worksheets():
            sheet.row_data_fh.close()
        self._scratch.cleanup()
