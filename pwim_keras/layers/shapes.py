"""Shape checks that say what arrived."""

import keras

Shape = tuple[int | None, ...]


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
