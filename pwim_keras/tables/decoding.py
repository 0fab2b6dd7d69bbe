"""Bytes to lines of text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO, TextIO

from pwim_keras.errors import InputError
from pwim_keras.tables.limits import MAX_ROW_CHARACTERS
from pwim_keras.tables.streams import CHUNK_BYTES, first_bytes

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_SAMPLE_BYTES = 2**16
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a]")
# What Windows and spreadsheets save. On a short sample a rarer encoding often fits by chance.
_LATIN = ("cp1252", "cp1250", "cp1254", "cp1257", "cp1258", "mac-roman", "cp850", "cp437")
_OTHER_SCRIPTS = (
    *("cp1251", "koi8-r", "cp866", "cp1253", "cp1255", "cp1256", "cp874", "tis-620"),
    *("cp932", "shift_jis", "shift_jis_2004", "euc_jp", "euc_jis_2004"),
    *("gb18030", "big5", "big5hkscs", "cp949", "euc_kr"),
)


@dataclass(frozen=True)
class TextFile:
    """A file whose every byte is known to decode."""

    file: BinaryIO
    name: str
    encoding: str
    guessed: bool = False

    @property
    def description(self) -> str:
        name = self.encoding.upper() if self.encoding.startswith("utf") else self.encoding
        return f"{name} (a guess; --encoding changes it)" if self.guessed else name

    @property
    def is_plain_utf8(self) -> bool:
        return self.encoding == "utf-8" and not _marked(first_bytes(self.file, 4))

    @contextmanager
    def _opened(self, newline: str) -> Iterator[TextIO]:
        self.file.seek(0)
        text = io.TextIOWrapper(self.file, self.encoding, newline=newline)
        try:
            yield text
        finally:
            if not self.file.closed:
                text.detach()

    def start(self, characters: int) -> str:
        with self._opened("") as text:
            return text.read(characters).lstrip("\ufeff")

    def lines(self) -> Iterator[str]:
        """From the start, with their endings. Finish or drop one pass before the next."""
        # Where lines end in a line feed, a lone carriage return is part of somebody's text.
        start = self.start(_SAMPLE_BYTES)
        feeds = start.count("\n")
        with self._opened("\n" if feeds > start.count("\r") - start.count("\r\n") else "") as text:
            number = 0
            while line := text.readline(MAX_ROW_CHARACTERS + 1):
                number += 1
                if len(line) > MAX_ROW_CHARACTERS:
                    raise InputError(
                        f"{self.name}, line {number} has more than {MAX_ROW_CHARACTERS:,} "
                        "characters, which is the limit. Keep one pair a line."
                    )
                # Joined files have a mark in the middle, and DOS ends a file with Ctrl-Z.
                if line != "\x1a":
                    yield line.lstrip("\ufeff")


def decode(file: BinaryIO, name: str, stated: str | None) -> TextFile:
    """Take the stated encoding, else a byte-order mark, else strict UTF-8, else a guess."""
    start = first_bytes(file, _SAMPLE_BYTES)
    known = stated or _marked(start) or _unmarked_utf16(start)
    encoding = codecs.lookup(known or "utf-8").name
    if not known and len(_BINARY.findall(start)) > max(8, len(start) / 20):
        raise _not_text(name)
    line = _first_bad_line(file, encoding)
    if line is None:
        return TextFile(file, name, encoding)
    if known:
        raise InputError(
            f"{name}, line {line} is not valid {encoding}. Repair that line, or name the right "
            "encoding with --encoding."
        )
    sample = _lines_beyond_ascii(file)
    as_utf8 = sample.decode("utf-8", "replace")
    broken = as_utf8.count("\ufffd")
    # Other encodings form valid UTF-8 by chance only now and then, and mostly in East Asian text.
    if len(re.findall("[^\x00-\x7f]", as_utf8)) - broken >= broken:
        raise InputError(
            f"{name} is UTF-8, except on line {line}. Repair that line, or save the file again "
            "as UTF-8; --encoding overrides this."
        )
    guess = next((e for e in _guesses(sample) if _first_bad_line(file, e) is None), None)
    if guess is None:
        raise InputError(
            f"{name}, line {line} is not UTF-8, and no other encoding fits. Name it with "
            "--encoding, or save the file as UTF-8."
        )
    return TextFile(file, name, guess, guessed=True)


def _not_text(name: str) -> InputError:
    return InputError(f"{name} is not text. Give a CSV, TSV, JSON, xlsx or Parquet file.")


def _marked(start: bytes) -> str | None:
    return next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)


def _unmarked_utf16(start: bytes) -> str | None:
    """Separators and line ends put a zero into every second byte, in any script."""
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) < max(2, len(start) / 100) or min(even, odd) > max(even, odd) / 4:
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _first_bad_line(file: BinaryIO, encoding: str) -> int | None:
    file.seek(0)
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    try:
        while chunk := file.read(CHUNK_BYTES):
            line += decoder.decode(chunk).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object[: error.start].count(b"\n")
    except UnicodeError:  # UTF-16 without its mark
        return line
    return None


def _lines_beyond_ascii(file: BinaryIO) -> bytes:
    """The only lines that tell encodings apart; they may be far into the file."""
    file.seek(0)
    sample = bytearray()
    while len(sample) < _SAMPLE_BYTES and (line := file.readline(CHUNK_BYTES)):
        if not line.isascii():
            sample += line
    return bytes(sample)


def _guesses(sample: bytes) -> list[str]:
    import chardet

    # Other scripts fill whole words with high bytes; Western text has one or two at a time.
    other_script = re.search(rb"[\x80-\xff]{3}|(?:[\x81-\xff][\x40-\xff]){4}", sample)
    usual = _LATIN + _OTHER_SCRIPTS if other_script else _LATIN
    found = [guess["encoding"] for guess in chardet.detect_all(sample, ignore_threshold=True)]
    names = [codecs.lookup(name).name for name in found if name]
    names = [{"iso8859-1": "cp1252", "iso8859-9": "cp1254"}.get(name, name) for name in names]
    names = [name for name in names if name in usual]
    return sorted(names[:5], key=lambda name: _is_garbled(sample.decode(name, "replace")))


def _is_garbled(text: str) -> bool:
    """Whether it has what a wrong code page gives: line drawing, or capitals within words."""
    odd = len(re.findall("[\u2500-\u259f]|[a-z][À-ÖØ-Þ]", text))
    return odd > len(re.findall("[^\x00-\x7f]", text)) / 10
