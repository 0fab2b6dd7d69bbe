"""The similarity cube."""

from typing import Any

import keras
from keras import ops

from pwim_keras.layers.shapes import Shape, Tensor, expect_axes, widest_float, width_of

_EPSILON = 1e-12


@keras.saving.register_keras_serializable("pwim_keras")
class PairwiseInteraction(keras.layers.Layer):
    """Compares every word of one sentence with every word of the other (He and Lin 2016).

    A BiLSTM state gives four views of a word. For each, the cube holds the cosine, the negated
    Euclidean distance and the dot product. Padding cells are zero in every channel.

    | Channels | View                           |
    |----------|--------------------------------|
    | 0-2      | forward state                  |
    | 3-5      | backward state                 |
    | 6-8      | their concatenation            |
    | 9-11     | their sum                      |
    | 12       | ones, which mark the real cells |

    The cube is float32 under any precision policy.

    Args:
        scale: Divide distances and dot products by the square root of the view's width.

    Inputs: `states_a`, `(batch, m, 2 * units)`; `states_b`, `(batch, n, 2 * units)`; and their
    masks `real_a`, `(batch, m)`, and `real_b`, `(batch, n)`. Output: `(batch, m, n, 13)`.

    Example:

    >>> a, b = np.ones((1, 2, 8)), np.ones((1, 3, 8))
    >>> tuple(PairwiseInteraction()(a, b, np.ones((1, 2), bool), np.ones((1, 3), bool)).shape)
    (1, 2, 3, 13)
    """

    SUM_COSINE, SUM_DISTANCE, ONES = 9, 10, 12

    def __init__(self, scale: bool = False, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.scale = scale

    def build(self, states_a_shape: Shape, states_b_shape: Shape) -> None:
        expect_axes(self, "states_a", states_a_shape, "batch", "m", "2 * units")
        expect_axes(self, "states_b", states_b_shape, "batch", "n", "2 * units")
        width = width_of(self, "states_a", states_a_shape)
        if width % 2 or width != states_b_shape[-1]:
            raise ValueError(
                "PairwiseInteraction expects states of one even width. "
                f"Received: {tuple(states_a_shape)} and {tuple(states_b_shape)}"
            )

    def call(self, states_a: Tensor, states_b: Tensor, real_a: Tensor, real_b: Tensor) -> Tensor:
        units = states_a.shape[-1] // 2
        # |a - b|² = |a|² + |b|² - 2 a·b needs no (m, n, width) tensor, but it cancels for equal
        # words, and the root of float32's error would make scores depend on the batch.
        forward_a, backward_a = ops.split(ops.cast(states_a, widest_float()), 2, axis=-1)
        forward_b, backward_b = ops.split(ops.cast(states_b, widest_float()), 2, axis=-1)
        forward, backward = _products(forward_a, forward_b), _products(backward_a, backward_b)
        joined = [one + other for one, other in zip(forward, backward, strict=True)]
        summed = _products(forward_a + backward_a, forward_b + backward_b)
        real = ops.cast(real_a[:, :, None] & real_b[:, None, :], "float32")
        channels = [
            *self._measures(forward, real, units),
            *self._measures(backward, real, units),
            *self._measures(joined, real, 2 * units),
            *self._measures(summed, real, units),
        ]
        return ops.transpose(ops.stack([*channels, real], axis=1), [0, 2, 3, 1])

    def _measures(self, products: list[Tensor], real: Tensor, width: int) -> list[Tensor]:
        dot, square_a, square_b = products
        squared_distance = ops.cast(square_a + square_b - 2 * dot, "float32")
        # The root has no gradient at zero.
        distance = ops.sqrt(ops.maximum(squared_distance, _EPSILON))
        # Rounded once: float32's rsqrt varies with the processor, by enough to change the focus.
        cosine = dot * ops.rsqrt(square_a + _EPSILON) * ops.rsqrt(square_b + _EPSILON)
        cosine, dot = (ops.cast(each, "float32") * real for each in (cosine, dot))
        factor = width**-0.5 if self.scale else 1.0
        return [cosine, distance * (real * -factor), dot * factor]

    def compute_output_shape(self, states_a_shape: Shape, states_b_shape: Shape) -> Shape:
        return (states_a_shape[0], states_a_shape[1], states_b_shape[1], 13)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "scale": self.scale}


def _products(a: Tensor, b: Tensor) -> list[Tensor]:
    """a·b, |a|² and |b|², shaped to broadcast over `(batch, m, n)`."""
    return [
        ops.matmul(a, ops.transpose(b, [0, 2, 1])),
        ops.sum(ops.square(a), axis=-1)[:, :, None],
        ops.sum(ops.square(b), axis=-1)[:, None, :],
    ]
