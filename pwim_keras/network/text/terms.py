"""A text as a bag of hashed terms, which is what a linear classifier of categories reads."""

import tensorflow as tf

from pwim_keras.network.text.ngrams import marked, ngram_keys, scramble

# Term 0 is padding.
TERMS = 2**16
_CHARACTERS, _STEM = 14, 4


def describe(words: tf.Tensor) -> dict[str, tf.Tensor]:
    """Each word's character 3- and 4-grams, and its first four letters as a rough stem."""
    codes = marked(words, _CHARACTERS)
    threes = ngram_keys(codes, 3, overlap=True)
    fourth = tf.pad(codes, [[0, 0], [0, 3]])[:, 3:]
    fours = (threes * 31 + fourth * 2**40 + 1) * tf.sign(fourth)
    stems = tf.strings.substr(words, 0, _STEM, unit="UTF8_CHAR")
    return {
        "letter_terms": _hashed(tf.concat([threes, fours], axis=1)),
        "stem": tf.strings.to_hash_bucket_fast(stems, 2**24) + 1,
    }


def of_texts(table: dict[str, tf.Tensor], tokens: tf.Tensor) -> tf.Tensor:
    """`(batch, time, terms)`: those, and each stem paired with the next one and the one after."""
    real = tf.cast(tokens > 0, tf.int64)
    stems = tf.gather(table["stem"], tokens) * real
    later = [tf.pad(stems, [[0, 0], [0, step]])[:, step:] for step in (1, 2)]
    keys = tf.stack([stems, *((stems * 2**25 + each) * tf.sign(each) for each in later)], axis=-1)
    own = tf.gather(table["letter_terms"], tokens) * tf.cast(real, tf.int32)[..., None]
    return tf.concat([own, _hashed(keys)], axis=-1)


def _hashed(keys: tf.Tensor) -> tf.Tensor:
    return tf.where(tf.equal(keys, 0), 0, 1 + scramble(keys, TERMS - 1))
