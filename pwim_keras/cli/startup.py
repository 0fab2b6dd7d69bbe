"""Importing TensorFlow for a command: late, and without its noise."""

import gc
import importlib
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pwim_keras.errors import InputError

# TensorFlow and Keras import these where they are installed, for features that no command uses.
_THEIR_EXTRAS = ("jax", "matplotlib", "pandas", "sklearn")


def start_tensorflow(verbose: bool) -> None:
    """Call this once the user's input has been checked, before any import that needs TensorFlow."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    if verbose or "tensorflow" in sys.modules:
        return
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    with _silenced_stderr(), _without_extras(), _without_collecting():
        importlib.import_module("tensorflow")
    logging.getLogger("tensorflow").setLevel(logging.ERROR)
    logging.getLogger("absl").setLevel(logging.ERROR)


def import_modules(names: Sequence[str], verbose: bool) -> None:
    """The user's own code, which only the user can name: a run folder never does."""
    for name in names:
        start_tensorflow(verbose)
        try:
            if name.endswith(".py"):
                sys.path.append(str(Path(name).resolve(strict=True).parent))
            importlib.import_module(Path(name).stem if name.endswith(".py") else name)
        except (ImportError, OSError) as error:
            raise InputError(
                f"cannot import {name} ({error}). Give a module, or a .py file."
            ) from None


@contextmanager
def _without_extras() -> Iterator[None]:
    hidden = [name for name in _THEIR_EXTRAS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]


@contextmanager
def _without_collecting() -> Iterator[None]:
    """The import makes a million lasting objects, which every collection would walk again."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def _silenced_stderr() -> Iterator[None]:
    """Some C++ messages come before any log level is read, so only the descriptor can hide them."""
    sys.stderr.flush()
    saved, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(nowhere)
