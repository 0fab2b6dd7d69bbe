"""The state of TensorFlow that scoring depends on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import tensorflow as tf

from pwim_keras.errors import PwimError

_started_in: list[int] = []


def start(grow: bool = True) -> None:
    """Call this before running anything. It raises in a forked child, which would hang."""
    if not _started_in:
        _started_in.append(os.getpid())
        # Else the first op takes all of a GPU's memory. It is too late if one has run already.
        for gpu in tf.config.get_visible_devices("GPU") if grow else ():
            with suppress(RuntimeError):
                tf.config.experimental.set_memory_growth(gpu, True)
    if _started_in != [os.getpid()]:
        raise PwimError(
            "TensorFlow cannot run in a process that was forked after it had started. Start "
            'workers afresh, as multiprocessing.get_context("spawn") and joblib do.'
        )


@contextmanager
def exactly() -> Iterator[None]:
    """Without TF32, which on a recent GPU moves a score by more than an export's check allows."""
    start()
    settings = tf.config.experimental
    before = settings.tensor_float_32_execution_enabled()
    settings.enable_tensor_float_32_execution(False)
    try:
        yield
    finally:
        settings.enable_tensor_float_32_execution(before)


@contextmanager
def untraced() -> Iterator[None]:
    """For a process that makes one small call: tracing takes longer than running without it."""
    before = tf.config.functions_run_eagerly()
    tf.config.run_functions_eagerly(True)
    try:
        yield
    finally:
        tf.config.run_functions_eagerly(before)
