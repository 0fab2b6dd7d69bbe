"""Training the judges, three times over, and then the decision.

The later times are on the facts that the judges last estimated, so that they learn how far to trust
them.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import joblib
import keras
import numpy as np
import tensorflow as tf

from pwim_keras import runs
from pwim_keras.fields.agreement import OF_THE_TABLE
from pwim_keras.fields.comparisons import CHANNELS
from pwim_keras.fields.facts import TableSummary
from pwim_keras.fields.graph import FieldGraph
from pwim_keras.fields.model import FieldNetwork
from pwim_keras.matching.rivals import OF_A_TABLE
from pwim_keras.runs import Arrays
from start import examples
from start.decision import decision_examples, decision_network
from start.spellings import train_spellings

_BATCH, _TABLES_A_TASK, _BLUR, _AGREEING = 512, 50, 0.04, 0.1
_OF_A_PAIR = len(TableSummary._fields)
# For each stage, its share of the tables and of the steps.
_STAGES = (0.25, 0.1), (0.4, 0.2), (1, 1)


def trained(tables: int, steps: int, spelling_steps: int, processes: int, folder: Path) -> Arrays:
    keras.utils.set_random_seed(0)
    network, parallel = FieldNetwork.untrained(), joblib.Parallel(processes)
    if spelling_steps:
        train_spellings(network.spelling, spelling_steps)
    else:
        network.spelling.set_weights(FieldGraph.new().network.spelling.get_weights())

    def shared(work: Callable[..., list], items: Any, *more: Any) -> list:
        parts = (items[at : at + _TABLES_A_TASK] for at in range(0, len(items), _TABLES_A_TASK))
        tasks = (joblib.delayed(work)(network.arrays(), own, *more) for own in parts)
        return [*chain.from_iterable(parallel(tasks))]

    files = shared(examples.prepare, range(tables), folder)
    for stage, (of_tables, of_steps) in enumerate(_STAGES):
        data = _joined(shared(examples.examples, files[: 1 + int(of_tables * len(files))], stage))
        task, judges = joblib.delayed(_judge), range(len(network.judges))
        found = parallel(task(network.arrays(), at, data, round(of_steps * steps)) for at in judges)
        for judge, weights in zip(network.judges, found, strict=True):
            judge.set_weights(weights)
    return network.arrays() | decided(shared(examples.scored, files), steps // 4)


def decided(tables: list[examples.Scored], steps: int) -> Arrays:
    data, random = _joined(decision_examples(tables)), np.random.default_rng(0)
    network = decision_network(data["features"].shape[1])

    def batches() -> Iterator[list[np.ndarray]]:
        for _ in range(steps):
            rows = random.integers(len(data["labels"]), size=2 * _BATCH)
            features = data["features"][rows].astype(np.float32)
            features[:, -OF_A_TABLE:] += random.normal(0, 4 * _BLUR, (len(rows), OF_A_TABLE))
            yield [data["labels"][rows], data["weights"][rows], features]

    _fit("decision", network, batches(), steps)
    return {f"{runs.DECIDER}{at}": own for at, own in enumerate(network.get_weights())}


def _judge(weights: Arrays, place: int, data: Arrays, steps: int) -> list[np.ndarray]:
    judge = FieldNetwork.of(weights).judges[place]
    starts, random = np.cumsum(data["sizes"]) - data["sizes"], np.random.default_rng(place)
    # Tables of any schema teach that a thing is the finest level at which rows repeat. Judges that
    # all learn it split a supplier by its invoices, so half of them keep to the named worlds.
    known = np.flatnonzero(data["is_named"] | (place < 2))

    def batches() -> Iterator[list[np.ndarray]]:
        for _ in range(steps):
            rows = random.choice(known, _BATCH)
            sizes = data["sizes"][rows]
            pair = np.repeat(np.arange(_BATCH, dtype=np.int32), sizes)
            places = np.arange(len(pair)) + (starts[rows] - np.cumsum(sizes) + sizes)[pair]
            labels, weights, pairs = (data[name][rows] for name in ("labels", "weights", "pairs"))
            # What is the same for a whole table is blurred, lest a judge know each table by it.
            blur = random.standard_normal((_BATCH, len(OF_THE_TABLE)), np.float32) * _BLUR
            cells = data["cells"][places] + (blur * OF_THE_TABLE)[pair]
            pairs[:, -_OF_A_PAIR:] += blur[:, :_OF_A_PAIR]
            yield [labels, weights, cells, pair, pairs]

    _fit("judge", judge, batches(), steps, partial(_lost_by_agreeing, judge))
    return judge.get_weights()


def _lost_by_agreeing(
    judge: keras.Layer, odds: tf.Tensor, cells: tf.Tensor, pair: tf.Tensor, pairs: tf.Tensor
) -> tf.Tensor:
    """A field that is equal should never count against a match, however common its value."""
    draws = tf.random.uniform(tf.shape(pair))
    kept = tf.equal(cells[:, CHANNELS.index("exact")], 0) | (draws > 0.3)
    without = judge(tf.boolean_mask(cells, kept), tf.boolean_mask(pair, kept), pairs)
    return _AGREEING * tf.reduce_mean(tf.nn.relu(without - odds))


def _fit(
    name: str,
    layer: keras.Layer,
    batches: Iterator[list[np.ndarray]],
    steps: int,
    penalty: Callable[..., Any] = lambda *_: 0.0,
) -> None:
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps, 0.01, warmup_target=4e-3, warmup_steps=min(200, steps)
    )
    optimizer = keras.optimizers.AdamW(rate, weight_decay=0.05, global_clipnorm=1.0)

    @tf.function(reduce_retracing=True)
    def step(labels: tf.Tensor, weights: tf.Tensor, first: tf.Tensor, *rest: Any) -> tf.Tensor:
        with tf.GradientTape() as tape:
            odds = layer(*(inputs := (tf.cast(first, tf.float32), *rest)))
            loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(labels, odds) * weights)
            loss += penalty(odds, *inputs)
        optimizer.apply(tape.gradient(loss, layer.trainable_weights), layer.trainable_weights)
        return loss

    losses = [float(step(*batch)) for batch in batches]
    print(f"{name}: loss {np.mean(losses[-1000:]):.4f}", flush=True)


def _joined(parts: list[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
