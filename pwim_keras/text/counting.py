"""One pass over the training text: its vocabulary, and each text's length."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from pwim_keras.config import Config
from pwim_keras.text.ngrams import code_points, ngram_keys, ngram_of
from pwim_keras.text.tokenizer import Tokenizer
from pwim_keras.vocabulary import Vocabulary

_CHUNK = 4096
_MAX_WORDS = 200_000
_MAX_NGRAMS = 50_000
_LM_MIN_COUNT = 4
# Rarer n-grams are treated as unseen, so that training meets unseen ones too.
_NGRAM_MIN_COUNT = 2


@dataclass(frozen=True)
class TextCounts:
    """`lengths` and `cut` have one entry for each text given; `words` counts distinct texts."""

    lengths: np.ndarray
    cut: np.ndarray
    words: Counter[bytes]
    distinct_texts: int


def count_texts(texts: Sequence[str], max_tokens: int) -> TextCounts:
    positions: dict[str, int] = {}
    rows = np.fromiter((positions.setdefault(text, len(positions)) for text in texts), np.int64)
    tokenizer = Tokenizer(max_tokens)
    words: Counter[bytes] = Counter()
    lengths, cuts = [], []
    for chunk in _chunks(list(positions)):
        tokens, cut = tokenizer(tokenizer.to_tensor(chunk))
        lengths.append(tokens.row_lengths().numpy())
        cuts.append(cut.numpy())
        for text in np.split(tokens.flat_values.numpy(), tokens.row_splits.numpy()[1:-1]):
            words.update(set(text))
    return TextCounts(
        np.concatenate(lengths)[rows], np.concatenate(cuts)[rows], words, len(positions)
    )


def build_vocabulary(counts: TextCounts, config: Config) -> Vocabulary:
    # Ties go by spelling, so the ids do not depend on the order of rows or on Python's hashes.
    words = sorted(counts.words, key=lambda word: (-counts.words[word], word))[:_MAX_WORDS]
    word_texts = [counts.words[word] for word in words]
    return Vocabulary(
        words=tuple(word.decode() for word in words),
        word_texts=tuple(word_texts),
        texts=counts.distinct_texts,
        lm_words=min(config.lm_words, sum(count >= _LM_MIN_COUNT for count in word_texts)),
        ngrams=() if config.encoder == "word" else _common_ngrams(words, counts.words, config),
    )


def _common_ngrams(words: list[bytes], counts: Counter[bytes], config: Config) -> tuple[str, ...]:
    totals: Counter[int] = Counter()
    for chunk in _chunks(words):
        codes = code_points(tf.constant(chunk), config.max_ngrams * config.ngram)
        keys = ngram_keys(codes, config.ngram, config.overlap)[:, : config.max_ngrams].numpy()
        weights = np.broadcast_to(np.array([counts[word] for word in chunk])[:, None], keys.shape)
        distinct, inverse = np.unique(keys[keys > 0], return_inverse=True)
        sums = np.bincount(inverse, weights[keys > 0]).astype(int)
        totals.update(dict(zip(distinct.tolist(), sums.tolist(), strict=True)))
    common = [key for key, count in totals.items() if count >= _NGRAM_MIN_COUNT]
    common.sort(key=lambda key: (-totals[key], key))
    return tuple(ngram_of(key) for key in common[:_MAX_NGRAMS])


def _chunks(items: list) -> Iterator[list]:
    return (items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK))
