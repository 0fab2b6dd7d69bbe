"""What a user may state about a source of pairs instead of leaving it to the reader's guess."""

from dataclasses import dataclass, fields
from typing import get_args

from pwim_keras.data.task import TaskKind
from pwim_keras.errors import InputError
from pwim_keras.tables.options import FileOptions


@dataclass(frozen=True, kw_only=True)
class ReadOptions(FileOptions):
    """`FileOptions`, and what the columns and labels mean.

    Attributes:
        text_a, text_b, label, group: A column's name, its number counted from 1, or a path into
            nested values such as "labels.score".
        positive: The label that means yes.
        skip_labels: Labels whose rows are left out, such as "unsure".
        task: What the labels mean.
    """

    text_a: str | int | None = None
    text_b: str | int | None = None
    label: str | int | None = None
    group: str | int | None = None
    positive: str | int | None = None
    skip_labels: tuple[str, ...] = ()
    task: TaskKind | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        skipped = [self.skip_labels] if isinstance(self.skip_labels, str) else self.skip_labels
        object.__setattr__(self, "skip_labels", tuple(map(str, skipped)))
        if self.task not in (None, *(allowed := get_args(TaskKind))):
            raise InputError(f"Unknown task {self.task!r}. Choose from {', '.join(allowed)}.")

    @property
    def columns(self) -> dict[str, str | int]:
        """The stated columns, by role."""
        roles = ("text_a", "text_b", "label", "group")
        return {role: column for role in roles if (column := getattr(self, role)) is not None}


KEYWORDS = tuple(field.name for field in fields(ReadOptions) if field.name != "offered")
