"""Texts as hashed character n-grams, worked out for a whole block of them at once."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
import regex
from scipy import sparse

from pwim_keras.lexical.token_rules import BETWEEN_FIELDS, UNSPACED_CHARACTER

# A saved index stores what this module gives, so any change to it needs a new index format.
# Stems have the upper half of the columns.
COLUMNS, FIRST_STEM = 2**21, 2**20
_STEM = 5
_CHARACTERS = 1000
# A long description would otherwise drown the name, which comes first.
_LATER_FIELDS = 0.5
_BETWEEN_TEXTS = "\x1e"
# Random strings would make two copies of a tweet look far apart.
_LINK = regex.compile(r"https?://[!-~]+")
_GAP, _PUNCTUATION, _UNSPACED, _LETTER = range(4)


def grams(texts: Sequence[str]) -> sparse.csr_matrix:
    """Each word's 4-grams, and its first five letters as a stem.

    In scripts without spaces, single characters and pairs of them stand in for the two. Punctuation
    within a word is dropped, so "PS-LX350H" and "PSLX350H" are one.
    """
    whole = _BETWEEN_TEXTS.join(text[:_CHARACTERS].replace(_BETWEEN_TEXTS, " ") for text in texts)
    whole = _LINK.sub(" ", unicodedata.normalize("NFKC", whole).casefold())
    codes = np.frombuffer(f" {whole}     ".encode("utf-32-le", "surrogatepass"), np.uint32)
    distinct = np.flatnonzero(np.bincount(codes))
    table = np.zeros(distinct[-1] + 1, np.int8)
    table[distinct] = list(map(_kind, distinct.tolist()))
    kinds = table[codes]
    inner = (
        (kinds == _PUNCTUATION) & (np.roll(kinds, 1) == _LETTER) & (np.roll(kinds, -1) == _LETTER)
    )
    codes, kinds = codes[~inner].astype(np.uint64), kinds[~inner]

    letters, unspaced = (np.where(kinds == kind, codes, 0) for kind in (_LETTER, _UNSPACED))
    starts = np.flatnonzero((letters[1:-2] > 0) & ((letters[2:-1] > 0) | (letters[:-3] == 0)))
    # The 4-gram of a one-letter word stops at the gap after it.
    last = letters[starts + 3] * (letters[starts + 2] > 0)
    singles = np.flatnonzero(unspaced)
    doubles = singles[unspaced[singles + 1] > 0]
    words = np.flatnonzero((letters[1:] > 0) & (letters[:-1] == 0)) + 1
    stems = [letters[words]]
    for step in range(1, _STEM):
        stems.append(letters[words + step] * (stems[-1] > 0))
    places = np.concatenate([starts + 1, singles, words, doubles])
    columns = np.concatenate(
        [
            _hashed(letters[starts], letters[starts + 1], letters[starts + 2], last),
            _hashed(unspaced[singles]),
            FIRST_STEM + _hashed(*stems),
            FIRST_STEM + _hashed(unspaced[doubles], unspaced[doubles + 1]),
        ]
    )
    ends = codes == ord(_BETWEEN_TEXTS)
    rows, fields = ends.cumsum()[places], (codes == ord(BETWEEN_FIELDS)).cumsum()
    later = fields[places] > np.r_[0, fields[ends]][rows]
    # Sorted so that a gram's first copy in a text is that of the first field, if it has one.
    keys = np.sort((rows * COLUMNS + columns) * 2 + later)
    keys = keys[np.diff(keys // 2, prepend=-1) > 0]
    weights = np.where(keys % 2, _LATER_FIELDS, 1).astype(np.float32)
    bounds = np.searchsorted(keys, np.arange(len(texts) + 1) * 2 * COLUMNS)
    return sparse.csr_matrix((weights, keys // 2 % COLUMNS, bounds), (len(texts), COLUMNS))


@cache
def _kind(code: int) -> int:
    character = chr(code)
    if character.isspace() or unicodedata.category(character) == "Cc":
        return _GAP
    if unicodedata.category(character).startswith("P"):
        return _PUNCTUATION
    return _UNSPACED if regex.match(UNSPACED_CHARACTER, character) else _LETTER


def _hashed(*codes: np.ndarray) -> np.ndarray:
    key = np.zeros(len(codes[0]), np.uint64)
    for each in codes:
        key = (key + each + 1) * np.uint64(0x9E3779B97F4A7C15)
    return (key >> np.uint64(44)).astype(np.int64)
