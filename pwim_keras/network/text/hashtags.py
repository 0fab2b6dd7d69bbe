"""Hashtags that training never saw, read as the words that they were made of."""

from collections.abc import Callable

import tensorflow as tf

_HASHTAG, _MOST_LETTERS, _MOST_WORDS = r"#[\p{L}\p{M}]{2,}", 24, 6
# Costs are -log p in hundredths, and whole, so that no library's rounding can tip a choice.
# By Zipf's law, the word of rank r has p = 0.1 / r.
_KNOWN, _UNKNOWN, _UNKNOWN_LETTER, _NEVER = 230, 1000, 200, 10**6
# A word's rank by frequency, from 1, or 0 if it is unknown.
Ranks = Callable[[tf.Tensor], tf.Tensor]


def spaced(tokens: tf.Tensor, wanted: tf.Tensor, ranks: Ranks) -> tf.Tensor:
    """`tokens`, with each unknown hashtag among those `wanted` as its words, between spaces."""
    # A pattern that counted the letters would outgrow RE2's memory, which logs an error a token.
    is_short = tf.strings.length(tokens, unit="UTF8_CHAR") <= 1 + _MOST_LETTERS
    rows = tf.where(wanted & is_short & tf.strings.regex_full_match(tokens, _HASHTAG))
    rows = tf.boolean_mask(rows, tf.equal(ranks(tf.gather_nd(tokens, rows)), 0))

    def replaced() -> tf.Tensor:
        hashtags, places = tf.unique(tf.gather_nd(tokens, rows))
        words = _likeliest_words(tf.strings.regex_replace(hashtags, "#", ""), ranks)
        return tf.tensor_scatter_nd_update(tokens, rows, tf.gather(words, places))

    return tf.cond(tf.size(rows) > 0, replaced, lambda: tokens)


def _likeliest_words(letters: tf.Tensor, ranks: Ranks) -> tf.Tensor:
    """A shortest path through each string, from letter to letter."""
    length = tf.strings.length(letters, unit="UTF8_CHAR")
    letters += " "  # `substr` refuses to start at a string's very end
    costs = _costs(letters, length, ranks)
    rest = [costs[:, :, -1]]  # from each place to the end, in at most 1, 2, ... words
    for _ in range(_MOST_WORDS - 2):
        rest.append(tf.reduce_min(costs + rest[-1][:, None], axis=2))
    at, words = tf.zeros_like(length), []
    for later in reversed(rest):
        end = tf.argmin(tf.gather(costs, at, batch_dims=1) + later, 1, tf.int32)
        end = tf.maximum(at, end)
        words.append(tf.strings.substr(letters, at, end - at, unit="UTF8_CHAR"))
        at = end
    last = tf.strings.substr(letters, at, length - at, unit="UTF8_CHAR")
    return tf.strings.join([*words, last], " ")


def _costs(letters: tf.Tensor, length: tf.Tensor, ranks: Ranks) -> tf.Tensor:
    """Of reading each piece as a word: `(strings, start, end)`. Past its end, a string is free."""
    places = tf.minimum(tf.range(tf.reduce_max(length) + 1), length[:, None])
    starts, ends = places[:, :, None], places[:, None, :]
    pieces = tf.cast(tf.where((starts < ends) & (ends == tf.range(tf.shape(ends)[2]))), tf.int32)
    string, start, end = tf.unstack(pieces, num=3, axis=1)
    words = tf.strings.substr(tf.gather(letters, string), start, end - start, unit="UTF8_CHAR")
    rank = tf.cast(ranks(words), tf.float64)
    known = _KNOWN + tf.cast(100 * tf.math.log(tf.maximum(rank, 1)), tf.int32)
    own = tf.where(rank > 0, known, _UNKNOWN + _UNKNOWN_LETTER * (end - start))
    costs = tf.scatter_nd(pieces, own, tf.shape(ends - starts))
    costs = tf.gather(costs, places, axis=2, batch_dims=1)
    return tf.where(starts < ends, costs, tf.where(starts < length[:, None, None], _NEVER, 0))
