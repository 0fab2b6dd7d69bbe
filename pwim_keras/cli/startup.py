"""Importing TensorFlow for a command: late, and without its noise."""

import importlib
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pwim_keras.errors import InputError


def start_tensorflow(verbose: bool) -> None:
    """Call this once the user's input has been checked, before any import that needs TensorFlow."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    if verbose or "tensorflow" in sys.modules:
        return
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    with _silenced_stderr():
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
