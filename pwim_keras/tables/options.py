"""What a user may state about a file instead of leaving it to the reader's guess."""

import codecs
from dataclasses import dataclass
from typing import Literal, get_args

from pwim_keras.errors import InputError
from pwim_keras.wording import option

Quoting = Literal["csv", "backslash", "none"]


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """Whatever is left at its default is inferred.

    Attributes:
        encoding: A Python codec name.
        separator: One character.
        header: Whether a row names the columns.
        quoting: "csv" doubles a quote inside a quoted cell, "backslash" escapes it, and with
            "none" a quote is an ordinary character.
        sheet: A workbook's sheet, by name or by number counted from 1.
        offered: Which of these the user can give for this file, if not all.
    """

    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    quoting: Quoting | None = None
    sheet: str | int | None = None
    offered: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.quoting not in (None, *(allowed := get_args(Quoting))):
            raise InputError(f"Unknown quoting {self.quoting!r}. Choose from {', '.join(allowed)}.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(
                f"{self.separator!r} cannot separate cells. Give {option('separator')} one "
                "character, such as a tab."
            )
        try:
            "".encode(self.encoding or "utf-8")
            codecs.getincrementaldecoder(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(
                f"Unknown encoding {self.encoding!r}. Try utf-8, utf-16 or cp1252."
            ) from None

    def advice(self, words: str, name: str, *values: object) -> str:
        """`words` with the option at each {}, or nothing if the user cannot give that option."""
        if self.offered is not None and name not in self.offered:
            return ""
        return words.format(*(option(name, value) for value in values or [None]))
