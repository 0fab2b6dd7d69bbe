"""Features with their usual values taken away."""

from typing import Any

import keras

from pwim_keras.layers.shapes import Shape, Tensor


@keras.saving.register_keras_serializable("pwim_keras")
class Centre(keras.layers.Layer):
    """`x - mean`, where `mean` is set before training and never changed by it.

    Without it, each step on a weight of these features would also shift every pair's logit.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32", "trainable": False})

    def build(self, input_shape: Shape) -> None:
        self.mean = self.add_weight(input_shape[-1:], "zeros", name="mean")

    def call(self, features: Tensor) -> Tensor:
        return features - self.mean

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape
