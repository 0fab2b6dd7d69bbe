"""What the page keeps beside a file of labels: its history, and the threshold if one was set."""

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from pwim_keras import atomic
from pwim_keras.errors import InputError

# A row's source and its id.
Key = tuple[str, str]


class Entry(BaseModel):
    """One step: for each pair its label before and after, or else the threshold's values."""

    what: str
    labels: list[tuple[Key, Key, str | None, str | None]] = []
    thresholds: tuple[float | None, float | None] | None = None
    is_undone: bool = False


class Journal(BaseModel):
    """`meant` has the pairs whose surprising labels the user has confirmed."""

    format: int = Field(default=1, le=1)
    threshold: float | None = Field(default=None, gt=0, lt=1)
    entries: list[Entry] = []
    meant: list[tuple[Key, Key]] = []

    @classmethod
    def beside(cls, labels: Any) -> "Journal":
        """It says nothing once its labels have been deleted."""
        if not isinstance(labels, str | os.PathLike) or not os.path.isfile(labels):  # noqa: PTH113
            return cls()
        try:
            return cls.model_validate_json(place(labels).read_bytes())
        except FileNotFoundError:
            return cls()
        except ValidationError:
            raise InputError(
                f"{place(labels)} is damaged, or from a newer pwim-keras. Delete it: it holds only "
                "the page's history and threshold."
            ) from None

    def write(self, labels: Path) -> None:
        atomic.write_text(place(labels), self.model_dump_json())


def place(labels: str | os.PathLike) -> Path:
    return Path(f"{labels}.pwim-review")
