"""Running the model's steps from Python: each is traced once, whatever the table."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import tensorflow as tf

from pwim_keras.execution import runtime

_Result = TypeVar("_Result")


def traced_once(function: Callable[..., _Result]) -> Callable[..., _Result]:
    """For arrays or tensors of any length, and for `of_record`, of any number of fields."""
    graphs: list[Any] = []

    def spec(tensor: tf.Tensor) -> tf.TensorSpec:
        rest = [None] if tensor.dtype == tf.int32 and tensor.shape.rank == 2 else tensor.shape[1:]
        return tf.TensorSpec([None, *rest], tensor.dtype)

    def call(*arguments: Any) -> _Result:
        with runtime.exactly():
            tensors = as_tensors(arguments)
            if not graphs:
                specs = tf.nest.map_structure(spec, tensors)
                graphs.append(tf.function(function, autograph=False).get_concrete_function(*specs))
            return graphs[0](*tensors)

    return call


def as_tensor(texts: Sequence[str]) -> tf.Tensor:
    return tf.constant([text.encode("utf-8", "surrogatepass") for text in texts], tf.string)


def as_tensors(arrays: _Result) -> _Result:
    return tf.nest.map_structure(tf.convert_to_tensor, arrays)


def as_arrays(tensors: _Result) -> _Result:
    return tf.nest.map_structure(np.asarray, tensors)
