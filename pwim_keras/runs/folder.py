"""The run folder's format. Nothing in it is code, and every file appears atomically."""

import hashlib
import json
import math
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from pwim_keras import atomic
from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.errors import InputError
from pwim_keras.evaluation.decision import Decision
from pwim_keras.runs.columns import Column
from pwim_keras.runs.migrations import migrated
from pwim_keras.runs.vocabulary import Vocabulary
from pwim_keras.version import __version__
from pwim_keras.wording import option

FORMAT = 4
RECORD, CONFIG, VOCABULARY = "run.json", "config.toml", "vocabulary.json"
WEIGHTS, CHECKPOINT, TENSORBOARD = "weights.npz", "checkpoint.npz", "tensorboard"
REPORT, CARD, SEEN, FOLDS = "report.html", "model_card.md", "seen.npz", "folds"
INCOMING = ".incoming"
# Starts the names of the weights that `matching/rivals.py` takes.
DECIDER = "decider/"

Arrays = dict[str, np.ndarray]


class Record(BaseModel):
    """The contents of `run.json`.

    Attributes:
        data: A fingerprint of each input, by its role.
        history: For each epoch, its losses and its dev figures.
        metrics: Once finished: figures by split, then by system.
        objective: The dev figure that chooses the epoch.
        thresholds: Where the run has them, those for `link` and `dedupe` ("candidates"), for
            `dedupe` by a run on two tables ("within"), and for "none of these" ("abstain").
        best_only: Its labels seldom give a left row more than one match.
        guessed: Its dev labels are guesses, so it has no dev figures to show.
        columns: Only a run of the model of fields has these: how it reads each field.
        level, answers: How far labels have moved the log odds from which a pair is a match; and
            at each of some log odds, how much of a yes and of a no they gave.
        estimate: Its precision and recall on its own tables, each with the ends of an interval.
        left_out: Pairs that the dev split had to drop.
        failure: Why its training stopped for good.
    """

    model_config = ConfigDict(extra="forbid")

    format: int = FORMAT
    written_by: str = f"pwim-keras {__version__}"
    config: Config
    task: Task
    data: dict[str, str]
    vocabulary_sha256: str = ""
    finished: bool = False
    best_epoch: int | None = None
    threshold: float | None = None
    history: list[dict[str, Any]] = []
    metrics: dict[str, dict[str, dict[str, Any]]] = {}
    objective: str
    thresholds: dict[str, float] = {}
    best_only: bool = False
    guessed: bool = False
    columns: tuple[Column, ...] = ()
    level: float = 0.0
    answers: list[tuple[float, float, float]] = []
    estimate: dict[str, tuple[float, ...]] = {}
    left_out: int = 0
    failure: str | None = None


@dataclass(frozen=True)
class Run:
    """A run's best model so far."""

    path: Path
    record: Record
    vocabulary: Vocabulary
    weights: Arrays
    decision: Decision

    @property
    def warning(self) -> str | None:
        """Why its scores should not be trusted yet, if so."""
        if self.record.finished:
            return None
        state = "failed in training" if self.record.failure else "has not finished training"
        cause = f" ({self.record.failure})" if self.record.failure else ""
        return f"{self.path} {state}{cause}. This is its best model so far."

    @property
    def parameters(self) -> int:
        return scoring_parameters(self.weights)


def scoring_parameters(weights: Mapping[str, Any]) -> int:
    """How many numbers scoring uses: all but the language model's."""
    used = (array for name, array in weights.items() if not name.startswith("language_model"))
    return sum(math.prod(array.shape) for array in used)


def open_run(path: str | Path) -> Run:
    path = Path(path)
    record = read_record(path)
    if not record.finished and not (path / WEIGHTS).exists():
        raise InputError(
            f"{path} has no model yet. If its training has stopped, run it again with "
            f"{option('resume', True)}."
        )
    with reading(path / VOCABULARY):
        stored = (path / VOCABULARY).read_bytes()
        if hashlib.sha256(stored).hexdigest() != record.vocabulary_sha256:
            raise ValueError("it is not the one that the run was trained with")
        vocabulary = Vocabulary.of_json(stored)
    with reading(path / WEIGHTS):
        weights = read_arrays(path / WEIGHTS)
        scale, bias, threshold = (
            weights.pop(f"decision/{name}") for name in ("scale", "bias", "threshold")
        )
        if bias.shape != (record.task.outputs,):
            raise ValueError("it belongs to another task")
    return Run(path, record, vocabulary, weights, Decision(float(scale), bias, float(threshold)))


def settle(path: Path) -> None:
    """Move in what is left of a whole new run. Anyone may, so a kill in the middle does no harm."""
    with suppress(FileNotFoundError):  # there is none, or another process was quicker
        for each in sorted((path / INCOMING).iterdir(), key=lambda each: each.name == RECORD):
            with suppress(FileNotFoundError):
                each.replace(path / each.name)
        (path / INCOMING).rmdir()


def read_record(path: Path) -> Record:
    if (path / INCOMING).is_dir():
        with reading(path / INCOMING):
            settle(path)
    if not path.exists():
        raise InputError(f"there is no run at {path}. `pwim fit` makes one.")
    if not (path / RECORD).is_file():
        raise InputError(
            f"{path} is not a run folder: it has no {RECORD}. Give a folder that `pwim fit` wrote."
        )
    with reading(path / RECORD):
        stored = json.loads((path / RECORD).read_bytes())
        if stored["format"] <= FORMAT:
            return Record.model_validate(migrated(stored) | {"format": FORMAT})
    raise InputError(
        f"{path} has run format {stored['format']}, but pwim-keras {__version__} reads up to "
        f"format {FORMAT}. Upgrade pwim-keras."
    )


def write_record(path: Path, record: Record) -> None:
    atomic.write_text(path / RECORD, record.model_dump_json(indent=1) + "\n")


def write_start(path: Path, record: Record, vocabulary: Vocabulary) -> None:
    """The record goes first, because it is what marks a folder as a run."""
    stored = vocabulary.to_json().encode()
    record.vocabulary_sha256 = hashlib.sha256(stored).hexdigest()
    write_record(path, record)
    atomic.write_text(path / VOCABULARY, stored.decode())
    header = "# A copy of this run's settings, for `pwim fit`. The run itself reads run.json.\n"
    atomic.write_text(path / CONFIG, header + record.config.to_toml())


def write_model(path: Path, weights: Mapping[str, np.ndarray], decision: Decision) -> None:
    """One file, so that weights and their calibration can never be of different epochs."""
    fitted = {f"decision/{name}": np.asarray(value) for name, value in vars(decision).items()}
    write_arrays(path / WEIGHTS, {**weights, **fitted})


def write_arrays(file: Path, arrays: Mapping[str, Any]) -> None:
    with atomic.replacing(file) as partial, partial.open("wb") as stream:
        np.savez(stream, **arrays)


def read_arrays(file: Path) -> Arrays:
    with file.open("rb") as stream:
        if not zipfile.is_zipfile(stream):
            raise ValueError("it is not a whole NumPy archive")
        stream.seek(0)
        with np.load(stream, allow_pickle=False) as archive:
            return dict(archive)


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """Turn whatever a damaged file raises into one clear error."""
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        elif isinstance(error, KeyError):
            cause = f"it lacks {error}"
        else:
            cause = getattr(error, "strerror", None) or str(error)
        raise InputError(
            f"the run is damaged: cannot use {file} ({cause}). "
            "Restore the folder from a copy, or train again."
        ) from None
