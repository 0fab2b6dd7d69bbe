"""The layers that the first release's default model added to the paper's."""

from typing import Any

import keras
import tensorflow as tf

from pwim_keras.layers.shapes import Shape, width_of
from pwim_keras.layers.sides import join_sides

_LONGEST_RUN = 4
_PER_SENTENCE = _LONGEST_RUN + 9
# About an ordinary pair's `SoftCoverage`, taken away so that its outputs start near zero.
TYPICAL = 0.6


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
