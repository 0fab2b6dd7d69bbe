"""One pass over the training text: its vocabulary, and each text's length."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf
from scipy import sparse

from pwim_keras.config import Config
from pwim_keras.network.text.ngrams import code_points, ngram_keys, ngram_of
from pwim_keras.network.text.tokenizer import Tokenizer
from pwim_keras.runs.vocabulary import Vocabulary

_CHUNK = 4096
_MAX_WORDS = 200_000
_MAX_NGRAMS = 50_000
_COMMON_TEXTS = 4
# Rarer n-grams are treated as unseen, so that training meets unseen ones too.
_NGRAM_MIN_COUNT = 2


@dataclass(frozen=True)
class TextCounts:
    """What one pass over some texts found.

    Attributes:
        lengths, cut: One entry for each text given.
        words: For each word, the number of distinct texts that hold it.
        word_topics: For each word, the number of topics that hold it, out of `topics`.
        widespread: The words that are in enough texts, and topics, to be nobody's secret.
    """

    lengths: np.ndarray
    cut: np.ndarray
    words: dict[bytes, int]
    word_topics: dict[bytes, int]
    topics: int
    widespread: frozenset[str]


def count_texts(
    texts: Sequence[str],
    config: Config,
    topics: np.ndarray | None = None,
    fields: int = 0,
) -> TextCounts:
    """`topics` numbers each text's topic from 0. By default each distinct text is its own."""
    positions: dict[str, int] = {}
    rows = np.fromiter((positions.setdefault(text, len(positions)) for text in texts), np.int64)
    topics = rows if topics is None else topics
    tokenizer = Tokenizer(config.max_tokens, fields, config.earlier.respell)
    ids: dict[bytes, int] = {}
    lengths, cuts, columns = [], [], []
    for chunk in _chunks(list(positions)):
        tokens, _, cut = tokenizer(tokenizer.to_tensor(chunk))
        lengths.append(tokens.row_lengths().numpy())
        cuts.append(cut.numpy())
        words, places = tf.unique(tokens.flat_values)
        known = np.array([ids.setdefault(word, len(ids)) for word in words.numpy()], np.int32)
        columns.append(known[places.numpy()])
    length, column = np.concatenate(lengths), np.concatenate(columns)
    in_text = sparse.csr_array(
        (np.ones(len(column), bool), column, np.append(0, length.cumsum())), (len(length), len(ids))
    )
    in_text.sum_duplicates()
    in_topic = sparse.csr_array((np.ones(len(rows), bool), (topics, rows))) @ in_text
    by_text, by_topic = (
        dict(zip(ids, np.bincount(table.indices, minlength=len(ids)).tolist(), strict=True))
        for table in (in_text, in_topic)
    )
    widespread = frozenset(
        word.decode() for word in ids if by_text[word] >= _COMMON_TEXTS and by_topic[word] > 1
    )
    cut = np.concatenate(cuts)[rows]
    return TextCounts(length[rows], cut, by_text, by_topic, int(topics.max()) + 1, widespread)


def build_vocabulary(counts: TextCounts, config: Config) -> Vocabulary:
    # Ties go by spelling, so the ids do not depend on the order of rows or on Python's hashes.
    words = sorted(counts.words, key=lambda word: (-counts.words[word], word))[:_MAX_WORDS]
    return Vocabulary(
        words=tuple(word.decode() for word in words),
        word_topics=tuple(counts.word_topics[word] for word in words),
        topics=counts.topics,
        common=sum(counts.words[word] >= _COMMON_TEXTS for word in words),
        ngrams=() if config.encoder == "word" else _common_ngrams(words, counts.words, config),
    )


def _common_ngrams(words: list[bytes], counts: dict[bytes, int], config: Config) -> tuple[str, ...]:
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
