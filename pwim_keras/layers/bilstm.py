"""A bidirectional LSTM that ignores padding and exports to any server."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from pwim_keras.layers.lstm_pass import lstm_pass, training_pass
from pwim_keras.layers.shapes import Shape, expect_axes, width_of


@keras.saving.register_keras_serializable("pwim_keras")
class BiLSTM(keras.layers.Layer):
    """The states of a forward and a backward LSTM, side by side, and zero on padding.

    The equations and the weights' layout are those of `Bidirectional(LSTM(units))` in Keras. Each
    direction is one `BlockLSTMV2` op, which has CPU and GPU kernels. Keras's own layer puts a
    cuDNN op into a graph traced beside a GPU, which a CPU server cannot run, and that op rejects
    rows that are all padding. The op has no bfloat16 kernel, so the layer stays in float32.

    Args:
        units: Units in each direction.
        forget_bias: Where the forget gate's bias starts. At 0 a state is mostly about its own
            word, and at 1 about the words before it too.

    Inputs: `sequence`, `(batch, time, width)`, and its mask `real`, `(batch, time)`.
    Output: `(batch, time, 2 * units)`, forward states first.

    Example:

    >>> BiLSTM(4)(np.ones((1, 3, 8)), np.array([[True, True, False]])).shape
    TensorShape([1, 3, 8])
    """

    def __init__(self, units: int, forget_bias: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.units, self.forget_bias = units, forget_bias

    def build(self, sequence_shape: Shape, real_shape: Shape) -> None:
        expect_axes(self, "sequence", sequence_shape, "batch", "time", "width")
        expect_axes(self, "real", real_shape, "batch", "time")
        width, gates = width_of(self, "sequence", sequence_shape), 4 * self.units

        def gate_biases(shape: Shape, dtype: str) -> np.ndarray:
            return np.repeat(np.array([0, self.forget_bias, 0, 0], dtype), self.units)

        self.directions = [
            [
                self.add_weight((width, gates), "lecun_uniform", name=f"{name}_kernel"),
                self.add_weight((self.units, gates), "orthogonal", name=f"{name}_recurrent_kernel"),
                self.add_weight((gates,), gate_biases, name=f"{name}_bias"),
            ]
            for name in ("forward", "backward")
        ]

    def call(self, sequence: tf.Tensor, real: tf.Tensor, training: bool = False) -> tf.Tensor:
        lengths = tf.reduce_sum(tf.cast(real, tf.int32), axis=1)

        def reverse(steps: tf.Tensor) -> tf.Tensor:
            return tf.reverse_sequence(steps, lengths, seq_axis=0, batch_axis=1)

        def run(steps: tf.Tensor, weights: list[keras.Variable]) -> tf.Tensor:
            # A custom gradient would be saved into an export.
            one_pass = training_pass if training else lstm_pass
            return one_pass(steps, *map(tf.convert_to_tensor, weights))

        steps = tf.transpose(sequence, [1, 0, 2])  # (time, batch, width)
        forward = run(steps, self.directions[0])
        backward = reverse(run(reverse(steps), self.directions[1]))
        states = tf.transpose(tf.concat([forward, backward], axis=-1), [1, 0, 2])
        return states * tf.cast(real, states.dtype)[..., None]

    def compute_output_shape(self, sequence_shape: Shape, real_shape: Shape) -> Shape:
        return (*sequence_shape[:2], 2 * self.units)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units, "forget_bias": self.forget_bias}
