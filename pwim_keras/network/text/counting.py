"""One pass over the training text: its vocabulary, and each text's length."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf
from scipy import sparse

from pwim_keras.config import Config
from pwim_keras.network.text.ngrams import code_points, ngram_keys, ngram_of
from pwim_keras.network.text.sharing import are_shared
from pwim_keras.network.text.tokenizer import Tokenizer
from pwim_keras.runs.vocabulary import LEAST_HOLDERS, Vocabulary

_CHUNK = 4096
_MAX_WORDS = 200_000
_MAX_NGRAMS = 50_000
_COMMON_TEXTS = 4


@dataclass(frozen=True)
class TextCounts:
    """What one pass over some texts found.

    Attributes:
        lengths, cut: One entry for each text given.
        words: For each word, the number of distinct texts that hold it.
        word_topics: For each word, the number of topics that hold it, out of `topics`; or less than
            `LEAST_HOLDERS`, if fewer people or things do.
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
    rarest = np.where(are_shared([*ids], [*positions], in_text, fields), np.inf, LEAST_HOLDERS - 1)
    of_texts, of_topics = (np.bincount(own.indices, None, len(ids)) for own in (in_text, in_topic))
    by_text, by_topic = (
        dict(zip(ids, each.astype(int).tolist(), strict=True))
        for each in (of_texts, np.minimum(of_topics, rarest))
    )
    widespread = frozenset(
        word.decode()
        for word in ids
        if by_text[word] >= _COMMON_TEXTS and by_topic[word] >= LEAST_HOLDERS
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
        ngrams=() if config.encoder == "word" else _common_ngrams(words, counts, config),
    )


def _common_ngrams(words: list[bytes], counts: TextCounts, config: Config) -> tuple[str, ...]:
    """Those of a shared word or of several rare ones. So training meets unseen n-grams too."""
    totals, shares = Counter[int](), Counter[int]()
    for chunk in _chunks(words):
        codes = code_points(tf.constant(chunk), config.max_ngrams * config.ngram)
        keys = ngram_keys(codes, config.ngram, config.overlap)[:, : config.max_ngrams].numpy()
        for word, own in zip(chunk, keys.tolist(), strict=True):
            is_shared = counts.word_topics[word] >= LEAST_HOLDERS
            shares.update(dict.fromkeys(own, LEAST_HOLDERS if is_shared else 1))
            for key in own:
                totals[key] += counts.words[word]
    common = [key for key, share in shares.items() if key and share >= LEAST_HOLDERS]
    common.sort(key=lambda key: (-totals[key], key))
    return tuple(ngram_of(key) for key in common[:_MAX_NGRAMS])


def _chunks(items: list) -> Iterator[list]:
    return (items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK))
