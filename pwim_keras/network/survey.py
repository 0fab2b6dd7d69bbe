"""One pass over the training text, which gives a model its vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pwim_keras.config import Config
from pwim_keras.data.examples import Examples
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.text_graph import topics
from pwim_keras.errors import InputError
from pwim_keras.network import backbone
from pwim_keras.network.text.concealing import concealed
from pwim_keras.network.text.counting import build_vocabulary, count_texts
from pwim_keras.network.text.word_vectors import WordVectors, read_word_vectors
from pwim_keras.runs.vocabulary import Vocabulary


@dataclass(frozen=True)
class Survey:
    """A vocabulary, and what a new model starts from.

    Attributes:
        lengths: The tokens in each text.
        cut: How many pairs are longer than the model reads.
    """

    vocabulary: Vocabulary
    lengths: dict[str, int]
    cut: int
    vectors: WordVectors | None = None
    backbone_weights: Sequence[np.ndarray] = ()
    examples: Examples | None = None


def survey_text(
    config: Config,
    train: Pairs,
    unlabelled: Sequence[str] = (),
    examples: Examples | None = None,
    known: Vocabulary | None = None,
) -> Survey:
    """With a `known` vocabulary, it only measures the texts."""
    texts, of_texts = [*train.text_a, *train.text_b, *unlabelled], None
    # Pairs that were drawn from rows say nothing about topics, so there each text is its own.
    if not (train.fields or examples):
        of_pairs = topics(train)
        of_texts = np.r_[of_pairs, of_pairs, of_pairs.max() + 1 + np.arange(len(unlabelled))]
    counts = count_texts(texts, config, of_texts, len((known or train).fields))
    if not counts.lengths[: 2 * len(train)].any():
        raise InputError(f"every text of {train.source} is empty. Check the text columns.")
    lengths = dict(zip(texts, counts.lengths.tolist(), strict=True))
    cut = int(counts.cut[: 2 * len(train)].reshape(2, -1).any(axis=0).sum())
    if known is not None:
        return Survey(concealed(known, config, {*known.words[: known.common]}), lengths, cut)

    categories = examples.classes if examples and config.reads_overlap else 0
    vocabulary = replace(
        build_vocabulary(counts, config), fields=train.fields, categories=categories
    )
    vectors, weights = None, list[np.ndarray]()
    if config.vectors is not None:
        vectors = read_word_vectors(
            Path(config.vectors), frozenset(vocabulary.words), config.earlier.respell
        )
        vocabulary = replace(vocabulary, vector_words=tuple(vectors.others))
    if config.backbone is not None:
        pretrained, weights = backbone.fetch(config.backbone, config.backbone_prefix)
        vocabulary = replace(vocabulary, backbone=pretrained)
    vocabulary = concealed(vocabulary, config, counts.widespread)
    if config.lexical and config.encoder != "word":  # the paper's table needs every word
        vocabulary = vocabulary.without_rare_words()[0]
    return Survey(vocabulary, lengths, cut, vectors, weights, examples if categories else None)
