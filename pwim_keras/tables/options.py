"""What a user may state instead of leaving it to the reader's guess."""

import codecs
from dataclasses import dataclass
from typing import Literal, get_args

from pwim_keras.data.task import TaskKind
from pwim_keras.errors import InputError

Quoting = Literal["csv", "backslash", "none"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Overrides for reading pairs. Whatever is left at its default is inferred.

    Attributes:
        text_a, text_b, label, group: A column's name, or its number counted from 1.
        positive: The label that means yes.
        skip_labels: Labels whose rows are left out, such as "unsure".
        task: What the labels mean.
        encoding: A Python codec name.
        separator: One character.
        header: Whether a row names the columns.
        quoting: "csv" doubles a quote inside a quoted cell, "backslash" escapes it, and with
            "none" a quote is an ordinary character.
        sheet: A workbook's sheet, by name or by number counted from 1.
    """

    text_a: str | int | None = None
    text_b: str | int | None = None
    label: str | int | None = None
    group: str | int | None = None
    positive: str | int | None = None
    skip_labels: tuple[str, ...] = ()
    task: TaskKind | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    quoting: Quoting | None = None
    sheet: str | int | None = None

    def __post_init__(self) -> None:
        skipped = [self.skip_labels] if isinstance(self.skip_labels, str) else self.skip_labels
        object.__setattr__(self, "skip_labels", tuple(map(str, skipped)))
        for name, allowed in (("task", get_args(TaskKind)), ("quoting", get_args(Quoting))):
            if (value := getattr(self, name)) not in (None, *allowed):
                raise InputError(f"Unknown {name} {value!r}. Choose from {', '.join(allowed)}.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(
                f"{self.separator!r} cannot separate cells. Give --separator one character, or tab."
            )
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
                codecs.getincrementaldecoder(self.encoding)
            except (LookupError, ValueError):
                raise InputError(
                    f"Unknown encoding {self.encoding!r}. Try utf-8, utf-16 or cp1252."
                ) from None
