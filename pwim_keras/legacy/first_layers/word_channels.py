"""The channels that the default model adds to the paper's cube."""

from typing import Any

import keras
import tensorflow as tf

from pwim_keras.layers.shapes import Shape, width_of


@keras.saving.register_keras_serializable("pwim_keras")
class WordChannels(keras.layers.Layer):
    """Channels about the words themselves, which similarities of states do not show.

    For each word pair: the two channels of `LexicalMatch`, the cosine of the word vectors before
    the BiLSTM, and whether focus aligned it. Then, for the row's word and for the column's: its
    IDF, digit and learned importance, and how closely its spelling occurs anywhere in the other
    sentence.

    Inputs: `matches`, `(batch, m, n, 2)`; `aligned` and `cosine`, `(batch, m, n)`; and for each
    sentence `weighing` and the mask `real`.
    Output: `(batch, m, n, 4 + 2 * (weighing + 1))`, zero on padding.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})

    def call(
        self,
        matches: tf.Tensor,
        aligned: tf.Tensor,
        cosine: tf.Tensor,
        weighing_a: tf.Tensor,
        weighing_b: tf.Tensor,
        real_a: tf.Tensor,
        real_b: tf.Tensor,
    ) -> tf.Tensor:
        real = tf.cast(real_a[:, :, None] & real_b[:, None, :], tf.float32)[..., None]
        alike = matches[..., 1]
        rows = tf.concat([weighing_a, tf.reduce_max(alike, axis=2)[..., None]], axis=-1)
        columns = tf.concat([weighing_b, tf.reduce_max(alike, axis=1)[..., None]], axis=-1)
        of_pairs = [matches, cosine[..., None] * real, aligned[..., None]]
        return tf.concat([*of_pairs, rows[:, :, None] * real, columns[:, None] * real], axis=-1)

    def compute_output_shape(self, matches_shape: Shape, weighing_a_shape: Shape) -> Shape:
        return (*matches_shape[:3], 4 + 2 * (width_of(self, "weighing_a", weighing_a_shape) + 1))
