"""A bidirectional LSTM that ignores padding and exports to any server."""

from typing import Any

import keras
import numpy as np
from keras import ops

from pwim_keras.layers import fast
from pwim_keras.layers.shapes import Shape, Tensor, expect_axes, width_of


@keras.saving.register_keras_serializable("pwim_keras")
class BiLSTM(keras.layers.Layer):
    """The states of a forward and a backward LSTM, side by side, and zero on padding.

    The equations and the weights' layout are those of `Bidirectional(LSTM(units))` in Keras. That
    layer puts a cuDNN op into a graph traced beside a GPU, which a CPU server cannot run, and the
    op rejects rows that are all padding. On TensorFlow without XLA, each direction here is one
    `BlockLSTMV2` op, or in training on a GPU, one of cuDNN's. The former has no bfloat16 kernel,
    so the layer stays in float32.

    Args:
        units: Units in each direction.
        forget_bias: Where the forget gate's bias starts. At 0 a state is mostly about its own
            word, and at 1 about the words before it too.

    Inputs: `sequence`, `(batch, time, width)`, and its mask `real`, `(batch, time)`.
    Output: `(batch, time, 2 * units)`, forward states first.

    Example:

    >>> tuple(BiLSTM(4)(np.ones((1, 3, 8)), np.array([[True, True, False]])).shape)
    (1, 3, 8)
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

    def call(self, sequence: Tensor, real: Tensor, training: bool = False) -> Tensor:
        keep = ops.cast(real, "float32")[..., None]
        if fast.available():
            from pwim_keras.layers.fast.lstm import bilstm

            return bilstm(sequence, real, self.directions, training) * keep
        forward = _lstm(sequence, real, *self.directions[0])
        backward = _lstm(ops.flip(sequence, 1), ops.flip(real, 1), *self.directions[1])
        return ops.concatenate([forward, ops.flip(backward, 1)], axis=-1) * keep

    def compute_output_shape(self, sequence_shape: Shape, real_shape: Shape) -> Shape:
        return (*sequence_shape[:2], 2 * self.units)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units, "forget_bias": self.forget_bias}


def _lstm(steps: Tensor, real: Tensor, kernel: Tensor, recurrent: Tensor, bias: Tensor) -> Tensor:
    # `ops.scan` would be shorter, but on TensorFlow XLA cannot compile its gradient.
    loop = keras.layers.RNN(_Cell(recurrent), return_sequences=True, dtype="float32")
    loop.supports_masking = True  # it does, but warns unless told
    return loop(ops.matmul(steps, kernel) + bias, mask=real)


class _Cell(keras.layers.Layer):
    """One step, from the input's share of the gates. It borrows its weights."""

    def __init__(self, recurrent: Tensor) -> None:
        super().__init__(dtype="float32")
        self.recurrent, self.state_size = ops.convert_to_tensor(recurrent), [recurrent.shape[0]] * 2

    def call(self, gates: Tensor, carried: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        state, cell = carried
        enter, forget, new, leave = ops.split(gates + ops.matmul(state, self.recurrent), 4, axis=-1)
        cell = ops.sigmoid(forget) * cell + ops.sigmoid(enter) * ops.tanh(new)
        state = ops.sigmoid(leave) * ops.tanh(cell)
        return state, [state, cell]
