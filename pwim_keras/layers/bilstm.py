"""A bidirectional LSTM that ignores padding and exports to any server."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from pwim_keras.layers.shapes import Shape, expect_axes, width_of


@keras.saving.register_keras_serializable("pwim_keras")
class BiLSTM(keras.layers.Layer):
    """The states of a forward and a backward LSTM, side by side, and zero on padding.

    The equations and initial weights are those of `keras.layers.Bidirectional(LSTM(units))`. Each
    direction is one `BlockLSTMV2` op, which has CPU and GPU kernels. Keras's own layer puts a
    cuDNN op into a graph traced beside a GPU, which a CPU server cannot run, and that op rejects
    rows that are all padding. The op has no bfloat16 kernel, so the layer stays in float32.

    Args:
        units: Units in each direction.

    Inputs: `sequence`, `(batch, time, width)`, and its mask `real`, `(batch, time)`.
    Output: `(batch, time, 2 * units)`, forward states first.

    Example:

    >>> BiLSTM(4)(np.ones((1, 3, 8)), np.array([[True, True, False]])).shape
    TensorShape([1, 3, 8])
    """

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.units = units

    def build(self, sequence_shape: Shape, real_shape: Shape) -> None:
        expect_axes(self, "sequence", sequence_shape, "batch", "time", "width")
        expect_axes(self, "real", real_shape, "batch", "time")
        width, gates = width_of(self, "sequence", sequence_shape), 4 * self.units

        def open_forget_gate(shape: Shape, dtype: str) -> np.ndarray:
            return np.repeat(np.array([0, 1, 0, 0], dtype), self.units)

        self.directions = [
            [
                self.add_weight((width, gates), "glorot_uniform", name=f"{name}_kernel"),
                self.add_weight((self.units, gates), "orthogonal", name=f"{name}_recurrent_kernel"),
                self.add_weight((gates,), open_forget_gate, name=f"{name}_bias"),
            ]
            for name in ("forward", "backward")
        ]

    def call(self, sequence: tf.Tensor, real: tf.Tensor) -> tf.Tensor:
        lengths = tf.reduce_sum(tf.cast(real, tf.int32), axis=1)

        def reverse(steps: tf.Tensor) -> tf.Tensor:
            return tf.reverse_sequence(steps, lengths, seq_axis=0, batch_axis=1)

        steps = tf.transpose(sequence, [1, 0, 2])  # (time, batch, width)
        forward = self._run(steps, *self.directions[0])
        backward = reverse(self._run(reverse(steps), *self.directions[1]))
        states = tf.transpose(tf.concat([forward, backward], axis=-1), [1, 0, 2])
        return states * tf.cast(real, states.dtype)[..., None]

    def _run(self, steps: tf.Tensor, kernel: Any, recurrent: Any, bias: Any) -> tf.Tensor:
        start = tf.zeros([tf.shape(steps)[1], self.units])
        no_peephole = tf.zeros([self.units])
        return tf.raw_ops.BlockLSTMV2(
            seq_len_max=tf.shape(steps, tf.int64)[0],
            x=steps,
            cs_prev=start,
            h_prev=start,
            w=tf.concat([kernel, recurrent], axis=0),
            wci=no_peephole,
            wcf=no_peephole,
            wco=no_peephole,
            b=tf.convert_to_tensor(bias),
        ).h

    def compute_output_shape(self, sequence_shape: Shape, real_shape: Shape) -> Shape:
        return (*sequence_shape[:2], 2 * self.units)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units}
