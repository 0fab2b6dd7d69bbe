"""Joining what is known about each of the two sentences."""

import tensorflow as tf


def join_sides(a: tf.Tensor, b: tf.Tensor, symmetric: bool) -> tf.Tensor:
    """`[a, b]`, or the larger and the smaller of each, which a swap does not change."""
    return tf.concat([tf.maximum(a, b), tf.minimum(a, b)] if symmetric else [a, b], axis=-1)
