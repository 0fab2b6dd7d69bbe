"""Training from Python."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pwim_keras import runs
from pwim_keras.config import Config
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.reader import read_pairs
from pwim_keras.data.rows import read_unlabelled
from pwim_keras.data.task import Task
from pwim_keras.evaluation.metrics import OBJECTIVES
from pwim_keras.matcher import Matcher
from pwim_keras.training.folder import unused_folder
from pwim_keras.training.job import Options, choose_config, plan_job, prepare_data
from pwim_keras.training.observers import EpochReport, Observer
from pwim_keras.training.run import run_job

_LOG = logging.getLogger("pwim_keras")


def train(
    train: Any,
    dev: Any = None,
    test: Any = None,
    *,
    unlabelled: Any = None,
    out: str | Path | None = None,
    preset: str | None = None,
    config: Config | str | Path | None = None,
    init: str | Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    devices: Sequence[str] = (),
    tensorboard: bool = True,
    **settings: Any,
) -> Matcher | None:
    """Train a model, as `pwim fit` does, and return it.

    Progress goes to the logger "pwim_keras" at level INFO.

    Args:
        train, dev, test: `Pairs`, or anything that `read_pairs` takes: a path, a data frame, or a
            list of `(text_a, text_b, label)`. Without `dev`, part of `train` is split off.
        unlabelled: Single texts from the same source: a file, or a list or column of strings.
        out: The run folder. By default a new one under `runs/`.
        preset: The name of a preset.
        config: A `Config`, or the path of a TOML file.
        init: A run to fine-tune.
        resume: Continue the run in `out`.
        overwrite: Replace the run in `out`.
        devices: Names such as "gpu:1". By default every visible GPU, else the CPU.
        tensorboard: Write TensorBoard logs into the run folder.
        **settings: Fields of `Config`, such as `epochs=5`.

    Returns:
        The best model. Under TF_CONFIG, workers other than the chief get None.
    """
    base = None if init is None else runs.open_run(init)
    chosen = choose_config(preset, config, base, settings)
    train = read_source(train, base.record.task if base else None)
    dev, test = (
        None if source is None else read_source(source, train.task) for source in (dev, test)
    )
    texts, notes = ([], []) if unlabelled is None else read_unlabelled(unlabelled)
    data = prepare_data(chosen, train, dev, test, texts)
    options = Options(resume, overwrite, tuple(devices), tensorboard=tensorboard)
    job = plan_job(chosen, data, unused_folder("run") if out is None else Path(out), options, base)
    log = _Log(OBJECTIVES[train.task.kind])
    for note in (*train.notes, *notes, *data.notes, f"Writing {job.out}."):
        log.note(note)
    for warning in data.warnings:
        log.warning(warning)
    return run_job(job, log)


def read_source(source: Any, like: Task | None) -> Pairs:
    if not isinstance(source, Pairs):
        return read_pairs(source, like=like)
    return source if like is None else source.in_terms_of(like)


class _Log(Observer):
    def __init__(self, objective: str) -> None:
        self._objective = objective

    def note(self, message: str) -> None:
        _LOG.info(message)

    def warning(self, message: str) -> None:
        warnings.warn(message, stacklevel=3)

    def epoch(self, report: EpochReport) -> None:
        entry, name = report.entry, self._objective
        _LOG.info("Epoch %d: dev %s %.3f", entry["epoch"], name, entry["dev"][name])
