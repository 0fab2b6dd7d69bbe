"""Bytes to lines of text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO, TextIO

from pwim_keras.data.limits import MAX_ROW_CHARACTERS
from pwim_keras.data.streams import CHUNK_BYTES, first_bytes
from pwim_keras.errors import InputError

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_SAMPLE_BYTES = 2**16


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
    if not known and start.count(0) > len(start) / 50:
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
    guess = _guess(sample)
    if guess is None or _first_bad_line(file, guess) is not None:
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


def _guess(sample: bytes) -> str | None:
    import chardet

    guess = chardet.detect(sample)["encoding"]
    return codecs.lookup(guess).name if guess else None
