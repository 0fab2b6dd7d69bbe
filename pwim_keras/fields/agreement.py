"""A cell's evidence in the light of its table: how often matches, and strangers, agree so well."""

import tensorflow as tf

from pwim_keras.fields.comparisons import EQUAL, GAP, IS_NUMBER, LIKENESS, RARITY
from pwim_keras.fields.values import Tensors

# A cell has one of these levels by its spelling, and one as a number. 0 is the closest.
LEVELS = 7
_LIKENESS, _NEARNESS = (0.85, 0.7, 0.55, 0.4, 0.2), (0.81, 0.62, 0.46, 0.32, 0.19, 0.09)
# Of each level, `facts["levels"]` has the logarithm of its share among matches, among random
# pairs, and among look-alikes that do not match; and of the share of matches that are no closer.
MATCHES, STRANGERS, LEVEL_CHANNELS = 0, 1, 4
FIELD_CHANNELS, TABLE_CHANNELS, OWN_CHANNELS = 18, 9, 4


def levels(cells: tf.Tensor) -> tf.Tensor:
    """By spelling and as a number: `(cells, 2)`."""
    spelt = 1 + tf.reduce_sum(tf.cast(cells[:, LIKENESS, None] < _LIKENESS, tf.int32), axis=1)
    near = tf.reduce_sum(tf.cast(cells[:, GAP, None] < _NEARNESS, tf.int32), axis=1)
    return tf.stack([tf.where(cells[:, EQUAL] > 0, 0, spelt), near], axis=1)


def in_context(found: Tensors, facts: Tensors) -> Tensors:
    """The inputs of `FieldJudge`; and each cell's `own`, on which labels put their weights."""
    cells, field, count = found["cells"], found["field"], tf.shape(found["pairs"])[0]
    places = (field[:, None] * 2 + [0, 1]) * LEVELS + levels(cells)
    shares = tf.gather(tf.reshape(facts["levels"], [-1, LEVEL_CHANNELS]), places)
    spelt, near = shares[:, 0], shares[:, 1] * cells[:, IS_NUMBER, None]
    equal = cells[:, EQUAL] > 0
    # Fellegi and Sunter's weights. Equal values are as unlikely among strangers as they are rare.
    by_spelling = spelt[:, MATCHES] - tf.where(equal, -10 * cells[:, RARITY], spelt[:, STRANGERS])
    by_number = near[:, MATCHES] - near[:, STRANGERS]
    is_number = (cells[:, IS_NUMBER] > 0) & ~equal
    weight = tf.where(is_number, tf.maximum(by_spelling, by_number), by_spelling)
    weights = tf.stack([by_spelling, by_number, weight], axis=1)
    signed = tf.stack([tf.nn.relu(weight), tf.nn.relu(-weight)], axis=1)
    sums = tf.math.unsorted_segment_sum(signed, found["pair"], count)
    # The table's first two channels are a tenth of the logarithms of its rows and matches a row.
    odds = sums[:, :1] - sums[:, 1:] + 10 * (facts["table"][1] - facts["table"][0])
    table = tf.tile(facts["table"][None], [count, 1])
    closeness = tf.maximum(cells[:, LIKENESS], tf.minimum(cells[:, GAP], 1))
    own = [tf.ones_like(weight), closeness, closeness**3, cells[:, EQUAL]]
    context = [spelt / 5, near / 5, weights / 5, tf.gather(facts["fields"], field)]
    return {
        "cells": tf.concat([cells, *context], axis=1),
        "pair": found["pair"],
        "pairs": tf.concat([found["pairs"], tf.math.log1p(sums / 3), tf.tanh(odds / 12), table], 1),
        "own": tf.stack(own, axis=1),
    }
