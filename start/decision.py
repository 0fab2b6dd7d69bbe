"""What the decision learns from: whole tables' verdicts, each time with another fault."""

import keras
import numpy as np
from scipy import special

from pwim_keras.matching.rivals import LIMIT, Rivals
from pwim_keras.runs import Arrays
from start.examples import Scored

_TIMES, _KEPT = 2, 400
# On real tables the judges are too bold or too shy, and less right about single pairs.
_SHIFT, _SCALE, _NOISE = 0.4, 0.2, 0.7
# Real matches differ in more ways than generated ones where an entity has many rows, and where a
# short list is looked up in a long one.
_HARDER_IF_MANY, _HARDER_IF_LOOKED_UP = 3.2, 2.0


def decision_network(width: int) -> keras.Model:
    """`Rivals.weighed` runs the same in NumPy."""
    features = hidden = keras.Input((width,))
    for units in (96, 48):
        hidden = keras.layers.Dense(units, "relu")(hidden)
    return keras.Model(features, 5 * features[:, 0] + keras.layers.Dense(1)(hidden)[:, 0])


def decision_examples(tables: list[Scored]) -> list[Arrays]:
    random = np.random.default_rng(0)
    return [_examples(table, random) for table in tables for _ in range(_TIMES)]


def _examples(table: Scored, random: np.random.Generator) -> Arrays:
    pairs, copies, is_open = table.pairs, table.copies, np.ones(len(table.odds), bool)
    if len(copies) == 1:
        pairs = np.sort(pairs, axis=0)
    elif random.random() < 0.15:  # a few new rows are linked, by a run that knows the table
        copies = [copies[0][: random.integers(1, 30)], copies[1]]
        is_open = pairs[0] < len(copies[0])
    once = np.unique(pairs[0] * (pairs.max() + 1) + pairs[1], return_index=True)[1]
    once = once[is_open[once]]
    pairs, labels, is_near = pairs[:, once], table.labels[once], table.is_near[once]
    odds = table.odds[once] * np.exp(random.normal(0, _SCALE)) + random.normal(0, _SHIFT)
    odds += random.normal(0, _NOISE * random.random(), len(odds))
    harder = _HARDER_IF_MANY * min(np.log1p(labels.sum() / len(copies[0])) / 1.8, 1) ** 2
    harder += _HARDER_IF_LOOKED_UP * (len(table.copies[-1]) > 2.5 * len(table.copies[0]))
    odds -= labels * random.exponential(harder) * random.uniform(0.3, 1.7, len(odds))
    share = np.clip(np.maximum(special.expit(odds + 3), labels), 0.1, 1) * (odds > -LIMIT)
    thinning = min(_KEPT / (share.sum() + 1), 1)
    kept = random.random(len(share)) < share * thinning
    rivals = Rivals(pairs[:, is_near], odds[is_near], copies)
    return {
        "features": rivals.features(pairs[:, kept], odds[kept]).astype(np.float16),
        "labels": labels[kept].astype(np.float32),
        "weights": ((100 / (thinning * labels.sum() + 30)) ** 0.7 / share[kept]).astype(np.float32),
    }
