"""What the labels of a set of pairs mean."""

from dataclasses import dataclass
from typing import Literal

TaskKind = Literal["binary", "classes", "similarity", "ranking"]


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
