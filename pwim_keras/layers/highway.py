"""The highway layer after the character CNN."""

from typing import Any

import keras

from pwim_keras.layers.shapes import Shape, Tensor, width_of


@keras.saving.register_keras_serializable("pwim_keras")
class Highway(keras.layers.Layer):
    """`t * relu(W x + b) + (1 - t) * x`, where `t = sigmoid(W_t x + b_t)`.

    The gate's bias starts at -2, so the layer starts close to the identity (Srivastava et al.
    2015; Kim et al. 2016).

    Input and output: `(..., width)`.

    Example:

    >>> tuple(Highway()(np.ones((2, 8))).shape)
    (2, 8)
    """

    def build(self, input_shape: Shape) -> None:
        width = width_of(self, "inputs", input_shape)
        shared: dict[str, Any] = {"units": width, "dtype": self.dtype_policy}
        self.transform = keras.layers.Dense(activation="relu", name="transform", **shared)
        self.gate = keras.layers.Dense(
            activation="sigmoid",
            bias_initializer=keras.initializers.Constant(-2.0),
            name="gate",
            **shared,
        )
        self.transform.build(input_shape)
        self.gate.build(input_shape)

    def call(self, inputs: Tensor) -> Tensor:
        return inputs + self.gate(inputs) * (self.transform(inputs) - inputs)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape
