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
        if not fast.available():
            return _both_ways(sequence, real, self.directions)
        from pwim_keras.layers.fast.lstm import bilstm

        keep = ops.cast(real, "float32")[..., None]
        return bilstm(sequence, real, self.directions, training) * keep

    def compute_output_shape(self, sequence_shape: Shape, real_shape: Shape) -> Shape:
        return (*sequence_shape[:2], 2 * self.units)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units, "forget_bias": self.forget_bias}


def _both_ways(sequence: Tensor, real: Tensor, directions: list[list[Tensor]]) -> Tensor:
    """In one loop, since a GPU takes as long for a step of one direction as for a step of two."""
    forward, backward = (
        # With every gate shut, a state is zero. So padding needs no mask.
        ops.where(real[..., None], ops.matmul(sequence, kernel) + bias, -1e4)
        for kernel, _, bias in directions
    )
    cell = _Cell(ops.stack([recurrent.value for _, recurrent, _ in directions]))
    # `ops.scan` would be shorter, but on TensorFlow XLA cannot compile its gradient.
    loop = keras.layers.RNN(cell, return_sequences=True, dtype="float32")
    states = loop(ops.concatenate([forward, ops.flip(backward, 1)], axis=-1))
    forward, backward = ops.split(states, 2, axis=-1)
    return ops.concatenate([forward, ops.flip(backward, 1)], axis=-1)


class _Cell(keras.layers.Layer):
    """One step of both directions, from the input's share of the gates. It borrows its weights."""

    def __init__(self, recurrent: Tensor) -> None:
        super().__init__(dtype="float32")
        self.recurrent, self.units = recurrent, recurrent.shape[1]
        self.state_size = [2 * self.units] * 2

    def call(self, gates: Tensor, carried: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        state, cell = (ops.reshape(each, (-1, 2, self.units)) for each in carried)
        gates = ops.reshape(gates, (-1, 2, 4 * self.units))
        gates += ops.einsum("bdu,dug->bdg", state, self.recurrent)
        enter, forget, new, leave = ops.split(gates, 4, axis=-1)
        cell = ops.sigmoid(forget) * cell + ops.sigmoid(enter) * ops.tanh(new)
        state = ops.sigmoid(leave) * ops.tanh(cell)
        state, cell = (ops.reshape(each, (-1, 2 * self.units)) for each in (state, cell))
        return state, [state, cell]
