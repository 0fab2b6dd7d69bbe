"""What a user may state about a source of pairs instead of leaving it to the reader's guess."""

from dataclasses import dataclass
from dataclasses import fields as fields_of
from typing import get_args

from pwim_keras.data.records import Field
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
        fields: For records, the columns to use. "title=name" pairs up two names.
        id: The column of a table's ids, or two names as for `fields`.
        left_id, right_id: In a file of id pairs, the columns of the two ids.
        trained: The fields of the run that will read the rows, if there is one yet.
    """

    text_a: str | int | None = None
    text_b: str | int | None = None
    label: str | int | None = None
    group: str | int | None = None
    positive: str | int | None = None
    skip_labels: tuple[str, ...] = ()
    task: TaskKind | None = None
    fields: tuple[str, ...] = ()
    id: str | None = None
    left_id: str | int | None = None
    right_id: str | int | None = None
    trained: tuple[Field, ...] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("skip_labels", "fields"):
            given = getattr(self, name)
            object.__setattr__(
                self, name, tuple(map(str, [given] if isinstance(given, str) else given))
            )
        if self.task not in (None, *(allowed := get_args(TaskKind))):
            raise InputError(f"Unknown task {self.task!r}. Choose from {', '.join(allowed)}.")

    @property
    def columns(self) -> dict[str, str | int]:
        """The stated columns, by role."""
        roles = ("text_a", "text_b", "label", "group")
        return {role: column for role in roles if (column := getattr(self, role)) is not None}


KEYWORDS = tuple(
    field.name for field in fields_of(ReadOptions) if field.name not in ("offered", "trained")
)
