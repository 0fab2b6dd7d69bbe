"""Train the network that ships in the package, on generated tables and public lists alone.

    python benchmarks/start/train.py [--no-spellings] [--out FILE]

It needs the extra `benchmarks`. Each of the two judges has tables of its own, and is trained three
times over: on the facts that it last estimated, so that it learns how far to trust such estimates.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from generated import generated
from scipy import special
from spellings import train_spellings

from pwim_keras import runs
from pwim_keras.blocking.pool import Pool
from pwim_keras.data.records import record_of_cells
from pwim_keras.fields import adapting
from pwim_keras.fields.agreement import in_context
from pwim_keras.fields.counting import survey
from pwim_keras.fields.graph import Arrays, FieldScorer, traced_once
from pwim_keras.fields.model import START, FieldNetwork

_ASKED, _KEPT, _BATCH = 200, 900, 512
_in_context = traced_once(in_context)


@dataclass
class Table:
    about: str
    facts: Arrays
    sample: adapting.Sample
    labels: np.ndarray


def prepared(scorer: FieldScorer, seed: int, households: bool) -> Table | None:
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
        scorer, [text for pool in pools for text in pool.texts], np.ones(len(made.rows[0][0]), bool)
    )
    pools[0].grams, pools[-1].grams = grams[: len(pools[0])], grams[-len(pools[-1]) :]
    sample = adapting.sampled(scorer, pools[0], pools[-1], _ASKED * (4 if size > 5000 else 1))
    entities = [
        np.array(own)[pool.chosen_rows] for own, pool in zip(made.entities, pools, strict=True)
    ]
    labels = entities[0][sample.pairs[0]] == entities[-1][sample.pairs[1]]
    sample.slots  # noqa: B018 - worked out before the evidence is rounded
    sample.found["cells"] = sample.found["cells"].astype(np.float16)
    facts = {
        name: each.numpy() for name, each in scorer.facts.items() if name not in ("keys", "counts")
    }
    return Table(made.about, facts, sample, labels)


def examples(scorer: FieldScorer, table: Table, rounds: int | None, seed: int) -> Arrays:
    """Some of its pairs as the judge sees them after so many rounds; for None, given the truth."""
    random, found = np.random.default_rng(seed), table.sample.found
    rounded, found["cells"] = found["cells"], found["cells"].astype(np.float32)
    scorer.learn(table.facts)
    if rounds is None:
        noisy = special.expit(
            np.where(table.labels, 2, -4) + random.normal(0, 2, len(table.labels))
        )
        scorer.learn(adapting.estimated(scorer.facts, table.sample, noisy))
    else:
        adapting.adapt(scorer, table.sample, rounds)
    # Clear non-matches are thinned out, and weigh more for it.
    doubt = special.expit(adapting.log_odds(scorer, found) + 3)
    share = np.clip(np.maximum(doubt, table.labels), 0.06, 1)
    thinning = min(_KEPT / share.sum(), 1)
    kept = random.random(len(share)) < share * thinning
    cells = kept[found["pair"]]
    some = {"cells": found["cells"][cells], "field": found["field"][cells]}
    some |= {
        "pair": (np.cumsum(kept, dtype=np.int32) - 1)[found["pair"][cells]],
        "pairs": found["pairs"][kept],
    }
    inputs = _in_context({name: tf.constant(each) for name, each in some.items()}, scorer.facts)
    found["cells"], order = rounded, np.argsort(some["pair"], kind="stable")
    return {
        "cells": inputs["cells"].numpy()[order].astype(np.float16),
        "sizes": np.bincount(some["pair"], minlength=kept.sum()),
        "pairs": inputs["pairs"].numpy(),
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
        0.0, steps, 0.01, warmup_target=4e-3, warmup_steps=200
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


def train_all(scorer: FieldScorer, tables: list[Table], steps: int) -> None:
    for stage, share in enumerate((0.25, 0.5, 1)):
        parts = []
        for seed, table in enumerate(tables):
            later = None if stage == 0 else 1 + (seed + stage) % adapting.ROUNDS
            parts += [
                examples(scorer, table, rounds, seed + stage)
                for rounds in [later] + [0] * ((seed + stage) % 2)
            ]
        train_judge(scorer.network.judges[0], parts, round(share * steps))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=START)
    parser.add_argument("--tables", type=int, default=600)
    parser.add_argument("--steps", type=int, default=16_000)
    parser.add_argument("--no-spellings", action="store_true", help="only equal words are alike")
    args = parser.parse_args()
    weights = []
    for households in (False, True):
        keras.utils.set_random_seed(0)
        network = FieldNetwork(judges=1)
        if weights or args.no_spellings:
            blank = [0 * each for each in network.spelling.get_weights()]
            network.spelling.set_weights(weights[: len(blank)] or blank)
        else:
            train_spellings(network.spelling, 4000)
        scorer = FieldScorer(network, {})
        tables = [prepared(scorer, seed, households) for seed in range(args.tables)]
        train_all(scorer, list(filter(None, tables)), args.steps)
        weights += network.judges[0].get_weights() if weights else network.get_weights()
    network = FieldNetwork()
    network.set_weights(weights)
    runs.write_arrays(args.out, network.arrays())


if __name__ == "__main__":
    main()
