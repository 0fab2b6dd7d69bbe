"""How much of each sentence the other one covers."""

from typing import Any

import keras
import tensorflow as tf

from pwim_keras.layers.shapes import Shape
from pwim_keras.layers.sides import join_sides

_LONGEST_RUN = 4
_PER_SENTENCE = _LONGEST_RUN + 9


@keras.saving.register_keras_serializable("pwim_keras")
class Coverage(keras.layers.Layer):
    """Thirteen summaries of each sentence, none of them learned.

    They are the shares of its word 1- to 4-grams that the other sentence has; the share of words
    covered exactly, by IDF, and by spelling, plain and by IDF; and the logarithms of its length,
    of its matched and unmatched IDF, and of its matched and unmatched numbers. One more counts
    words that the other sentence has, but not after the same word: a sign of changed order.

    Args:
        symmetric: Give the larger and the smaller value of each summary, not a's and b's.

    Inputs: `matches` from `LexicalMatch`; `idf_and_digit_a` and `idf_and_digit_b`; and the
    masks `real_a` and `real_b`. Output: `(batch, 26)`.
    """

    SPELLING_BY_IDF = 6

    def __init__(self, symmetric: bool = False, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.symmetric = symmetric

    def call(
        self,
        matches: tf.Tensor,
        idf_and_digit_a: tf.Tensor,
        idf_and_digit_b: tf.Tensor,
        real_a: tf.Tensor,
        real_b: tf.Tensor,
    ) -> tf.Tensor:
        same, alike = tf.unstack(matches, axis=-1)
        runs = [same]  # runs[k] is 1 where k + 1 equal words in a row end
        for _ in range(_LONGEST_RUN - 1):
            runs.append(same * tf.pad(runs[-1], [[0, 0], [1, 0], [1, 0]])[:, :-1, :-1])
        grids = tf.stack([*runs, alike], axis=1)  # (batch, 5, m, n)
        a = _summaries(tf.reduce_max(grids, axis=3), idf_and_digit_a, real_a)
        b = _summaries(tf.reduce_max(grids, axis=2), idf_and_digit_b, real_b)
        return join_sides(a, b, self.symmetric)

    def compute_output_shape(self, matches_shape: Shape) -> Shape:
        return (matches_shape[0], 2 * _PER_SENTENCE)


def _summaries(covered: tf.Tensor, idf_and_digit: tf.Tensor, real: tf.Tensor) -> tf.Tensor:
    one = tf.cast(real, tf.float32)[..., None]
    weights = tf.concat([one, idf_and_digit * one], axis=-1)  # (batch, time, [one, IDF, number])
    length, idf, numbers = tf.unstack(tf.reduce_sum(weights, axis=1), axis=-1)
    plain, by_idf, by_number = tf.unstack(tf.matmul(covered, weights), axis=-1)  # (batch, 5)
    shares = [plain[:, k] / tf.maximum(length - k, 1) for k in range(_LONGEST_RUN)]
    shares.append(plain[:, -1] / tf.maximum(length, 1))
    shares += [tf.math.divide_no_nan(by_idf[:, grid], idf) for grid in (0, -1)]
    amounts = [
        length,
        by_idf[:, 0],
        idf - by_idf[:, 0],
        by_number[:, 0],
        numbers - by_number[:, 0],
        plain[:, 0] - plain[:, 1],
    ]
    return tf.concat([tf.stack(shares, -1), tf.math.log1p(tf.stack(amounts, -1)) / 2], axis=-1)
