"""How well each sentence's important words are matched, by the learned similarities."""

from typing import Any

import keras
import tensorflow as tf

from pwim_keras.layers.shapes import Shape, width_of
from pwim_keras.layers.sides import join_sides

# About the value of an ordinary pair, taken away so that the outputs start near zero.
TYPICAL = 0.6


@keras.saving.register_keras_serializable("pwim_keras")
class SoftCoverage(keras.layers.Layer):
    """For each sentence and each similarity: the weighted mean of its words' best matches.

    A word weighs `(IDF + 0.1) * exp(2 * importance)`. On a linear path to the output, these means
    pull the unmatched words of a paraphrase together from the first step. Through the ConvNet
    alone, a small data set gives the word vectors almost no signal.

    Args:
        symmetric: Give the larger and the smaller value of each mean, not a's and b's.

    Inputs: `cosines`, `(batch, m, n, similarities)`; `weighing_a` and `weighing_b`, whose first
    channel is the IDF and whose last is the importance; and the masks `real_a` and `real_b`.
    Output: `(batch, 2 * similarities)`.
    """

    def __init__(self, symmetric: bool = False, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.symmetric = symmetric

    def call(
        self,
        cosines: tf.Tensor,
        weighing_a: tf.Tensor,
        weighing_b: tf.Tensor,
        real_a: tf.Tensor,
        real_b: tf.Tensor,
    ) -> tf.Tensor:
        real = real_a[:, None, :, None] & real_b[:, None, None, :]
        grids = tf.where(real, tf.transpose(cosines, [0, 3, 1, 2]), -1.0)
        a = _weighted_mean(tf.reduce_max(grids, axis=3), weighing_a, real_a)
        b = _weighted_mean(tf.reduce_max(grids, axis=2), weighing_b, real_b)
        return join_sides(a, b, self.symmetric) - TYPICAL

    def compute_output_shape(self, cosines_shape: Shape) -> Shape:
        return (cosines_shape[0], 2 * width_of(self, "cosines", cosines_shape))


def _weighted_mean(best: tf.Tensor, weighing: tf.Tensor, real: tf.Tensor) -> tf.Tensor:
    weights = (weighing[..., 0] + 0.1) * tf.exp(2 * weighing[..., -1]) * tf.cast(real, tf.float32)
    weights /= tf.reduce_sum(weights, axis=1, keepdims=True) + 1e-6
    return tf.reduce_sum(best * weights[:, None], axis=-1)
