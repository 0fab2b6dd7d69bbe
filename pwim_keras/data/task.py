"""What the labels of a set of pairs mean."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

TaskKind = Literal["binary", "classes", "similarity", "ranking"]

_GRADES = 5


@dataclass(frozen=True)
class Task:
    """The kind of labels, and what is needed to give predictions back in the user's terms.

    | kind         | a label is                                  |
    |--------------|---------------------------------------------|
    | `binary`     | 0 or 1                                      |
    | `ranking`    | 0 or 1, and each pair belongs to a group    |
    | `classes`    | an index into `classes`                     |
    | `similarity` | a number from `low` to `high`, as written   |

    For `binary` and `ranking`, `classes` is empty unless the user had to say which of two
    unfamiliar names is positive. It then holds (negative, positive).
    """

    kind: TaskKind = "binary"
    classes: tuple[str, ...] = ()
    low: float = 0.0
    high: float = 1.0

    @property
    def yes_no(self) -> bool:
        return self.kind in ("binary", "ranking")

    def is_ordered(self, stated: bool | None = None) -> bool:
        """Whether (a, b) and (b, a) are different pairs."""
        return self.kind in ("classes", "ranking") if stated is None else stated

    @property
    def outputs(self) -> int:
        """The width of the model's softmax."""
        return {"classes": len(self.classes), "similarity": _GRADES}.get(self.kind, 2)

    @property
    def grades(self) -> np.ndarray:
        """For similarity, the point of the user's scale that each output stands for."""
        return np.linspace(self.low, self.high, _GRADES)

    def targets(self, labels: np.ndarray) -> np.ndarray:
        """Labels as distributions over the outputs.

        A similarity is shared between the two grades around it, so that it is their expected
        value (Tai et al. 2015).
        """
        if self.kind == "similarity":
            labels = np.interp(labels, self.grades, np.arange(_GRADES))
        nearness = 1 - np.abs(labels[:, None] - np.arange(self.outputs))
        return np.maximum(nearness, 0).astype(np.float32)

    def log_odds(self, scores: np.ndarray | float) -> np.ndarray:
        """Of scores on this task's scale. They stay finite at its ends."""
        shares = (np.asarray(scores, np.float64) - self.low) / (self.high - self.low)
        shares = np.clip(shares, 1e-7, 1 - 1e-7)
        return np.log(shares / (1 - shares))
