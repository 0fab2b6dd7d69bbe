"""The highest score, kept for a text and its copy."""

from typing import Any

import keras
from keras import ops

from pwim_keras.layers.shapes import Shape, Tensor

_CEILING = 8.0


@keras.saving.register_keras_serializable("pwim_keras")
class CopyCeiling(keras.layers.Layer):
    """Squeezes logits into ±8, and gives a text and its copy the very ends of that range.

    So nothing scores higher with a text than the text itself, whatever training has taught.

    Inputs: `logits`, `(batch, outputs)`, whose last stands for the best match; `is_copy`,
    `(batch, 1)`.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})

    def call(self, logits: Tensor, is_copy: Tensor) -> Tensor:
        centred = (logits - ops.mean(logits, axis=1, keepdims=True)) / _CEILING
        highest = ops.convert_to_tensor([-1.0] * (logits.shape[1] - 1) + [1.0])
        return _CEILING * ops.where(is_copy > 0, highest, ops.tanh(centred))

    def compute_output_shape(self, logits_shape: Shape) -> Shape:
        return logits_shape
