"""What one sentence says that the other does not."""

from typing import Any

import keras
import tensorflow as tf

from pwim_keras.layers.shapes import Shape
from pwim_keras.layers.sides import join_sides


@keras.saving.register_keras_serializable("pwim_keras")
class UnmatchedWords(keras.layers.Layer):
    """For each sentence: `max_t relu(W x_t + b) * (1 - best spelling match) * relu(1 - 1.5 IDF)`.

    The cube shows that a word is unmatched, but not which word it is. That decides whether the
    meaning changed: an extra "not" does, and an extra "please" does not. Rare words are left
    out, because their few pairs would be learned by heart.

    Args:
        units: Features for each sentence.
        symmetric: Give the larger and the smaller value of each feature, not a's and b's.

    Inputs: `matches` from `LexicalMatch`; and for each sentence `vectors`, `idf_and_digit`
    and the mask `real`. Output: `(batch, 2 * units)`.
    """

    def __init__(self, units: int, symmetric: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.symmetric = units, symmetric
        self.features = keras.layers.Dense(units, "relu", dtype=self.dtype_policy, name="features")

    def build(self, matches_shape: Shape, vectors_a_shape: Shape) -> None:
        self.features.build(vectors_a_shape)

    def call(
        self,
        matches: tf.Tensor,
        vectors_a: tf.Tensor,
        vectors_b: tf.Tensor,
        idf_and_digit_a: tf.Tensor,
        idf_and_digit_b: tf.Tensor,
        real_a: tf.Tensor,
        real_b: tf.Tensor,
    ) -> tf.Tensor:
        a = self._pool(vectors_a, tf.reduce_max(matches[..., 1], axis=2), idf_and_digit_a, real_a)
        b = self._pool(vectors_b, tf.reduce_max(matches[..., 1], axis=1), idf_and_digit_b, real_b)
        return join_sides(a, b, self.symmetric)

    def _pool(
        self, vectors: tf.Tensor, best: tf.Tensor, idf_and_digit: tf.Tensor, real: tf.Tensor
    ) -> tf.Tensor:
        unmatched = tf.nn.relu(1 - best) * tf.cast(real, best.dtype)
        unmatched *= tf.nn.relu(1 - 1.5 * idf_and_digit[..., 0])
        return tf.reduce_max(self.features(vectors) * unmatched[..., None], axis=1)

    def compute_output_shape(self, matches_shape: Shape) -> Shape:
        return (matches_shape[0], 2 * self.units)
