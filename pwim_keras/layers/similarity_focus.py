"""Greedy word alignment, and the weights that it puts on the cube."""

from typing import Any

import keras
import tensorflow as tf

from pwim_keras.layers.pairwise_interaction import PairwiseInteraction
from pwim_keras.layers.shapes import Shape

# Values that are equal but for rounding, as in a run of one repeated word, should tie.
_GRID = 2.0**14
_STRUCK = -1e30


@keras.saving.register_keras_serializable("pwim_keras")
class SimilarityFocus(keras.layers.Layer):
    """Weights aligned cells of the cube by 1 and the others by 0.1 (He and Lin 2016).

    Cells are taken best first while their row and column are both free: once by the sum view's
    cosine, and again from scratch by its negated distance. Values are compared in steps of 2^-14,
    and ties go to the earlier row, then the earlier column. Swapping the sentences therefore
    transposes the choice. The ones channel is left alone, and no gradient flows through the choice.

    Input: a cube from `PairwiseInteraction`, `(batch, m, n, 13)`.
    Outputs: the weighted cube, and `(batch, m, n)` with 1 on cells taken in either pass.

    Example:

    >>> focused, aligned = SimilarityFocus()(np.ones((1, 2, 2, 13)))
    >>> aligned.numpy().tolist()
    [[[1.0, 0.0], [0.0, 1.0]]]
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})

    def build(self, input_shape: Shape) -> None:
        if len(input_shape) != 4 or input_shape[-1] != 13:
            raise ValueError(
                "SimilarityFocus expects a cube of shape (batch, m, n, 13). "
                f"Received: {tuple(input_shape)}"
            )

    def call(self, cube: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        fixed = tf.stop_gradient(cube)
        real = fixed[..., PairwiseInteraction.ONES] > 0
        passes = [
            tf.where(real, tf.round(fixed[..., channel] * _GRID), _STRUCK)
            for channel in (PairwiseInteraction.SUM_COSINE, PairwiseInteraction.SUM_DISTANCE)
        ]
        aligned = tf.maximum(*tf.split(_greedy(tf.concat(passes, axis=0)), 2))
        aligned = tf.stop_gradient(aligned)
        floor = tf.constant([0.1] * 12 + [1.0])
        return cube * tf.maximum(aligned[..., None], floor), aligned

    def compute_output_shape(self, input_shape: Shape) -> tuple[Shape, Shape]:
        return input_shape, input_shape[:-1]


def _greedy(scores: tf.Tensor) -> tf.Tensor:
    """The greedy matching, without a sort or a loop over cells.

    A cell that leads both its row and its column would be taken by the greedy order too. Each
    round takes all such cells and strikes out their rows and columns.
    """
    m, n = tf.shape(scores)[1], tf.shape(scores)[2]
    # Each cell's place in the tie order goes in the low digits, so that no two cells are equal.
    place = tf.cast(tf.reshape(tf.range(m * n), [m, n]), tf.float64)
    keys = tf.cast(scores, tf.float64) * tf.cast(m * n, tf.float64) - place
    struck = tf.constant(_STRUCK, tf.float64)
    keys = tf.where(scores > _STRUCK, keys, struck)  # NaN is struck too

    def one_round(keys: tf.Tensor, taken: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        row_best = tf.reduce_max(keys, axis=2, keepdims=True)
        column_best = tf.reduce_max(keys, axis=1, keepdims=True)
        new = (keys >= tf.maximum(row_best, column_best)) & (keys > struck)
        used = tf.reduce_any(new, axis=2, keepdims=True) | tf.reduce_any(new, axis=1, keepdims=True)
        return tf.where(used, struck, keys), taken | new

    _, taken = tf.while_loop(
        lambda keys, _: tf.reduce_max(keys) > struck,
        one_round,
        (keys, tf.zeros_like(keys, tf.bool)),
        shape_invariants=(tf.TensorShape([None] * 3),) * 2,
    )
    return tf.cast(taken, tf.float32)
