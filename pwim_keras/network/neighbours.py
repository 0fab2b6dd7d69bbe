"""The nearest common words of the training text, by the cosine of their learned vectors."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from pwim_keras.errors import InputError
from pwim_keras.execution import runtime
from pwim_keras.network.graph import NetworkGraph
from pwim_keras.runs.vocabulary import Vocabulary
from pwim_keras.wording import option, quoted

_WORDS_AT_ONCE = 8192


def neighbours(
    scoring: NetworkGraph, vocabulary: Vocabulary, words: Sequence[str], k: int
) -> dict[str, list[tuple[str, float]]]:
    if k < 1:
        raise InputError(f"{option('k')} is {k}, but it has to be at least 1.")
    runtime.start()
    asked, known = _as_tokens(scoring, words), [*vocabulary.readable, *vocabulary.vector_words]
    if not (words and known):
        return {word: [] for word in words}

    def directions(some: Sequence[str]) -> np.ndarray:
        table = scoring.preprocessor.describe(tf.constant(some))
        return tf.math.l2_normalize(scoring.word_vectors(table), axis=1).numpy()

    own, starts = directions(asked), range(0, len(known), _WORDS_AT_ONCE)
    cosines = np.hstack([own @ directions(known[at : at + _WORDS_AT_ONCE]).T for at in starts])
    return {
        word: [
            (known[place], float(row[place]))
            for place in np.argsort(-row, kind="stable")[: k + 1]
            if known[place] != token
        ][:k]
        for word, token, row in zip(words, asked, cosines, strict=True)
    }


def _as_tokens(scoring: NetworkGraph, words: Sequence[str]) -> list[str]:
    """Each word as the model reads it."""
    tokenizer = scoring.preprocessor.tokenizer
    rows = tokenizer(tokenizer.to_tensor(words))[0].to_list()
    for word, tokens in zip(words, rows, strict=True):
        if len(tokens) != 1:
            parts = " ".join(token.decode() for token in tokens[:8]) or "nothing"
            raise InputError(
                f"{quoted(word)} is not one word to the model, which reads it as: {parts}. "
                "Give each word apart."
            )
    return [tokens[0].decode() for tokens in rows]
