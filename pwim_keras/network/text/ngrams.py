"""Character n-grams as integers: up to three 21-bit code points in one int64 key."""

import tensorflow as tf

from pwim_keras.runs.vocabulary import WORD_END, WORD_START

_BITS = 21
_PRIME = 2_038_074_743
_MULTIPLIER = 1_234_567_891


def code_points(words: tf.Tensor, limit: int) -> tf.Tensor:
    """The first `limit` characters of each word, padded with 0: `(words, at least 1)`."""
    starts = tf.strings.substr(words, 0, limit, unit="UTF8_CHAR")
    splits, codes = tf.raw_ops.UnicodeDecode(input=starts, input_encoding="UTF-8")
    codes = tf.RaggedTensor.from_row_splits(codes, splits, validate=False).to_tensor()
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


def trigram_directions(codes: tf.Tensor, width: int) -> tf.Tensor:
    """Each row's hashed trigrams, as a vector of length one: `(words, width)`."""
    keys = ngram_keys(codes, 3, overlap=True)
    places = tf.where(keys > 0)
    buckets = scramble(tf.gather_nd(keys, places), width)
    counts = tf.scatter_nd(
        tf.stack([tf.cast(places[:, 0], tf.int32), buckets], axis=1),
        tf.ones_like(buckets, tf.float32),
        [tf.shape(codes)[0], width],
    )
    return tf.math.l2_normalize(counts, axis=-1)


def marked(words: tf.Tensor, limit: int) -> tf.Tensor:
    """`code_points` of each word between the marks of its start and its end."""
    return code_points(tf.strings.join([chr(WORD_START), words, chr(WORD_END)]), limit)
