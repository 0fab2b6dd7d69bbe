"""Encoding words with no work on padding, and none on a word that has been met already."""

from collections.abc import Callable, Sequence

import tensorflow as tf

_Layer = Callable[[tf.Tensor], tf.Tensor]


def distinct(tokens: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The first place of each distinct token, and for each place, which of those it holds."""
    found, rows = tf.unique(tokens)
    return tf.math.unsorted_segment_min(tf.range(tf.size(rows)), rows, tf.size(found)), rows


def maxima_without_padding(
    ids: tf.Tensor, embedding: _Layer, widths: Sequence[int], convolutions: Sequence[_Layer]
) -> list[tf.Tensor]:
    """For each convolution, its maximum over each word's windows."""
    places = tf.where(ids > 0)  # all words' n-grams, end to end
    word = tf.cast(places[:, 0], tf.int32)
    embedded = embedding(tf.gather_nd(ids, places))  # (ngrams, char_dim)
    shifted = [embedded]
    for step in range(1, max(widths)):
        ahead = tf.pad(embedded, [[0, step], [0, 0]])[step:]
        same_word = tf.equal(tf.pad(word, [[0, step]])[step:], word)
        shifted.append(ahead * tf.cast(same_word, ahead.dtype)[:, None])
    maps = [
        convolution(tf.concat(shifted[:width], axis=1))
        for width, convolution in zip(widths, convolutions, strict=True)
    ]
    return [tf.math.unsorted_segment_max(each, word, tf.shape(ids)[0]) for each in maps]


def longest_apart(
    encode: Callable[[tf.Tensor, tf.Tensor], tf.Tensor], ids: tf.Tensor, lengths: tf.Tensor
) -> tf.Tensor:
    """`encode(ids, lengths)` in two parts, so that five words in six are not padded to a URL."""

    def part(rows: tf.Tensor) -> tf.Tensor:
        some, own = tf.pad(tf.gather(ids, rows), [[0, 0], [0, 1]]), tf.gather(lengths, rows)
        return encode(some[:, : tf.maximum(tf.reduce_max(own), 1)], own)

    order, short = tf.argsort(lengths, stable=True), tf.size(lengths) * 5 // 6
    # One word is in both parts, so that neither is empty.
    both = tf.concat([part(order[: short + 1])[:short], part(order[short:])], axis=0)
    return tf.gather(both, tf.math.invert_permutation(order))
