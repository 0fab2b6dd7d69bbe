"""Whether a classifier puts two texts into one category."""

from typing import Any

import keras
from keras import ops

from pwim_keras.layers.shapes import Shape, Tensor

_TRUST = 2.0


@keras.saving.register_keras_serializable("pwim_keras")
class Agreement(keras.layers.Layer):
    """Adds the logarithm of two category profiles' cosine to the logit of yes, but not in training.

    The classifier knows the training texts by heart, so beside it the network would learn nothing.

    Inputs: `logits`, `(batch, 2)`, and each text's profile from `CategoryProfile`.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})

    def call(self, logits: Tensor, a: Tensor, b: Tensor, training: bool = False) -> Tensor:
        if training:
            return logits
        agreement = ops.log(ops.sum(a * b, axis=1, keepdims=True) + 1e-3)
        return logits + agreement * ops.convert_to_tensor([0.0, _TRUST])

    def compute_output_shape(self, logits_shape: Shape) -> Shape:
        return logits_shape
