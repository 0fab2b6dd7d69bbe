"""A softmax loss that holds about two million logits at a time, however many words there are."""

from collections.abc import Callable

import tensorflow as tf

_LOGITS_AT_ONCE = 2**21


def real_cross_entropy(
    hidden: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, targets: tf.Tensor, real: tf.Tensor
) -> tf.Tensor:
    """Summed over the `real` places of `hidden`, `(batch, time, width)`."""
    places = tf.where(real)
    weights = map(tf.convert_to_tensor, (kernel, bias))
    return _summed_cross_entropy(
        tf.gather_nd(hidden, places), *weights, tf.gather_nd(targets, places)
    )


@tf.custom_gradient
def _summed_cross_entropy(
    hidden: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, targets: tf.Tensor
) -> tuple[tf.Tensor, Callable]:
    """Works out the gradient along with the loss, so that no chunk's logits have to be kept."""
    rows = max(1, _LOGITS_AT_ONCE // kernel.shape[1])

    def add_chunk(start: tf.Tensor, loss: tf.Tensor, *sums: tf.Tensor) -> tuple[tf.Tensor, ...]:
        chunk, wanted = hidden[start : start + rows], targets[start : start + rows]
        # The fused cross-entropy op is several times slower on a CPU than a plain softmax.
        shares = tf.nn.softmax(tf.nn.bias_add(tf.matmul(chunk, kernel), bias))
        places = tf.stack([tf.range(tf.size(wanted)), wanted], axis=1)
        right = tf.gather_nd(shares, places)
        slope = tf.tensor_scatter_nd_update(shares, places, right - 1)
        return (
            start + rows,
            loss - tf.reduce_sum(tf.math.log(right + 1e-30)),
            tf.concat([sums[0], tf.matmul(slope, kernel, transpose_b=True)], axis=0),
            sums[1] + tf.matmul(chunk, slope, transpose_a=True),
            sums[2] + tf.reduce_sum(slope, axis=0),
        )

    scalar = tf.TensorShape([])
    _, loss, *slopes = tf.while_loop(
        lambda start, *_: start < tf.shape(hidden)[0],
        add_chunk,
        (0, 0.0, hidden[:0], tf.zeros_like(kernel), tf.zeros_like(bias)),
        shape_invariants=(
            *(scalar, scalar),
            *(tf.TensorShape([None, kernel.shape[0]]), kernel.shape, bias.shape),
        ),
        parallel_iterations=1,
    )
    return loss, lambda upstream: (*(upstream * slope for slope in slopes), None)
