"""Shape checks that say what arrived."""

from typing import Any

import keras

Shape = tuple[int | None, ...]
Tensor = Any  # of whichever backend Keras runs on


def expect_axes(layer: keras.layers.Layer, argument: str, shape: Shape, *axes: str) -> None:
    if len(shape) != len(axes):
        raise ValueError(
            f"{type(layer).__name__} expects `{argument}` of shape ({', '.join(axes)}). "
            f"Received: {tuple(shape)}"
        )


def width_of(layer: keras.layers.Layer, argument: str, shape: Shape) -> int:
    if shape[-1] is None:
        raise ValueError(
            f"{type(layer).__name__} needs to know the last axis of `{argument}`. "
            f"Received: {tuple(shape)}"
        )
    return shape[-1]


def widest_float() -> str:
    """JAX has no float64 unless it is started with it."""
    return "float32" if keras.config.backend() == "jax" else "float64"
