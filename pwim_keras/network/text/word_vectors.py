"""Pretrained word vectors, matched to the tokenizer's words."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tensorflow as tf

from pwim_keras.data.word_vectors import vector_lines, vector_width
from pwim_keras.errors import InputError
from pwim_keras.network.text.tokenizer import Tokenizer

# Beyond the training words, a run keeps the file's first words, which are its most frequent.
_MAX_OTHER_WORDS = 100_000
_CHUNK = 8192


@dataclass(frozen=True)
class WordVectors:
    """Vectors of training words (`known`) and of other frequent words, by normalised spelling."""

    known: dict[str, np.ndarray]
    others: dict[str, np.ndarray]
    width: int


def read_word_vectors(path: Path, words: frozenset[str], respell: bool = True) -> WordVectors:
    vectors = WordVectors({}, {}, vector_width(path))
    chunk: list[tuple[int, bytes]] = []
    for numbered in vector_lines(path):
        chunk.append(numbered)
        if len(chunk) == _CHUNK:
            _take(chunk, words, vectors, path, respell)
            chunk = []
    _take(chunk, words, vectors, path, respell)
    if not vectors.known:
        raise InputError(
            f"{path} has a vector for none of the training words. Is it the right file?"
        )
    return vectors


def _take(
    chunk: list[tuple[int, bytes]],
    words: frozenset[str],
    into: WordVectors,
    path: Path,
    respell: bool,
) -> None:
    # The file's words go through the tokenizer, so that "Paris" serves the token "paris".
    firsts = tf.constant([line.partition(b" ")[0] for _, line in chunk], tf.string)
    tokens = Tokenizer(2, respell=respell)(firsts).tokens
    for (number, line), pieces in zip(chunk, tokens.to_list(), strict=True):
        # More fields than numbers: some GloVe "words" hold spaces.
        if len(pieces) != 1 or line.count(b" ") > into.width:
            continue
        word = pieces[0].decode()
        table = into.known if word in words else into.others
        if word in table or (table is into.others and len(table) == _MAX_OTHER_WORDS):
            continue
        try:
            vector = np.array(line.split(b" ")[1:], np.float32)
        except ValueError:
            vector = np.array([])
        if not 0 < len(vector) == into.width or not np.isfinite(vector).all():
            raise InputError(
                f"{path}, line {number}: expected a word and {into.width} numbers. "
                "Word vectors must be in GloVe's or fastText's text format."
            )
        table[word] = vector
