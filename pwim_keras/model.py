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
from pwim_keras.layers.coverage import Coverage
from pwim_keras.layers.lexical_match import LexicalMatch
from pwim_keras.layers.soft_coverage import SoftCoverage
from pwim_keras.layers.unmatched_words import UnmatchedWords
from pwim_keras.layers.word_channels import WordChannels
from pwim_keras.text.preprocessor import SPELLING_WIDTH
from pwim_keras.vocabulary import FIRST_NGRAM, Vocabulary


@dataclass(frozen=True)
class Network:
    """The whole model, and the three stages that scoring runs one at a time.

    Attributes:
        words: A table of distinct words to their vectors.
        context: The BiLSTM that both sentences share.
        comparer: Two encoded sentences to `logits`, `aligned` and `cosine`.
        model: The preprocessor's output to `logits` and, if it was built for training with a
            language model, `lm_loss`. It shares its layers with the stages.
    """

    words: keras.Model
    context: layers.BiLSTM
    comparer: keras.Model
    model: keras.Model

    def get_weights(self) -> dict[str, np.ndarray]:
        return {weight.path: weight.numpy() for weight in self.model.weights}

    def set_weights(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Raises KeyError or ValueError if `arrays` belong to another model."""
        for weight in self.model.weights:
            weight.assign(arrays[weight.path])


def build_network(
    config: Config, vocabulary: Vocabulary, task: Task, *, training: bool = False
) -> Network:
    with _precision(config.mixed_precision if training else "off"):
        words = _word_encoder(config, vocabulary)
        context = layers.BiLSTM(config.context_units, forget_bias=0.0, name="context")
        comparer = _comparer(config, task, vector_width=words.output.shape[-1])
        language_model = layers.LanguageModelLoss(
            vocabulary.lm_words, config.lm_units, config.lm_dim, name="language_model"
        )
        with_lm = training and config.lm_weight > 0

        inputs = {name: _input(name) for name in words.input}
        vectors = words(dict(inputs))  # (words, width): each distinct word is encoded once
        if with_lm:
            inputs.setdefault("word_ids", _input("word_ids"))
        if config.lexical:
            inputs |= {name: _input(name) for name in ("spelling", "facts")}

        sentences, lm_losses = {}, []
        for side in "ab":
            tokens = inputs[f"tokens_{side}"] = _input(f"tokens_{side}")  # rows of the table
            real = ops.greater(tokens, 0)
            sentence = ops.take(vectors, tokens, axis=0)  # (batch, time, width)
            dropped = keras.layers.Dropout(config.word_dropout, (None, None, 1))(sentence)
            sentences[f"tokens_{side}"] = tokens
            sentences[f"states_{side}"] = context(dropped, real)  # (batch, time, 2 * units)
            if config.lexical:
                sentences[f"vectors_{side}"] = sentence
                for name in ("spelling", "facts"):
                    sentences[f"{name}_{side}"] = ops.take(inputs[name], tokens, axis=0)
            if with_lm:
                word_ids = ops.take(inputs["word_ids"], tokens, axis=0)
                lm_losses.append(language_model(sentence, word_ids, real))

        outputs = {"logits": comparer(sentences)["logits"]}
        if with_lm:
            outputs["lm_loss"] = ops.add(*lm_losses)
        return Network(words, context, comparer, keras.Model(inputs, outputs, name="pwim"))


def _word_encoder(config: Config, vocabulary: Vocabulary) -> keras.Model:
    known_ngrams = FIRST_NGRAM + len(vocabulary.ngrams)
    if config.encoder == "cnn":
        source = "ngrams"
        encoder = layers.CharCNN(known_ngrams, config.char_dim, config.cnn_filters, name="char_cnn")
    elif config.encoder == "c2w":
        source = "ngrams"
        encoder = layers.C2W(
            known_ngrams, config.char_dim, config.c2w_units, config.word_dim, name="c2w"
        )
    else:
        source = "word_ids"
        encoder = layers.OpenEmbedding(
            len(vocabulary.words) + 1,
            config.word_dim,
            fixed=len(vocabulary.vector_words),
            limit=0.05,
            trainable=config.update_vectors,
            name="word_table",
        )
    inputs = {source: _input(source)}
    vectors = encoder(inputs[source])
    if config.project:
        vectors = keras.layers.Dense(config.word_dim, name="projection")(vectors)
        vectors = keras.layers.LayerNormalization(name="word_norm")(vectors)
    return keras.Model(inputs, vectors, name="words")


def _comparer(config: Config, task: Task, vector_width: int) -> keras.Model:
    widths = {"states": 2 * config.context_units}
    if config.lexical:
        widths |= {"vectors": vector_width, "spelling": SPELLING_WIDTH, "facts": 2}
    inputs = {f"tokens_{side}": _input(f"tokens_{side}") for side in "ab"}
    for name, width in widths.items():
        inputs |= {f"{name}_{s}": keras.Input((None, width), name=f"{name}_{s}") for s in "ab"}

    def both(name: str) -> list[KerasTensor]:
        return [inputs[f"{name}_a"], inputs[f"{name}_b"]]

    symmetric = not config.is_ordered(task)
    real = [ops.greater(tokens, 0) for tokens in both("tokens")]
    cube = layers.PairwiseInteraction(config.scale_cube, name="interaction")(*both("states"), *real)
    cosine = cube[..., layers.PairwiseInteraction.SUM_COSINE]
    cube, aligned = layers.SimilarityFocus(name="focus")(cube)  # (batch, m, n, 13)

    sided, summaries, features = 0, {}, []
    if config.lexical:
        matches = LexicalMatch(name="lexical_match")(*both("tokens"), *both("spelling"))
        word_cosine = keras.layers.Dot(-1, normalize=True, dtype="float32")(both("vectors"))
        learned = keras.layers.Dense(config.word_traits, "tanh", dtype="float32", name="traits")
        traits = [
            ops.concatenate([facts, learned(states)], axis=-1)  # (batch, time, traits)
            for facts, states in zip(both("facts"), both("states"), strict=True)
        ]
        channels = WordChannels(name="word_channels")(matches, aligned, word_cosine, *traits, *real)
        cube, sided = ops.concatenate([cube, channels], axis=-1), traits[0].shape[-1] + 1
        cosines = ops.stack([cosine, word_cosine], axis=-1)
        summaries = {
            "lexical_path": Coverage(symmetric, name="coverage")(matches, *both("facts"), *real),
            "soft_path": SoftCoverage(symmetric, name="soft_coverage")(cosines, *traits, *real),
        }
        if config.unmatched_units:
            unmatched = UnmatchedWords(config.unmatched_units, symmetric, name="unmatched")
            features.append(unmatched(matches, *both("vectors"), *real))

    pooled = layers.ConvNet(
        config.conv_filters, config.mean_pool, symmetric, sided, name="conv_net"
    )(cube, *real)  # (batch, maps)
    pooled = keras.layers.Dropout(config.dropout)(ops.concatenate([pooled, *features], axis=-1))
    pooled = ops.concatenate([pooled, *summaries.values()], axis=-1)
    hidden = keras.layers.Dense(config.dense_units, "relu", name="hidden")(pooled)
    # Beside linear paths the network starts silent, and learns what they get wrong.
    start = "zeros" if summaries else "glorot_uniform"
    logits = keras.layers.Dense(
        task.outputs, kernel_initializer=start, dtype="float32", name="output"
    )(hidden)
    for name, summary in summaries.items():
        logits += keras.layers.Dense(task.outputs, dtype="float32", name=name)(summary)
    outputs = {"logits": logits, "aligned": aligned, "cosine": cosine}
    return keras.Model(inputs, outputs, name="comparer")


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
