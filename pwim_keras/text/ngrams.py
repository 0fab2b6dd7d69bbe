"""Character n-grams as integers: up to three 21-bit code points in one int64 key."""

import tensorflow as tf

_BITS = 21
_PRIME = 2_038_074_743
_MULTIPLIER = 1_234_567_891


def code_points(words: tf.Tensor, limit: int) -> tf.Tensor:
    """The first `limit` characters of each word, padded with 0: `(words, at least 1)`."""
    starts = tf.strings.substr(words, 0, limit, unit="UTF8_CHAR")
    codes = tf.strings.unicode_decode(starts, "UTF-8").to_tensor()
    return tf.pad(tf.cast(codes, tf.int64), [[0, 0], [0, 1]])


def ngram_keys(codes: tf.Tensor, n: int, overlap: bool) -> tf.Tensor:
    """Each word's n-grams, padded with 0. A word shorter than n is one n-gram."""
    width = tf.shape(codes)[1]
    padded = tf.pad(codes, [[0, 0], [0, n - 1]])
    keys = tf.add_n([padded[:, k : k + width] * 2 ** (_BITS * k) for k in range(n)])
    if not overlap:
        return keys[:, ::n]
    whole = (padded[:, n - 1 :] > 0) | tf.equal(tf.range(width), 0)
    return keys * tf.cast(whole, tf.int64)


def scramble(keys: tf.Tensor, buckets: int) -> tf.Tensor:
    """A hash of each key, from 0 to `buckets` - 1."""
    return tf.cast(keys % _PRIME * _MULTIPLIER % _PRIME % buckets, tf.int32)


def key_of(ngram: str) -> int:
    return sum(ord(character) << (_BITS * k) for k, character in enumerate(ngram))


def ngram_of(key: int) -> str:
    codes = (key >> (_BITS * k) & (2**_BITS - 1) for k in range(3))
    return "".join(chr(code) for code in codes if code)
