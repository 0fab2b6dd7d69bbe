"""Sentence pairs in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from pwim_keras.data.task import Task
from pwim_keras.errors import InputError


@dataclass(frozen=True, eq=False)
class Pairs:
    """Labelled pairs of texts.

    Attributes:
        text_a, text_b: The texts, as typed.
        labels: One number a pair; `task` says what it means.
        groups: For ranking, the question that each pair belongs to.
        source: Where the pairs came from, for messages.
        notes: How the source was read and what was left out, as lines to show the user.
    """

    text_a: list[str] = field(repr=False)
    text_b: list[str] = field(repr=False)
    labels: NDArray[np.float64] = field(repr=False)
    task: Task = field(default_factory=Task)
    groups: list[str] | None = field(default=None, repr=False)
    source: str = "pairs"
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.text_a)

    def take(self, rows: Sequence[int] | NDArray[np.integer]) -> "Pairs":
        """The pairs at these positions, in this order."""
        return replace(
            self,
            text_a=[self.text_a[row] for row in rows],
            text_b=[self.text_b[row] for row in rows],
            labels=self.labels[np.asarray(rows, dtype=np.intp)],
            groups=None if self.groups is None else [self.groups[row] for row in rows],
        )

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


def folded(text: str) -> str:
    """The same for texts that differ only in case or spacing."""
    return " ".join(text.casefold().split())


def paired_texts(texts_a: Iterable[str], texts_b: Iterable[str]) -> tuple[list[str], list[str]]:
    """Two arguments of a scoring call, as lists of strings of one length."""
    a, b = as_texts(texts_a, "texts_a"), as_texts(texts_b, "texts_b")
    if len(a) != len(b):
        raise InputError(
            f"texts_a has {len(a):,} texts and texts_b has {len(b):,}. "
            "Give one of each for every pair."
        )
    return a, b


def as_texts(texts: Iterable[str], name: str) -> list[str]:
    if isinstance(texts, str | bytes):
        raise InputError(f"{name} is one string. Give a list of texts, even for one.")
    texts = list(texts)
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(
                f'{name}[{position}] is {text!r:.40}, not a string. Give "" for a missing text.'
            )
    return texts
