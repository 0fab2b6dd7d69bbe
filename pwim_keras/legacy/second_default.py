"""The second release's default comparer: today's, with a ConvNet over the soft alignment."""

from typing import Any

import keras
from keras import ops

from pwim_keras import layers
from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.layers.extensions.centre import Centre
from pwim_keras.layers.extensions.soft_alignment import SoftAlignment
from pwim_keras.layers.extensions.word_verdicts import WordVerdicts
from pwim_keras.layers.shapes import Shape, Tensor, width_of
from pwim_keras.layers.sides import join_sides
from pwim_keras.models.default import Text, settled
from pwim_keras.models.inputs import Inputs
from pwim_keras.runs.vocabulary import Vocabulary
from pwim_keras.text.overlap import IDF


def comparer(
    config: Config, vocabulary: Vocabulary, task: Task, width: int, state: int
) -> keras.Model:
    symmetric = not config.is_ordered(task)
    inputs = Inputs(vocabulary, vectors=width, states=state)
    a, b = (Text(inputs, side, config, vocabulary.categories) for side in "ab")
    matches, real, evidence = inputs.one("matches"), [a.real, b.real], [a.evidence, b.evidence]
    alignment = SoftAlignment(name="alignment")(a.views, b.views, matches[..., 1], real)
    judged = WordVerdicts(config.unmatched_units, IDF, symmetric, name="verdicts")(
        alignment["best"], evidence, [a.vectors, b.vectors], [a.shares, b.shares]
    )
    cube = SoftCube()(alignment["grids"], matches, evidence, real)
    conv_net = layers.ConvNet(config.conv_filters, config.mean_pool, symmetric, 1, name="conv_net")
    features = [ops.cast(conv_net(cube, *real), "float32")]
    features += [judged["verdicts"]] if config.unmatched_units else []
    learned = keras.layers.Dropout(config.dropout, dtype="float32")(ops.concatenate(features, -1))

    coverage = inputs.one("coverage")
    overlap = join_sides(coverage[:, 0], coverage[:, 1], symmetric)
    gist_cosine = ops.sum(a.gist * b.gist, axis=1, keepdims=True)
    summary = ops.concatenate([overlap, judged["covered"], gist_cosine], axis=-1)
    centred = Centre(name="centre")(summary)
    path = keras.layers.Dense(task.outputs, dtype="float32", name="lexical_path")
    raw_logits = path(centred) + silent_head(config, task, ops.concatenate([learned, centred], -1))
    outputs = {
        "logits": settled(raw_logits, inputs, config, vocabulary, task),
        "raw_logits": raw_logits,
        "gists": ops.stack([a.gist, b.gist], axis=1),
        "summary": summary,
        "aligned": alignment["aligned"],
        "cosine": alignment["similarity"],
    }
    return inputs.model(outputs, "comparer")


def silent_head(config: Config, task: Task, features: Tensor) -> Tensor:
    hidden = keras.layers.Dense(config.dense_units, "relu", name="hidden")(features)
    return keras.layers.Dense(
        task.outputs, kernel_initializer="zeros", dtype="float32", name="output"
    )(hidden)


class SoftCube(keras.layers.Layer):
    """The cosines, weighted by the focus or 0.1; the matches; the focus; ones; and the two IDFs."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})

    def call(
        self, grids: Tensor, matches: Tensor, evidence: list[Tensor], real: list[Tensor]
    ) -> Tensor:
        cells = ops.cast(real[0][:, :, None] & real[1][:, None, :], "float32")
        *cosines, focus = ops.unstack(grids * cells[:, None], axis=1)
        channels = [each * ops.maximum(focus, 0.1) for each in cosines]
        channels += [*ops.unstack(matches, axis=3), focus, cells]
        channels += [evidence[0][:, :, None, IDF] * cells, evidence[1][:, None, :, IDF] * cells]
        return ops.transpose(ops.stack(channels, axis=1), [0, 2, 3, 1])

    def compute_output_shape(self, grids_shape: Shape, matches_shape: Shape) -> Shape:
        channels = (grids_shape[1] or 0) + width_of(self, "matches", matches_shape) + 3
        return (*matches_shape[:3], channels)
