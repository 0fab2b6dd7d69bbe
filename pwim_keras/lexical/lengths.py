"""Texts' lengths in tokens, estimated without TensorFlow by the tokenizer's own patterns."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import regex
from numpy.typing import NDArray

from pwim_keras.lexical.token_rules import TOKEN, UNSPACED_CHARACTER

_TOKEN = regex.compile(TOKEN)
_UNSPACED = regex.compile(UNSPACED_CHARACTER)
# The e-mail pattern is quadratic in a backtracking engine, and no real word is this long.
_LONGEST_WORD = 300


def token_counts(texts: Sequence[str]) -> NDArray[np.int64]:
    counts = {text: _count(text) for text in set(texts)}
    return np.array([counts[text] for text in texts], dtype=np.int64)


def _count(text: str) -> int:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
        text = _UNSPACED.sub(r" \g<0> ", text)
    words = text.casefold().split()
    return sum(1 if word.isalpha() else len(_TOKEN.findall(word[:_LONGEST_WORD])) for word in words)
