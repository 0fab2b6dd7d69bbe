"""Knowing a word again without keeping it: a rare one may be an address or a password."""

from collections.abc import Container, Sequence
from dataclasses import replace

import regex
import tensorflow as tf

from pwim_keras.config import Config
from pwim_keras.runs.vocabulary import CONCEALED, LEAST_HOLDERS, Vocabulary

_IN_HASHTAGS = regex.compile(r"#?[\p{L}\p{M}]{1,24}")


def hashes(words: tf.Tensor) -> tf.Tensor:
    """SipHash, because the fast hash of a short word can be worked backwards."""
    return tf.strings.to_hash_bucket_strong(words, 2**63 - 1, key=[0, 0])


def keys_of(words: Sequence[str]) -> list[int]:
    """What each entry of a vocabulary is looked up by, whether it is concealed or not."""
    own = hashes(tf.constant(words, tf.string)).numpy().tolist()
    return [
        int(word) if word.startswith(CONCEALED) else key
        for word, key in zip(words, own, strict=True)
    ]


def concealed(vocabulary: Vocabulary, config: Config, readable: Container[str] = ()) -> Vocabulary:
    """With hashes for the words that are not `readable`. It gives the same scores.

    A hash still lets a guess be checked. So a word that scores just as an unseen one does gets a
    negative number instead, which only holds its place.
    """
    words = []
    entries = zip(vocabulary.words, keys_of(vocabulary.words), vocabulary.word_topics, strict=True)
    for place, (word, key, topics) in enumerate(entries):
        has_vector = config.encoder == "word" or place < vocabulary.common
        matters = (
            has_vector
            or topics >= LEAST_HOLDERS
            or word[0] == CONCEALED
            or _IN_HASHTAGS.fullmatch(word)
        )
        words.append(word if word in readable else f"{CONCEALED}{key if matters else -2 - place}")
    return replace(vocabulary, words=tuple(words))
