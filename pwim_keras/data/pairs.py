"""Sentence pairs in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from pwim_keras.data.records import BETWEEN_FIELDS, Field
from pwim_keras.data.task import Task
from pwim_keras.errors import InputError
from pwim_keras.wording import counted


@dataclass(frozen=True, eq=False)
class Pairs:
    """Labelled pairs of texts.

    Attributes:
        text_a, text_b: The texts, as typed.
        labels: One number a pair; `task` says what it means.
        groups: For ranking, the question that each pair belongs to.
        source: Where the pairs came from, for messages.
        notes: How the source was read and what was left out, as lines to show the user.
        fields: For records. Each text is then a record's values, joined by "\\x1f".
    """

    text_a: list[str] = field(repr=False)
    text_b: list[str] = field(repr=False)
    labels: NDArray[np.float64] = field(repr=False)
    task: Task = field(default_factory=Task)
    groups: list[str] | None = field(default=None, repr=False)
    source: str = "pairs"
    notes: tuple[str, ...] = ()
    fields: tuple[Field, ...] = ()

    def __post_init__(self) -> None:
        columns = {name: getattr(self, name) for name in ("text_a", "text_b", "labels", "groups")}
        sizes = {name: len(column) for name, column in columns.items() if column is not None}
        if len(set(sizes.values())) > 1:
            found = ", ".join(f"{name} has {size:,}" for name, size in sizes.items())
            raise InputError(
                f"the columns differ in length: {found}. Give one value a pair in each."
            )
        object.__setattr__(self, "labels", np.asarray(self.labels, np.float64))

    def __len__(self) -> int:
        return len(self.text_a)

    @property
    def description(self) -> list[str]:
        """Where they came from and how they were read, for the user."""
        return [f"{self.source}: {counted(len(self), 'pair')}", *(f"  {n}" for n in self.notes)]

    def take(self, rows: Sequence[int] | NDArray[np.integer]) -> "Pairs":
        """The pairs at these positions, in this order."""
        return replace(
            self,
            text_a=[self.text_a[row] for row in rows],
            text_b=[self.text_b[row] for row in rows],
            labels=self.labels[np.asarray(rows, dtype=np.intp)],
            groups=None if self.groups is None else [self.groups[row] for row in rows],
        )

    def with_rows(
        self, text_a: Iterable[str], text_b: Iterable[str], labels: Sequence[float] | np.ndarray
    ) -> "Pairs":
        """Other pairs of the same kind."""
        return replace(
            self, text_a=list(text_a), text_b=list(text_b), labels=np.asarray(labels), groups=None
        )

    def with_fields(self, fields: tuple[Field, ...]) -> "Pairs":
        """As a run with these fields reads them. A run on texts reads the main field alone."""
        if self.fields and not fields:
            a, b = (
                [text.partition(BETWEEN_FIELDS)[0] for text in side]
                for side in (self.text_a, self.text_b)
            )
            return replace(self, text_a=a, text_b=b, fields=())
        if self.fields and self.fields != fields:
            names = [str(each) for each in fields]
            raise InputError(
                f"{self.source} was read with other fields than the run's. Read it with "
                f"`read_pairs(..., fields={names})`."
            )
        return self

    def in_terms_of(self, task: Task) -> "Pairs":
        """These pairs, labelled as a model of `task` needs. Raises if they are of another kind."""
        own = self.task
        if own == task:
            return self
        labels = self.labels
        if own.kind == task.kind == "classes" and set(own.classes) <= set(task.classes):
            places = np.array([task.classes.index(name) for name in own.classes], np.float64)
            labels = places[labels.astype(np.intp)]
        elif own.yes_no and task.yes_no and (task.kind == "binary" or self.groups is not None):
            if own.classes and own.classes == task.classes[::-1]:
                labels = 1 - labels
        elif not own.kind == task.kind == "similarity":
            raise InputError(
                f"the labels of {self.source} ({' '.join([own.kind, *own.classes])}) do not fit "
                f"the model's ({' '.join([task.kind, *task.classes])}). "
                "Read them with `read_pairs(..., like=task)`."
            )
        return replace(self, labels=labels, task=task)


def joined(*parts: Pairs) -> Pairs:
    """Of the first one's kind. Groups are kept if every part has them."""
    a, b = (
        [text for part in parts for text in getattr(part, side)] for side in ("text_a", "text_b")
    )
    whole = parts[0].with_rows(a, b, np.concatenate([part.labels for part in parts]))
    if any(part.groups is None for part in parts):
        return whole
    return replace(whole, groups=[group for part in parts for group in part.groups or ()])


def folded(text: str) -> str:
    """The same for texts that differ only in case or spacing."""
    return " ".join(text.casefold().split())
