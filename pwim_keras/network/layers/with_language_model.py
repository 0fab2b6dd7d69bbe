"""The language model's loss, for a model that has a `PWIM` inside it."""

from typing import Any

import keras
from keras import ops

from pwim_keras.layers.shapes import Shape, Tensor


@keras.saving.register_keras_serializable("pwim_keras")
class WithLanguageModel(keras.layers.Layer):
    """Passes `logits` on, and adds `weight` times the language model's mean losses to the model's.

    Inputs: `logits`; the summed `losses`, `(2,)`; and the number of `words` that they sum over.
    """

    def __init__(self, weight: float, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.weight = weight

    def call(self, logits: Tensor, losses: Tensor, words: Tensor) -> Tensor:
        self.add_loss(self.weight * ops.sum(losses) / ops.maximum(words, 1))
        return logits

    def compute_output_shape(self, logits_shape: Shape) -> Shape:
        return logits_shape
