"""What a model says about pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Predictions:
    """Arrays with one entry a pair.

    | task            | `score`                             | `label`                        |
    |-----------------|-------------------------------------|--------------------------------|
    | yes/no, ranking | the probability of yes              | 1 if it reaches the threshold  |
    | classes         | the probability of the chosen class | that class's name              |
    | similarity      | the similarity, on the user's scale | the nearest whole number       |

    Attributes:
        probabilities: `(pairs, outputs)`: no and yes, the classes in the order of `Task.classes`,
            or five evenly spaced grades.
        cut: Whether either text was longer than the model reads.
    """

    score: np.ndarray
    label: np.ndarray
    probabilities: np.ndarray
    cut: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Predictions"]) -> "Predictions":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass(frozen=True, eq=False)
class Alignment:
    """One pair's words. The arrays have a row for each of a's and a column for each of b's."""

    tokens_a: list[str]
    tokens_b: list[str]
    cosine: np.ndarray
    aligned: np.ndarray
    fields_a: Sequence[int] = ()
    fields_b: Sequence[int] = ()
