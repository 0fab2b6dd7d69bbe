"""Joining what is known about each of the two sentences."""

from keras import ops

from pwim_keras.layers.shapes import Tensor


def join_sides(a: Tensor, b: Tensor, symmetric: bool) -> Tensor:
    """`[a, b]`, or the larger and the smaller of each, which a swap does not change."""
    return ops.concatenate([ops.maximum(a, b), ops.minimum(a, b)] if symmetric else [a, b], -1)
