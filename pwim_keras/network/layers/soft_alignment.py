"""The default's interaction and focus: a few cosines, and no hard choice among them."""

from typing import Any

import keras
from keras import ops

from pwim_keras.layers.shapes import Shape, Tensor
from pwim_keras.layers.similarity_focus import greedy

_SHARPNESS = 12.0
# Below this, in similarity and in spelling, two words that are left over are not shown as aligned.
_UNLIKE = 0.4


def unit(vectors: Tensor) -> Tensor:
    return vectors * ops.rsqrt(ops.sum(vectors * vectors, axis=-1, keepdims=True) + 1e-6)


@keras.saving.register_keras_serializable("pwim_keras")
class SoftAlignment(keras.layers.Layer):
    """Compares words by the cosine of each view of them, and finds each word's best match.

    With `s` the mean of those cosines and the spelling's, a cell's focus is
    `exp(12 * (2 s - its row's best s - its column's best s))`: 1 where two words are each other's
    best match. Unlike the paper's greedy choice, this takes no loop and no float64, and rounding
    cannot tip it.

    Inputs: `views_a` and `views_b`, lists of `(batch, time, width)` of length one; the cosines of
    the words' `spelling`, `(batch, m, n)`; and each text's mask `real`, `(batch, time)`.

    Outputs:
        grids: `(batch, views + 1, m, n)`: each view's cosines, and the focus. -1 on padding.
        best: `(batch, m + n, views + 1)`: each word's highest value in each of those.
        similarity, aligned: `s` and its greedy matching, `(batch, m, n)`, for explanations.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})

    def call(
        self, views_a: list[Tensor], views_b: list[Tensor], spelling: Tensor, real: list[Tensor]
    ) -> dict[str, Tensor]:
        is_cell = real[0][:, :, None] & real[1][:, None, :]
        cells = ops.cast(is_cell, "float32")
        sides = zip(views_a, views_b, strict=True)
        cosines = [ops.einsum("bmd,bnd->bmn", a, b) * cells for a, b in sides]
        similarity = ops.stop_gradient(sum(cosines, spelling) / (len(cosines) + 1))
        masked = similarity + (cells - 1)  # padding is -1, so it never leads
        gaps = 2 * masked - ops.max(masked, 2, keepdims=True) - ops.max(masked, 1, keepdims=True)
        focus = ops.exp(_SHARPNESS * gaps) * cells

        grids = ops.stack([*cosines, focus], axis=1) + (cells - 1)[:, None]
        best = ops.concatenate([ops.max(grids, axis=3), ops.max(grids, axis=2)], axis=2)
        return {
            "grids": grids,
            "best": ops.transpose(best, [0, 2, 1]),
            "similarity": similarity,
            "aligned": greedy(similarity, is_cell & (ops.maximum(similarity, spelling) > _UNLIKE)),
        }

    def compute_output_shape(
        self, views_a_shape: list[Shape], spelling_shape: Shape
    ) -> dict[str, Shape]:
        (batch, m, n), grids = spelling_shape, len(views_a_shape) + 1
        return {
            "grids": (batch, grids, m, n),
            "best": (batch, None if m is None or n is None else m + n, grids),
            "similarity": spelling_shape,
            "aligned": spelling_shape,
        }
