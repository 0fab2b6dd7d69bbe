"""Texts or records, each with a category or the id of its cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pwim_keras.data.records import Field

# A classifier of more categories, or of smaller ones, costs more than it gives.
_MOST_CATEGORIES, _LEAST_MEAN_SIZE = 256, 3


@dataclass(frozen=True, eq=False)
class Examples:
    texts: list[str] = field(repr=False)
    categories: list[str] = field(repr=False)
    fields: tuple[Field, ...] = ()
    source: str = "examples"
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Sequence[int] | np.ndarray) -> "Examples":
        texts, categories = ([each[row] for row in rows] for each in (self.texts, self.categories))
        return replace(self, texts=texts, categories=categories)

    @property
    def numbers(self) -> np.ndarray:
        """Each example's category, counted from 0."""
        return np.unique(np.array(self.categories, object), return_inverse=True)[1]

    @property
    def classes(self) -> int:
        """The number of categories if they suit a classifier, else 0."""
        count = len(set(self.categories))
        return count if 2 <= count <= min(_MOST_CATEGORIES, len(self) / _LEAST_MEAN_SIZE) else 0
