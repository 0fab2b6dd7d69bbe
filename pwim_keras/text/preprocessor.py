"""Texts to a table of their distinct words, and each text's rows in that table."""

from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from pwim_keras.config import Config
from pwim_keras.runs.vocabulary import FIRST_NGRAM, UNSEEN_IDS, WORD_END, WORD_START, Vocabulary
from pwim_keras.text.ngrams import code_points, key_of, ngram_keys, scramble
from pwim_keras.text.tokenizer import Tokenizer

SPELLING_WIDTH = 512
_SPELLING_CHARACTERS = 32


class Encoded(NamedTuple):
    """A batch of texts.

    Attributes:
        words: The batch's distinct words. Row 0 is the empty word, which stands for padding.
        table: What `Preprocessor.describe` says of each of them.
        tokens: For each text, the rows of its words: ragged, `(texts, None)`.
        cut: Whether each text was longer than the limit.
    """

    words: tf.Tensor
    table: dict[str, tf.Tensor]
    tokens: tf.RaggedTensor
    cut: tf.Tensor


def padded(tokens: tf.RaggedTensor) -> tf.Tensor:
    """Rows padded with 0 to the longest, and to one column if all are empty."""
    width = tf.maximum(tf.reduce_max(tokens.row_lengths()), 1)
    return tokens.to_tensor(shape=tf.stack([tokens.nrows(), width]))


class Preprocessor(keras.layers.Layer):
    """Holds the tokenizer and the vocabulary, and makes a model's inputs from raw strings."""

    def __init__(self, config: Config, vocabulary: Vocabulary, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.settings = config
        self.tokenizer = Tokenizer(config.max_tokens)
        words = [*vocabulary.words, *vocabulary.vector_words]
        self.word_count = len(words)
        # A list, because a vocabulary from `adapt` does not survive saving.
        self.word_lookup = keras.layers.StringLookup(vocabulary=words)
        # A word in one topic is no better known than an unseen one.
        topics = np.maximum([0, *vocabulary.word_topics, *[0] * len(vocabulary.vector_words)], 2)
        idf = np.log((vocabulary.topics + 2) / topics) / np.log(vocabulary.topics + 2)
        self.idf = idf.astype(np.float32)
        # The last key is past every real one, so a search always lands inside the array.
        keys = np.array([*map(key_of, vocabulary.ngrams), np.iinfo(np.int64).max])
        self.ngram_order = np.argsort(keys).astype(np.int32)
        self.sorted_ngrams = keys[self.ngram_order]
        self.built = True

    def encode(self, texts: tf.Tensor) -> Encoded:
        tokens, cut = self.tokenizer(texts)
        words, rows = tf.unique(tf.concat([[""], tokens.flat_values], axis=0))
        return Encoded(words, self.describe(words), tokens.with_flat_values(rows[1:]), cut)

    def call(self, text_a: tf.Tensor, text_b: tf.Tensor) -> dict[str, tf.Tensor]:
        encoded = self.encode(tf.concat([text_a, text_b], axis=0))
        pairs = tf.shape(text_a, tf.int64)[0]
        return {
            **encoded.table,
            "tokens_a": padded(encoded.tokens[:pairs]),
            "tokens_b": padded(encoded.tokens[pairs:]),
        }

    def describe(self, words: tf.Tensor) -> dict[str, tf.Tensor]:
        """For each word, as far as the configuration uses them:

        - `word_ids`: its id in the vocabulary, or a hash past the known ids.
        - `ngrams`: the ids of its character n-grams, padded with 0; for the CNN, between end marks.
        - `spelling`: its hashed character trigrams, as a vector of length one.
        - `facts`: its IDF, from 0 to 1, and whether it holds a digit.
        """
        known = tf.cast(self.word_lookup(words), tf.int32)
        hashed = tf.cast(tf.strings.to_hash_bucket_fast(words, UNSEEN_IDS), tf.int32)
        table = {"word_ids": tf.where(known > 0, known, self.word_count + 1 + hashed)}
        if self.settings.encoder != "word":
            table["ngrams"] = self._ngram_ids(words)
        if self.settings.lexical:
            digit = tf.cast(tf.strings.regex_full_match(words, r".*\p{N}.*"), tf.float32)
            table["facts"] = tf.stack([tf.gather(self.idf, known), digit], axis=-1)
            table["spelling"] = _spelling(words)
        return table

    def _ngram_ids(self, words: tf.Tensor) -> tf.Tensor:
        config = self.settings
        codes = code_points(words, config.max_ngrams * config.ngram)
        keys = ngram_keys(codes, config.ngram, config.overlap)[:, : config.max_ngrams]
        places = tf.searchsorted(self.sorted_ngrams, tf.reshape(keys, [-1]))
        places = tf.reshape(places, tf.shape(keys))
        ids = FIRST_NGRAM + tf.where(
            tf.equal(tf.gather(self.sorted_ngrams, places), keys),
            tf.gather(self.ngram_order, places),
            len(self.sorted_ngrams) - 1 + scramble(keys, UNSEEN_IDS),
        )
        real = tf.cast(keys > 0, tf.int32)
        if config.encoder == "c2w":
            # Its LSTMs would end every word on the same mark, and give all words one direction.
            return ids * real
        ids = tf.pad(ids * real, [[0, 0], [0, 1]])
        ids += tf.one_hot(tf.reduce_sum(real, axis=1), tf.shape(ids)[1], WORD_END, 0)
        return tf.pad(ids, [[0, 0], [1, 0]], constant_values=WORD_START)


def _spelling(words: tf.Tensor) -> tf.Tensor:
    marked = tf.strings.join([chr(WORD_START), words, chr(WORD_END)])
    keys = ngram_keys(code_points(marked, _SPELLING_CHARACTERS), 3, overlap=True)
    places = tf.where(keys > 0)
    buckets = scramble(tf.gather_nd(keys, places), SPELLING_WIDTH)
    counts = tf.scatter_nd(
        tf.stack([tf.cast(places[:, 0], tf.int32), buckets], axis=1),
        tf.ones_like(buckets, tf.float32),
        [tf.size(words), SPELLING_WIDTH],
    )
    return tf.math.l2_normalize(counts, axis=-1)
