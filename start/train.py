"""Training the judges. Each has tables of its own, and is trained three times over.

The later times are on the facts that it last estimated, so that it learns how far to trust them.
"""

from dataclasses import dataclass, replace

import keras
import numpy as np
import tensorflow as tf
from scipy import special

from pwim_keras.blocking.pool import Pool
from pwim_keras.data.records import record_of_cells
from pwim_keras.fields import adapting
from pwim_keras.fields.agreement import weighed
from pwim_keras.fields.counting import survey
from pwim_keras.fields.facts import Facts
from pwim_keras.fields.graph import FieldGraph
from pwim_keras.fields.model import FieldNetwork
from pwim_keras.fields.tracing import traced_once
from pwim_keras.runs import Arrays
from start.generated import generated
from start.spellings import train_spellings

_ASKED, _KEPT, _BATCH = 200, 900, 512
_weighed = traced_once(weighed)


@dataclass
class Table:
    facts: Facts
    sample: adapting.Sample
    labels: np.ndarray


def prepared(graph: FieldGraph, seed: int, households: bool) -> Table | None:
    random = np.random.default_rng(seed)
    size = (
        50_000
        if seed % 300 == 7
        else 8_000
        if seed % 60 == 3
        else round(30 * 80 ** random.random() ** 0.7)
    )
    made = generated(seed, size, households)
    pools = [Pool(list(map(record_of_cells, rows))) for rows in made.rows]
    if min(map(len, pools)) < 8:
        return None
    _, grams = survey(
        graph, [text for pool in pools for text in pool.texts], np.ones(len(made.rows[0][0]), bool)
    )
    pools[0].grams, pools[-1].grams = grams[: len(pools[0])], grams[-len(pools[-1]) :]
    sample = adapting.sampled(graph, pools[0], pools[-1], _ASKED * (4 if size > 5000 else 1))
    entities = [
        np.array(own)[pool.chosen_rows] for own, pool in zip(made.entities, pools, strict=True)
    ]
    labels = entities[0][sample.pairs[0]] == entities[-1][sample.pairs[1]]
    # Rounded, so that all the tables fit in memory.
    found = sample.found._replace(cells=sample.found.cells.astype(np.float16))
    return Table(graph.facts, replace(sample, found=found), labels)


def examples(graph: FieldGraph, table: Table, rounds: int | None, seed: int) -> Arrays:
    """Some of its pairs as the judge sees them after so many rounds; for None, given the truth."""
    random, rounded = np.random.default_rng(seed), table.sample.found
    found = rounded._replace(cells=rounded.cells.astype(np.float32))
    sample, graph.facts = replace(table.sample, found=found), table.facts
    if rounds is None:
        noisy = np.where(table.labels, 2, -4) + random.normal(0, 2, len(table.labels))
        graph.facts = adapting.estimated(graph.facts, sample, special.expit(noisy))
    else:
        adapting.adapt(graph, sample, rounds)
    # Clear non-matches are thinned out, and weigh more for it.
    doubt = special.expit(graph.verdict(found).log_odds + 3)
    share = np.clip(np.maximum(doubt, table.labels), 0.06, 1)
    thinning = min(_KEPT / share.sum(), 1)
    kept = random.random(len(share)) < share * thinning
    some = found.part(kept, np.ones(len(table.facts.kinds), bool))
    inputs = _weighed(some, graph.facts)
    return {
        "cells": inputs.cells.numpy()[np.argsort(some.pair, kind="stable")].astype(np.float16),
        "sizes": np.bincount(some.pair, minlength=kept.sum()),
        "pairs": inputs.pairs.numpy(),
        "labels": table.labels[kept].astype(np.float32),
        # A table with few matches counts as much as one with many, or nearly.
        "weights": (np.sqrt(100 / (thinning * table.labels.sum() + 30)) / share[kept]).astype(
            np.float32
        ),
    }


def train_judge(judge: keras.Layer, parts: list[Arrays], steps: int) -> None:
    data = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    starts, random = np.cumsum(data["sizes"]) - data["sizes"], np.random.default_rng(0)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps, 0.01, warmup_target=4e-3, warmup_steps=min(200, steps)
    )
    optimizer = keras.optimizers.AdamW(rate, weight_decay=0.03, global_clipnorm=1.0)

    @tf.function(reduce_retracing=True)
    def step(
        cells: tf.Tensor, pair: tf.Tensor, pairs: tf.Tensor, labels: tf.Tensor, weights: tf.Tensor
    ) -> tf.Tensor:
        with tf.GradientTape() as tape:
            losses = tf.nn.sigmoid_cross_entropy_with_logits(
                labels, judge(tf.cast(cells, tf.float32), pair, pairs)
            )
            loss = tf.reduce_mean(losses * weights)
        optimizer.apply(tape.gradient(loss, judge.trainable_weights), judge.trainable_weights)
        return loss

    losses = []
    for _ in range(steps):
        rows = random.integers(len(starts), size=_BATCH)
        sizes = data["sizes"][rows]
        pair = np.repeat(np.arange(_BATCH, dtype=np.int32), sizes)
        cells = data["cells"][
            np.arange(len(pair)) + (starts[rows] - np.cumsum(sizes) + sizes)[pair]
        ]
        losses.append(
            step(cells, pair, *(data[name][rows] for name in ("pairs", "labels", "weights")))
        )
    print(
        f"judge: {len(starts):,} pairs, loss {np.mean(losses[-500:]):.4f}",
        flush=True,
    )


def train_all(graph: FieldGraph, tables: list[Table], steps: int) -> None:
    for stage, share in enumerate((0.25, 0.5, 1)):
        parts = []
        for seed, table in enumerate(tables):
            later = None if stage == 0 else 1 + (seed + stage) % adapting.ROUNDS
            parts += [
                examples(graph, table, rounds, seed + stage)
                for rounds in [later] + [0] * ((seed + stage) % 2)
            ]
        train_judge(graph.network.judges[0], parts, round(share * steps))


def trained(tables: int, steps: int, spelling_steps: int) -> FieldNetwork:
    weights: list[np.ndarray] = []
    for households in (False, True):
        keras.utils.set_random_seed(0)
        network = FieldNetwork(judges=1)
        if weights or not spelling_steps:
            blank = [0 * each for each in network.spelling.get_weights()]
            network.spelling.set_weights(weights[: len(blank)] or blank)
        else:
            train_spellings(network.spelling, spelling_steps)
        graph = FieldGraph(network)
        made = [prepared(graph, seed, households) for seed in range(tables)]
        train_all(graph, list(filter(None, made)), steps)
        weights += network.judges[0].get_weights() if weights else network.get_weights()
    network = FieldNetwork()
    network.set_weights(weights)
    return network
