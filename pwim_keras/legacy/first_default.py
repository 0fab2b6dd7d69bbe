"""The first release's default comparer: the paper's cube with lexical channels."""

from typing import Any

import keras
from keras import ops

from pwim_keras import layers
from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.legacy.first_layers import (
    Coverage,
    LexicalMatch,
    SoftCoverage,
    UnmatchedWords,
    WordChannels,
)
from pwim_keras.network.inputs import Inputs
from pwim_keras.runs.vocabulary import Vocabulary

# Its own inputs, for each word.
WIDTHS: dict[str, Any] = {"spelling": 512, "idf_and_digit": 2}


def paths(task: Task) -> list[keras.layers.Dense]:
    """Two linear paths to the output, which the members of an ensemble share."""
    names = ("lexical_path", "soft_path")
    return [keras.layers.Dense(task.outputs, dtype="float32", name=name) for name in names]


def comparer(
    config: Config, vocabulary: Vocabulary, task: Task, width: int, paths: list[keras.layers.Dense]
) -> keras.Model:
    symmetric, (lexical_path, soft_path) = not config.is_ordered(task), paths
    inputs = Inputs(vocabulary, vectors=width, states=2 * config.context_units, **WIDTHS)
    tokens, counted, vectors, states = map(
        inputs.both, ("tokens", "idf_and_digit", "vectors", "states")
    )
    real = [side > 0 for side in tokens]
    matches = LexicalMatch()(*tokens, *inputs.both("spelling"))
    coverage = Coverage(symmetric)(matches, *counted, *real)
    interaction = layers.PairwiseInteraction(config.scale_cube, name="interaction")
    cube = interaction(*states, *real)
    cosine = cube[..., interaction.SUM_COSINE]
    cube, aligned = layers.SimilarityFocus(name="focus")(cube)

    word_cosine = keras.layers.Dot(-1, normalize=True, dtype="float32")(vectors)
    importance = keras.layers.Dense(2, "tanh", dtype="float32", name="traits")
    weighing = [
        ops.concatenate([own, importance(side)], axis=-1)
        for own, side in zip(counted, states, strict=True)
    ]
    channels = WordChannels()(matches, aligned, word_cosine, *weighing, *real)
    cube = ops.concatenate([cube, channels], axis=-1)
    soft = SoftCoverage(symmetric)(ops.stack([cosine, word_cosine], axis=-1), *weighing, *real)
    shape = config.conv_filters, config.mean_pool, symmetric, weighing[0].shape[-1] + 1
    features = [layers.ConvNet(*shape, name="conv_net")(cube, *real)]
    if config.unmatched_units:
        unmatched = UnmatchedWords(config.unmatched_units, symmetric, name="unmatched")
        features.append(unmatched(matches, *vectors, *counted, *real))

    pooled = keras.layers.Dropout(config.dropout)(ops.concatenate(features, axis=-1))
    hidden = keras.layers.Dense(config.dense_units, "relu", name="hidden")
    output = keras.layers.Dense(
        task.outputs, kernel_initializer="zeros", dtype="float32", name="output"
    )
    logits = output(hidden(ops.concatenate([pooled, coverage, soft], axis=-1)))
    logits += lexical_path(coverage) + soft_path(soft)
    outputs = {"logits": logits, "raw_logits": logits, "aligned": aligned, "cosine": cosine}
    return inputs.model(outputs | {"coverage": coverage}, "comparer")
