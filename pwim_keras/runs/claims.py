"""Taking a run folder for writing, without losing what it holds."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout

from pwim_keras import atomic, runs
from pwim_keras.config import Config
from pwim_keras.errors import InputError
from pwim_keras.runs.folder import INCOMING, settle
from pwim_keras.wording import option

_LOCK, _REPLACEMENT = ".lock", ".replacement"


@dataclass(frozen=True)
class Options:
    """How a run is carried out.

    Attributes:
        devices: Names such as "gpu:1". By default every visible GPU, else the CPU.
        until_epoch: Pause after this epoch, leaving a run that can be resumed.
        grow_batch: Nobody chose the batch size, so a new run takes it for each device.
        grow_rate: Nobody chose the learning rate either, so it grows with that batch.
        is_fold: Keep each epoch's dev logits, and end without a report.
    """

    resume: bool = False
    overwrite: bool = False
    devices: tuple[str, ...] = ()
    memory_growth: bool = False
    tensorboard: bool = True
    profile: bool = False
    checkpoint_seconds: float = 60.0
    until_epoch: int | None = None
    grow_batch: bool = False
    grow_rate: bool = False
    is_fold: bool = False


class Job(Protocol):
    """What either engine is asked to make a run from."""

    @property
    def out(self) -> Path | None: ...
    @property
    def config(self) -> Config: ...
    @property
    def options(self) -> Options: ...
    @property
    def fingerprints(self) -> dict[str, str]: ...
    def new_record(self) -> runs.Record: ...


@contextmanager
def claimed(job: Job) -> Iterator[runs.Record]:
    """Lock `job.out`, and yield the record of the run to resume there or a new one."""
    out = job.out
    assert out is not None
    check_folder(job)
    with locked(out):
        record = check_folder(job)  # again, now that nobody else can change it
        for leftover in out.glob(f".*{atomic.PARTIAL_SUFFIX}"):
            leftover.unlink()
        yield record or job.new_record()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder and lock it. The system releases the lock if the process is killed."""
    lock = FileLock(folder / _LOCK)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"another process is writing {folder}. Wait for it, or give another {option('out')}."
        ) from None
    except OSError as error:
        raise InputError(
            f"cannot write {folder}: {error.strerror}. Give another {option('out')}."
        ) from None
    try:
        settle(folder)
        yield
    finally:
        lock.release()


def check_free(out: Path, options: Options) -> None:
    """Raise if a run there would replace something unasked."""
    if not (out / runs.RECORD).exists():
        if holds_user_files(out):
            raise InputError(
                f"{out} exists and is not a run. Give a new or empty folder as {option('out')}."
            )
    elif not (options.overwrite or options.resume):
        raise InputError(
            f"{out} already holds a run. Give another {option('out')}, continue it with "
            f"{option('resume', True)}, or replace it with {option('overwrite', True)}."
        )


def check_folder(job: Job) -> runs.Record | None:
    """Raise unless the job may write there. Returns the record of a run that it would resume."""
    out = job.out
    assert out is not None
    check_free(out, job.options)
    if job.options.overwrite or not (out / runs.RECORD).exists():
        return None
    record = runs.read_record(in_progress(out))
    if "teacher" in record.data:
        raise InputError(
            f"{out} learned from a teacher, which this version has no option for. Carry its "
            f"weights on with {option('init', out)} and another {option('out')}."
        )
    before = {**record.data, **record.config.model_dump()}
    now = {**job.fingerprints, **job.config.model_dump()}
    changes = [
        f"{key} (was {before.get(key)}, now {now.get(key)})"
        for key in {**before, **now}
        if before.get(key) != now.get(key)
    ]
    if changes:
        raise InputError(
            f"cannot resume {out}, because these changed: {'; '.join(changes)}. "
            f"Repeat the first command with {option('resume', True)} added, or give another "
            f"{option('out')}."
        )
    return record


@contextmanager
def replacing(out: Path, resume: bool = False) -> Iterator[Path]:
    """Yield a folder for a new run, which takes the place of the one in `out` once it is finished.

    `out` has to be locked. Files that the user put there stay.
    """
    new = _replacement(out)
    if not resume:
        shutil.rmtree(new.parent, ignore_errors=True)
    try:
        new.mkdir(parents=True, exist_ok=True)
        yield new
        if runs.read_record(new).finished:
            # What would not be written over. The old run scores without it.
            for name in (runs.CHECKPOINT, runs.SEEN):
                (out / name).unlink(missing_ok=True)
            for name in (runs.TENSORBOARD, runs.FOLDS):
                shutil.rmtree(out / name, ignore_errors=True)
            new.rename(out / INCOMING)
            settle(out)
    finally:
        if in_progress(out) == out:
            shutil.rmtree(new.parent, ignore_errors=True)


def in_progress(out: Path) -> Path:
    """`out`, or the folder of a replacement for its run that was stopped and can be resumed."""
    new = _replacement(out)
    return new if (new / runs.CHECKPOINT).exists() or (new / runs.FOLDS).exists() else out


def _replacement(out: Path) -> Path:
    return out / _REPLACEMENT / out.resolve().name  # a report is headed by its folder's name


def unused_folder(name: str) -> Path:
    """`runs/NAME`, or the first of `runs/NAME-2`, `runs/NAME-3`, ... that does not exist."""
    path, number = Path("runs") / name, 1
    while path.exists():
        number += 1
        path = path.with_name(f"{name}-{number}")
    return path


def holds_user_files(folder: Path) -> bool:
    """Whether anything is there but what a kill at the very start could have left."""
    if not folder.is_dir():
        return folder.exists()
    return any(
        each.name not in (_LOCK, _REPLACEMENT) and each.suffix != atomic.PARTIAL_SUFFIX
        for each in folder.iterdir()
    )
