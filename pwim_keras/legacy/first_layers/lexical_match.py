"""Evidence that needs no training: which words the two sentences share, exactly or nearly."""

from typing import Any

import keras
import tensorflow as tf

from pwim_keras.layers.shapes import Shape


@keras.saving.register_keras_serializable("pwim_keras")
class LexicalMatch(keras.layers.Layer):
    """For every word pair: whether the words are the same, and the cosine of their spellings.

    Inputs: `tokens_a`, `(batch, m)`, and `tokens_b`, `(batch, n)`, equal for equal words and 0 on
    padding; `spelling_a` and `spelling_b`, a vector of length one for each token.
    Output: `(batch, m, n, 2)`, zero on padding.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})

    def call(
        self, tokens_a: tf.Tensor, tokens_b: tf.Tensor, spelling_a: tf.Tensor, spelling_b: tf.Tensor
    ) -> tf.Tensor:
        rows, columns = tokens_a[:, :, None], tokens_b[:, None, :]
        real = tf.cast((rows > 0) & (columns > 0), tf.float32)
        same = tf.cast(tf.equal(rows, columns), tf.float32)
        alike = tf.matmul(spelling_a, spelling_b, transpose_b=True)
        return tf.stack([same * real, alike * real], axis=-1)

    def compute_output_shape(self, tokens_a_shape: Shape, tokens_b_shape: Shape) -> Shape:
        return (*tokens_a_shape, tokens_b_shape[1], 2)
