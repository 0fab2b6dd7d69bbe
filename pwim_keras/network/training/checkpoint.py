"""A run's exact place: the learner's state and the loop's, in one atomic file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from pwim_keras import runs


class Place(BaseModel):
    """What the loop remembers.

    Attributes:
        step: Steps taken in all.
        history: One entry for each epoch that has been measured on dev.
        sums: The losses of the current epoch's steps, added up.
        seconds: Time spent on the current epoch's steps.
    """

    step: int = 0
    history: list[dict[str, Any]] = []
    sums: dict[str, float] = {}
    seconds: float = 0.0

    @property
    def epoch(self) -> int:
        """The last epoch that has been measured."""
        return self.history[-1]["epoch"] if self.history else 0

    def best_epoch(self, objective: str, since: int = 0) -> int | None:
        """The earliest epoch with the highest dev figure."""
        entries = [entry for entry in self.history if entry["epoch"] >= since]
        return max(entries, key=lambda entry: entry["dev"][objective])["epoch"] if entries else None


def write_checkpoint(out: Path, place: Place, state: Sequence[np.ndarray]) -> None:
    arrays = {f"state/{at}": array for at, array in enumerate(state)}
    runs.write_arrays(out / runs.CHECKPOINT, {"progress": place.model_dump_json(), **arrays})


def read_checkpoint(out: Path) -> tuple[Place, list[np.ndarray]]:
    arrays = runs.read_arrays(out / runs.CHECKPOINT)
    place = Place.model_validate_json(str(arrays.pop("progress")))
    return place, [arrays[f"state/{at}"] for at in range(len(arrays))]
