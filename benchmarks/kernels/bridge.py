"""From TensorFlow to NumPy to the compiled kernels, and back."""

import ctypes
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

Array = np.ndarray
# An output, and the function from its slope to those of the inputs.
Passed = tuple[Array, Callable[[Array], Sequence[Array]]]

_FLAGS = "-O3 -march=native -fno-math-errno -fno-strict-aliasing -Wno-psabi -shared -fPIC"


@cache
def library() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        built, sources = Path(folder) / "kernels.so", Path(__file__).parent.glob("*.cc")
        subprocess.run(["g++", *_FLAGS.split(), *sources, "-o", built], check=True)
        return ctypes.CDLL(str(built))


def run(kernel: str, *given: Array | int) -> None:
    if not all(each.flags.c_contiguous for each in given if isinstance(each, Array)):
        raise ValueError(f"{kernel} needs contiguous arrays.")
    getattr(library(), kernel)(
        *(
            ctypes.c_void_p(each.ctypes.data) if isinstance(each, Array) else ctypes.c_int64(each)
            for each in given
        )
    )


def as_op(function: Callable[..., Passed], floats: list, others: list, shape: list) -> tf.Tensor:
    """`function(*floats, *others)`. Its gradient is that of its last call, so one replica only."""
    last: dict[str, Callable] = {}

    def forward(*arrays: Array) -> Array:
        out, last["backward"] = function(*arrays)
        return out

    def backward(slope: Array) -> list[Array]:
        return [np.ascontiguousarray(each, np.float32) for each in last["backward"](slope)]

    @tf.custom_gradient
    def op(*inputs: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        def gradient(slope: Any) -> list[tf.Tensor]:
            types = [tf.float32] * len(inputs)
            found = tf.numpy_function(backward, [tf.convert_to_tensor(slope)], types)
            return [tf.ensure_shape(a, b.shape) for a, b in zip(found, inputs, strict=True)]

        out = tf.numpy_function(forward, [*inputs, *others], tf.float32)
        return tf.ensure_shape(out, shape), gradient

    return op(*map(tf.convert_to_tensor, floats))


def empty(*shape: int) -> Array:
    """It starts on a cache line, so that no vector lies across two."""
    size = int(np.prod(shape))
    spare = np.empty(size + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][:size].reshape(shape)


def zeros(*shape: int) -> Array:
    made = empty(*shape)
    made.fill(0)
    return made


def grown(array: Array, *shape: int) -> Array:
    made = zeros(*shape)
    made[tuple(map(slice, array.shape))] = array
    return made


def rounded(width: int) -> int:
    """Up to whole vectors."""
    return -(-width // 16) * 16


def has_slope(slopes: Array) -> Array:
    """By row. A pair that is past the hinge has none, and most pairs soon are."""
    return slopes.reshape(len(slopes), -1).any(axis=1)
