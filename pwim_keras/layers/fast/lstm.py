"""Each direction of an LSTM as a single op, and a quicker gradient for it."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf


def bilstm(
    sequence: tf.Tensor, real: tf.Tensor, directions: list[list[Any]], training: bool
) -> tf.Tensor:
    lengths = tf.reduce_sum(tf.cast(real, tf.int32), axis=1)

    def reverse(steps: tf.Tensor) -> tf.Tensor:
        return tf.reverse_sequence(steps, lengths, seq_axis=0, batch_axis=1)

    def run(steps: tf.Tensor, weights: list[Any]) -> tf.Tensor:
        # A custom gradient would be saved into an export.
        one_pass = (_cudnn_pass if on_gpu() else _training_pass) if training else _pass
        return one_pass(steps, *map(tf.convert_to_tensor, weights))

    steps = tf.transpose(sequence, [1, 0, 2])  # (time, batch, width)
    forward, backward = run(steps, directions[0]), reverse(run(reverse(steps), directions[1]))
    return tf.transpose(tf.concat([forward, backward], axis=-1), [1, 0, 2])


def on_gpu() -> bool:
    """Whether an op that is made now would go to a GPU that has cuDNN."""
    is_pinned = "CPU" in tf.constant(0).device and not tf.executing_eagerly()
    has_cudnn = tf.config.get_visible_devices("GPU") and tf.test.is_built_with_cuda()
    return bool(has_cudnn) and not is_pinned


def _cudnn_pass(
    steps: tf.Tensor, kernel: tf.Tensor, recurrent: tf.Tensor, bias: tf.Tensor
) -> tf.Tensor:
    """`_pass` for training only, so that no export holds it. Padding comes last and is read too.

    cuDNN takes one vector: each gate's two matrices with the units first, and two sets of biases.
    """
    matrices = [tf.reshape(tf.transpose(each), [-1]) for each in (kernel, recurrent)]
    start = tf.zeros([1, tf.shape(steps)[1], recurrent.shape[0]])
    return tf.raw_ops.CudnnRNNV3(
        input=steps,
        input_h=start,
        input_c=start,
        params=tf.concat([*matrices, tf.zeros_like(bias), bias], axis=0),
        sequence_lengths=tf.fill(tf.shape(steps)[1:2], tf.shape(steps)[0]),
    )[0]


def _pass(steps: tf.Tensor, kernel: tf.Tensor, recurrent: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    """`(time, batch, width)` to the states, `(time, batch, units)`."""
    return _block(steps, kernel, recurrent, bias).h


@tf.custom_gradient
def _training_pass(
    steps: tf.Tensor, kernel: tf.Tensor, recurrent: tf.Tensor, bias: tf.Tensor
) -> tuple[tf.Tensor, Callable]:
    """`_pass`, with a gradient that leaves only the recurrence inside the loop over time.

    The op's own gradient adds to the whole kernel's at every step, and takes six times as long as
    the forward pass on a CPU.
    """
    out, scope = _block(steps, kernel, recurrent, bias), tf.get_current_name_scope()

    def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, ...]:
        with tf.name_scope(f"gradient/{scope}".rstrip("/")):  # tells a profile whose ops these are
            gates = _rows(_gate_slopes(out, tf.convert_to_tensor(upstream), recurrent))
            return (
                tf.reshape(tf.matmul(gates, kernel, transpose_b=True), tf.shape(steps)),
                tf.matmul(_rows(steps), gates, transpose_a=True),
                tf.matmul(_rows(_previous(out.h)), gates, transpose_a=True),
                tf.reduce_sum(gates, axis=0),
            )

    return out.h, gradient


def _block(steps: tf.Tensor, kernel: tf.Tensor, recurrent: tf.Tensor, bias: tf.Tensor) -> Any:
    start = tf.zeros([tf.shape(steps)[1], recurrent.shape[0]])
    no_peephole = tf.zeros(recurrent.shape[:1])
    return tf.raw_ops.BlockLSTMV2(
        seq_len_max=tf.shape(steps, tf.int64)[0],
        x=steps,
        cs_prev=start,
        h_prev=start,
        w=tf.concat([kernel, recurrent], axis=0),
        wci=no_peephole,
        wcf=no_peephole,
        wco=no_peephole,
        b=bias,
    )


def _gate_slopes(out: Any, upstream: tf.Tensor, recurrent: tf.Tensor) -> tf.Tensor:
    """The loss's slope at the four gates before their activations: `(time, batch, 4 * units)`.

    In the op's names, `cs = f * previous cs + i * ci`, `co = tanh(cs)` and `h = o * co`.
    """
    sigmoid, tanh = tf.raw_ops.SigmoidGrad, tf.raw_ops.TanhGrad
    through_cell = tanh(y=out.co, dy=out.o)
    of_gates = [
        sigmoid(y=out.i, dy=out.ci),
        sigmoid(y=out.f, dy=_previous(out.cs)),
        tanh(y=out.ci, dy=out.i),
        sigmoid(y=out.o, dy=out.co),
    ]
    factors, back = tf.concat(of_gates, axis=-1), tf.transpose(recurrent)

    def earlier(time: tf.Tensor, state: tf.Tensor, cell: tf.Tensor, slopes: Any) -> tuple:
        state += tf.gather(upstream, time)
        cell += state * tf.gather(through_cell, time)
        gates = tf.concat([cell, cell, cell, state], axis=1) * tf.gather(factors, time)
        cell *= tf.gather(out.f, time)
        return time - 1, tf.matmul(gates, back), cell, slopes.write(time, gates)

    length, zeros = tf.shape(upstream)[0], tf.zeros_like(upstream[0])
    slopes = tf.TensorArray(tf.float32, length, element_shape=[None, recurrent.shape[1]])
    *_, slopes = tf.while_loop(
        lambda time, *_: time >= 0, earlier, (length - 1, zeros, zeros, slopes)
    )
    return slopes.stack()


def _previous(states: tf.Tensor) -> tf.Tensor:
    return tf.concat([tf.zeros_like(states[:1]), states[:-1]], axis=0)


def _rows(states: tf.Tensor) -> tf.Tensor:
    return tf.reshape(states, [-1, states.shape[-1]])
