"""Two texts that are too long, and open alike, shortened to what tells them apart."""

from typing import NamedTuple

import tensorflow as tf

from pwim_keras.data.records import BETWEEN_FIELDS
from pwim_keras.network.text.hashtags import Ranks
from pwim_keras.network.text.tokenizer import Tokenizer

# Tokens that stay on each side of a difference, so that a typo still has words to match around it.
_CONTEXT = 2
# Differences are looked for in this many times the bytes that are otherwise read.
_REACH = 16


class Paired(NamedTuple):
    """`texts` to encode, the `(2, pairs)` `rows` of them to compare, and which pairs changed."""

    texts: tf.Tensor
    rows: tf.Tensor
    changed: tf.Tensor


def abridged(
    tokenizer: Tokenizer, ranks: Ranks | None, texts: tf.Tensor, rows: tf.Tensor
) -> Paired:
    """A pair is abridged if a text is cut, and half of what would be read of the two is shared.

    The new texts follow the given ones.
    """

    def replaced() -> tuple[tf.Tensor, tf.Tensor]:
        used, places = tf.unique(tf.reshape(tf.gather(rows, long, axis=1), [-1]))
        own, places = tf.gather(texts, used), tf.reshape(places, [2, -1])
        tokens, _, cut = tokenizer.call(own, ranks)
        differing = tf.math.count_nonzero(_unshared(tf.gather(_runs(tokens), places)), [0, 2])
        total = tf.reduce_sum(tf.gather(tf.cast(tokens.row_lengths(), tf.int64), places), axis=0)
        alike = tf.where(tf.reduce_any(tf.gather(cut, places), 0) & (2 * differing <= total))[:, 0]
        parts = tf.reshape(_within_reach(tokenizer, own), [-1, max(tokenizer.fields, 1)])
        pairs = tf.map_fn(  # one at a time, which bounds the memory
            lambda pair: _differences(tokenizer, ranks, tf.gather(parts, pair)),
            tf.gather(tf.transpose(places), alike),
            fn_output_signature=tf.TensorSpec([2], tf.string),
        )
        new = tf.size(texts) + tf.reshape(tf.range(tf.size(pairs)), [-1, 2])
        moved = tf.tensor_scatter_nd_update(
            tf.transpose(rows), tf.gather(long, alike)[:, None], new
        )
        return tf.concat([texts, tf.reshape(pairs, [-1])], axis=0), tf.transpose(moved)

    sizes = tf.reduce_max(tf.gather(tf.strings.length(texts), rows), axis=0)
    long = tf.where(sizes > tokenizer.max_tokens)[:, 0]  # a token takes a byte at least
    every, moved = tf.cond(tf.size(long) > 0, replaced, lambda: (texts, rows))
    return Paired(every, moved, moved[0] != rows[0])


def _within_reach(tokenizer: Tokenizer, texts: tf.Tensor) -> tf.Tensor:
    """Each field. What lies out of reach becomes the words of its hash, so it can still differ."""
    parts, reach = tokenizer.parts(texts), _REACH * tokenizer.max_bytes
    rows = tf.where(tf.strings.length(parts) > reach)
    long = tf.gather_nd(parts, rows)
    rest = tf.strings.substr(long, reach, -1)
    digits = tf.strings.as_string(tf.strings.to_hash_bucket_fast(rest, 2**63 - 1))
    marked = tf.strings.substr(long, 0, reach) + tf.strings.regex_replace(digits, "..", r" #\0")
    return tf.tensor_scatter_nd_update(parts, rows, marked)


def _differences(tokenizer: Tokenizer, ranks: Ranks | None, parts: tf.Tensor) -> tf.Tensor:
    """Two texts, given as `(2, fields)`, less the shared passages of fields that are cut."""
    # With room for text that grows when it is normalised.
    whole = Tokenizer(2 * _REACH * tokenizer.max_tokens, tokenizer.fields, tokenizer.respell)
    # One endless word would use up the bytes, whatever follows it.
    spaced = tf.strings.regex_replace(tf.reshape(parts, [-1]), "[!-~]{128}", r"\0 ")
    words, part, _ = whole.split(spaced, ranks)
    tokens = tf.RaggedTensor.from_value_rowids(words, part, tf.size(parts), validate=False)
    fields, lengths = tf.shape(parts)[1], tf.reshape(tokens.row_lengths(), [2, -1])
    runs = tf.reshape(_runs(tokens), [2, fields, -1])
    unshared = _unshared(runs)
    cut = (tokenizer.allowed(lengths) < lengths) | (tf.strings.length(parts) > tokenizer.max_bytes)
    shortened = tf.reduce_any(cut, axis=0) & tf.reduce_any(unshared, axis=[0, 2])
    kept = tf.gather_nd(unshared | ~shortened[:, None], tf.where(runs > 0))
    left = tf.ragged.boolean_mask(tokens, tokens.with_values(kept))[:, : tokenizer.max_tokens]
    joined = tf.reshape(tf.strings.reduce_join(left, axis=1, separator=" "), [2, fields])
    return tf.strings.reduce_join(joined, axis=1, separator=BETWEEN_FIELDS)


def _runs(tokens: tf.RaggedTensor) -> tf.Tensor:
    """A hash of each token with its context, and then at least one 0: `(rows, any)`."""
    ids = tokens.with_values(tf.strings.to_hash_bucket_fast(tokens.values, 2**62) + 1).to_tensor()
    ids = tf.pad(ids, [[0, 0], [0, 1]])
    padded, keys = tf.pad(ids, [[0, 0], [_CONTEXT] * 2]), tf.zeros_like(ids)
    for step in range(2 * _CONTEXT + 1):
        keys = keys * 1_000_003 + padded[:, step : step + tf.shape(ids)[1]]  # wraps around
    return (keys % 2**62 + 1) * tf.sign(ids)


def _unshared(runs: tf.Tensor) -> tf.Tensor:
    """Which of `(2, rows, any)` are not in the same row of the other side."""
    others = tf.math.top_k(runs[::-1], tf.shape(runs)[2]).values[..., ::-1]
    places = tf.minimum(tf.searchsorted(others, runs), tf.shape(runs)[2] - 1)
    return tf.gather(others, places, batch_dims=2) != runs
