"""Pair losses. Each takes target distributions and logits, and gives one loss a pair.

A row of targets that is all zeros costs nothing and has no gradient.
"""

import tensorflow as tf


def cross_entropy(targets: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    return -tf.reduce_sum(targets * tf.nn.log_softmax(logits), axis=-1)


def hinge(targets: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """`Σ_{j≠y} max(0, 1 - x_y + x_j) / outputs`, averaged over the targets y."""
    outputs = logits.shape[-1]
    margins = tf.nn.relu(1 - logits[:, :, None] + logits[:, None, :]) * (1 - tf.eye(outputs))
    return tf.reduce_sum(targets * tf.reduce_sum(margins, axis=-1), axis=-1) / outputs


def smoothed(targets: tf.Tensor, share: float) -> tf.Tensor:
    return (1 - share) * targets + share * tf.reduce_mean(targets, axis=-1, keepdims=True)


LOSSES = {"cross-entropy": cross_entropy, "hinge": hinge}
