"""A configuration becomes functional models. Read from `build_network` down, as in the paper."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import keras
import numpy as np
from keras import KerasTensor, ops

from pwim_keras import layers
from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.layers.extensions.common_words import CommonWords
from pwim_keras.layers.extensions.word_disguise import WordDisguise
from pwim_keras.models.comparer import build_comparer
from pwim_keras.models.members import joined, parts, suffixes
from pwim_keras.runs.vocabulary import FIRST_NGRAM, Vocabulary
from pwim_keras.text.preprocessor import SPELLING_WIDTH


@dataclass(frozen=True)
class Network:
    """The whole model, and the three stages that scoring runs one at a time.

    In an ensemble, the members' vectors and states lie side by side, `logits` is the mean of
    `member_logits`, and `aligned` and `cosine` are the first member's.

    Attributes:
        words: A table of distinct words to their vectors.
        context: Those vectors in a sentence, and its mask, to the shared BiLSTM's states.
        comparer: Two encoded sentences to `logits`, `aligned` and `cosine`.
        model: The preprocessor's output to `logits` and, if it was built for training with a
            language model, `lm_loss`. It shares its layers with the stages.
    """

    words: keras.Model
    context: keras.Model
    comparer: keras.Model
    model: keras.Model

    def get_weights(self) -> dict[str, np.ndarray]:
        return {weight.path: weight.numpy() for weight in self.model.weights}

    def set_weights(self, arrays: Mapping[str, np.ndarray]) -> None:
        assign_weights(self.model, arrays)


def assign_weights(model: keras.Model, arrays: Mapping[str, np.ndarray]) -> None:
    """Raises KeyError or ValueError if `arrays` belong to another model."""
    for weight in model.weights:
        weight.assign(arrays[weight.path])


def build_network(
    config: Config, vocabulary: Vocabulary, task: Task, *, training: bool = False
) -> Network:
    with _precision(config.mixed_precision if training else "off"):
        words = _word_encoder(config, vocabulary)
        context = _context(config, vector_width=words.output.shape[-1])
        comparer = build_comparer(config, task, vector_width=words.output.shape[-1])
        language_model = layers.LanguageModelLoss(
            min(config.lm_words, vocabulary.common),
            config.lm_units,
            config.lm_dim,
            config.lm_projection == "fixed",
            name="language_model",
        )
        with_lm = training and config.lm_weight > 0

        inputs = {name: _input(name) for name in words.input}
        vectors = disguised = words(dict(inputs))  # (words, width): each distinct word, once
        if with_lm:
            inputs.setdefault("word_ids", _input("word_ids"))
        if config.lexical:
            inputs |= {name: _input(name) for name in ("spelling", "facts")}
            disguised = WordDisguise(config.word_disguise)(vectors, inputs["facts"])

        sentences, lm_losses = {}, []
        for side in "ab":
            tokens = inputs[f"tokens_{side}"] = _input(f"tokens_{side}")  # rows of the table
            real = ops.greater(tokens, 0)
            sentence = ops.take(disguised, tokens, axis=0)  # (batch, time, width)
            dropped = keras.layers.Dropout(config.word_dropout, (None, None, 1))(sentence)
            sentences[f"tokens_{side}"] = tokens
            sentences[f"states_{side}"] = context([dropped, real])  # (batch, time, 2 * units)
            if config.lexical:
                sentences[f"vectors_{side}"] = sentence
                for name in ("spelling", "facts"):
                    sentences[f"{name}_{side}"] = ops.take(inputs[name], tokens, axis=0)
            if with_lm:
                own = [ops.take(table, tokens, axis=0) for table in (vectors, inputs["word_ids"])]
                lm_losses.append(language_model(*own, real))

        compared = comparer(sentences)
        outputs = {name: compared[name] for name in ("logits", "member_logits")}
        if with_lm:
            outputs["lm_loss"] = ops.add(*lm_losses)
        return Network(words, context, comparer, keras.Model(inputs, outputs, name="pwim"))


def _word_encoder(config: Config, vocabulary: Vocabulary) -> keras.Model:
    source = "word_ids" if config.encoder == "word" else "ngrams"
    inputs, members = {source: _input(source)}, []
    for suffix in suffixes(config):
        vectors = _encoder_layer(config, vocabulary, suffix)(inputs[source])
        if config.project:
            vectors = keras.layers.Dense(config.word_dim, name=f"projection{suffix}")(vectors)
        if config.common_words and source == "ngrams":
            common = min(config.common_words, vocabulary.common)
            table = CommonWords(common, vectors.shape[-1], name=f"common_words{suffix}")
            vectors += table(inputs.setdefault("word_ids", _input("word_ids")))
        if config.project:
            vectors = keras.layers.LayerNormalization(name=f"word_norm{suffix}")(vectors)
        members.append(vectors)
    words = keras.Model(inputs, joined(members), name="words")
    if not config.train_encoder:
        words.trainable = False
    return words


def _encoder_layer(config: Config, vocabulary: Vocabulary, suffix: str) -> keras.layers.Layer:
    ngrams = FIRST_NGRAM + len(vocabulary.ngrams)
    if config.encoder == "cnn":
        return layers.CharCNN(
            ngrams,
            config.char_dim,
            config.cnn_filters,
            config.spread_words,
            name=f"char_cnn{suffix}",
        )
    if config.encoder == "c2w":
        sizes = (config.char_dim, config.c2w_units, config.word_dim, config.spread_words)
        return layers.C2W(ngrams, *sizes, name=f"c2w{suffix}")
    return layers.OpenEmbedding(
        len(vocabulary.words) + 1,
        config.word_dim,
        fixed=len(vocabulary.vector_words),
        limit=0.05,
        trainable=config.update_vectors,
        name=f"word_table{suffix}",
    )


def _context(config: Config, vector_width: int) -> keras.Model:
    vectors, real = keras.Input((None, vector_width)), keras.Input((None,), dtype="bool")
    states = [
        layers.BiLSTM(config.context_units, forget_bias=0.0, name=f"context{suffix}")(own, real)
        for suffix, own in zip(suffixes(config), parts(vectors, config), strict=True)
    ]
    return keras.Model([vectors, real], joined(states), name="contexts")


def _input(name: str) -> KerasTensor:
    shape, dtype = {
        "word_ids": ((), "int32"),
        "spelling": ((SPELLING_WIDTH,), "float32"),
        "facts": ((2,), "float32"),
    }.get(name, ((None,), "int32"))
    return keras.Input(shape, dtype=dtype, name=name)


@contextmanager
def _precision(mixed: str) -> Iterator[None]:
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy("float32" if mixed == "off" else f"mixed_{mixed}")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
