"""Everything that a training run is given. `plan.py` makes it, without TensorFlow."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pwim_keras import runs
from pwim_keras.config import Config
from pwim_keras.data.anchors import anchored
from pwim_keras.data.examples import Examples
from pwim_keras.data.pairs import Pairs
from pwim_keras.errors import InputError
from pwim_keras.evaluation.metrics import OBJECTIVES
from pwim_keras.runs.claims import Options


@dataclass(frozen=True)
class Data:
    """The pairs of a run, whatever kind of labels they were made from.

    Attributes:
        draw: Fresh training pairs for each epoch, as many as `train` has.
        folds: Smaller runs whose dev pairs, end to end, are `dev`. They choose the epoch and the
            threshold, so that this run can train on those pairs too.
        labelled: What the baseline learns from, if `train` also holds pairs that nobody labelled.
        candidates: Pairs of dev rows as an index finds them, to choose `link`'s threshold on.
        siblings: Texts of one table that are known to differ, to choose `dedupe`'s threshold on.
        examples, held_out: What the pairs were drawn from, and by split, the examples that are the
            first texts of the dev and test pairs.
        rows: The tables and their labels, for the model that this one is to be joined with.
        best_only, guessed, left_out: As in a run's record.
    """

    train: Pairs
    dev: Pairs
    test: Pairs | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    unlabelled: Sequence[str] = ()
    draw: Callable[[int], Pairs] | None = None
    folds: tuple["Data", ...] = ()
    labelled: Pairs | None = None
    candidates: Pairs | None = None
    siblings: tuple[list[str], list[str]] | None = None
    examples: Examples | None = None
    held_out: dict[str, Examples] = field(default_factory=dict)
    rows: Any = None
    best_only: bool = False
    guessed: bool = False
    left_out: int = 0


@dataclass(frozen=True)
class Job:
    """A run to train. `config` has its epochs settled, and `base` is a run to fine-tune."""

    config: Config
    data: Data
    out: Path
    options: Options = field(default_factory=Options)
    base: runs.Run | None = None
    fingerprints: dict[str, str] = field(default_factory=dict)

    @property
    def epochs(self) -> int:
        assert self.config.epochs is not None
        return self.config.epochs

    @property
    def objective(self) -> str:
        return "top_1" if self.data.examples else OBJECTIVES[self.data.train.task.kind]

    def pairs_of(self, epoch: int) -> Pairs:
        """What this epoch, counted from 0, trains on."""
        config, data = self.config, self.data
        pairs = data.draw(epoch) if data.draw and epoch else data.train
        if not config.reads_overlap:
            return pairs
        ordered = config.is_ordered(pairs.task)
        return anchored(pairs, config.anchors, config.noise, ordered, f"{config.seed} {epoch}")

    def new_record(self) -> runs.Record:
        data = self.data
        return runs.Record(
            config=self.config,
            task=data.train.task,
            data=self.fingerprints,
            objective=self.objective,
            best_only=data.best_only,
            guessed=data.guessed,
            left_out=data.left_out,
        )


def is_chief() -> bool:
    """Whether this process writes the run: always, unless TF_CONFIG names another as the first."""
    try:
        setting = json.loads(os.environ.get("TF_CONFIG") or "{}")
        if not setting.get("cluster"):
            return True
        kind, index = setting["task"]["type"], int(setting["task"]["index"])
        setting["cluster"][kind][index]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            'TF_CONFIG should look like {"cluster": {"worker": ["host1:2222", "host2:2222"]}, '
            '"task": {"type": "worker", "index": 0}}.'
        ) from None
    return index == 0 and kind == ("chief" if "chief" in setting["cluster"] else "worker")
