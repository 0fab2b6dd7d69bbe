"""The devices and machines that train together."""

import json
import os
import re
from collections.abc import Sequence
from functools import cache

import numpy as np
import tensorflow as tf

from pwim_keras.errors import InputError
from pwim_keras.execution import runtime
from pwim_keras.network.training.job import is_chief
from pwim_keras.wording import option


class Cluster:
    """A distribution strategy, and the little that its workers have to tell each other."""

    def __init__(self, devices: Sequence[str] = (), memory_growth: bool = False) -> None:
        self.is_chief = is_chief()
        jobs = json.loads(os.environ.get("TF_CONFIG") or "{}").get("cluster") or {}
        self.workers = max(1, len(jobs.get("chief", [])) + len(jobs.get("worker", [])))
        names = _configure(devices, memory_growth)
        runtime.start(grow=False)
        self.strategy = _strategy(tuple(names), self.workers)

        self.description = ", ".join(names)
        if names == ["CPU:0"]:
            found = tf.config.list_physical_devices("GPU")
            self.description = "the CPU" if found else "the CPU (no GPU found)"
        if self.workers > 1:
            self.description += f", as one of {self.workers} workers"

    def from_chief(self, values: np.ndarray) -> np.ndarray:
        """The chief's float64 `values`, on every worker. All must call this at the same point."""
        return self._sum(values if self.is_chief else np.zeros_like(values))

    def shared(self, arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        """`from_chief`, for arrays of any shape and type, so that no folder has to be shared."""
        flat = self.from_chief(np.concatenate(list(map(np.ravel, arrays)), dtype=np.float64))
        parts = np.split(flat, np.cumsum(list(map(np.size, arrays)))[:-1])
        return [
            new.reshape(old.shape).astype(old.dtype) for new, old in zip(parts, arrays, strict=True)
        ]

    def text_from_chief(self, text: str) -> str:
        own = np.frombuffer(text.encode(), np.uint8)
        (size,) = self.shared([np.array(len(own))])
        return self.shared([np.resize(own, int(size))])[0].tobytes().decode()

    def anyone(self, flag: bool) -> bool:
        """Whether `flag` is true on any worker. All must call this at the same point."""
        return bool(self._sum(np.array([float(flag)]))[0])

    def _sum(self, values: np.ndarray) -> np.ndarray:
        if self.workers == 1 or not values.size:  # TensorFlow crashes on an empty one
            return values
        local = len(self.strategy.extended.worker_devices)
        shares = self.strategy.experimental_distribute_values_from_function(
            lambda context: tf.constant(values * (context.replica_id_in_sync_group % local == 0))
        )
        return self.strategy.reduce("SUM", shares, axis=None).numpy()


@cache
def _strategy(names: tuple[str, ...], workers: int) -> tf.distribute.Strategy:
    """One for the whole process: a second would reuse the first one's collective keys, and fail."""
    if workers > 1:
        return tf.distribute.MultiWorkerMirroredStrategy()
    if len(names) > 1:
        return tf.distribute.MirroredStrategy(names)
    if names == ("CPU:0",):
        # Every other strategy reads its input through a generator op; `Batches` says what it costs.
        return tf.distribute.get_strategy()
    return tf.distribute.OneDeviceStrategy(names[0])


def _configure(devices: Sequence[str], memory_growth: bool) -> list[str]:
    """Show TensorFlow the chosen devices alone, and return their names."""
    gpus = tf.config.list_physical_devices("GPU")
    kind, numbers = _parse(devices) if devices else ("GPU", list(range(len(gpus))))
    if not numbers:
        kind, numbers = "CPU", [0]
    if kind == "GPU" and max(numbers) >= len(gpus):
        raise InputError(
            f"there is no gpu:{max(numbers)}: TensorFlow sees {len(gpus)} GPUs. "
            f"Leave out {option('devices')}, or install the `gpu` extra."
        )
    chosen = [gpus[number] for number in numbers] if kind == "GPU" else []
    try:
        if chosen != tf.config.get_visible_devices("GPU"):
            tf.config.set_visible_devices(chosen, "GPU")
        for gpu in chosen:
            if memory_growth and not tf.config.experimental.get_memory_growth(gpu):
                tf.config.experimental.set_memory_growth(gpu, True)
        cpu = tf.config.list_physical_devices("CPU")[0]
        logical = tf.config.get_logical_device_configuration(cpu) or [None]
        if kind == "CPU" and max(numbers) >= len(logical):
            parts = [tf.config.LogicalDeviceConfiguration()] * (max(numbers) + 1)
            tf.config.set_logical_device_configuration(cpu, parts)
    except RuntimeError:
        raise InputError(
            "TensorFlow has already started in this process, so its devices cannot change. "
            "Choose devices and memory growth in a fresh process."
        ) from None
    # Visible GPUs are numbered afresh from 0.
    return [f"{kind}:{n}" for n in (range(len(chosen)) if kind == "GPU" else numbers)]


def _parse(devices: Sequence[str]) -> tuple[str, list[int]]:
    matches = [
        re.fullmatch(r"/?(CPU|GPU)(?::(\d{1,2}))?", name.strip().upper()) for name in devices
    ]
    parsed = sorted({(match[1], int(match[2] or 0)) for match in matches if match})
    if not all(matches) or parsed[0][0] != parsed[-1][0]:
        raise InputError(
            f"cannot train on {','.join(devices)}. Name one kind, as in gpu:0,gpu:1 or cpu."
        )
    return parsed[0][0], [number for _, number in parsed]
