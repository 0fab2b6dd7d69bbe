"""Pairs as a `tf.data.Dataset`, for Keras's own `fit`, `evaluate` and `predict`."""

from collections.abc import Collection
from typing import Any

import tensorflow as tf

from pwim_keras.data.given import as_pairs, paired_texts
from pwim_keras.data.task import Task
from pwim_keras.data.text_graph import kin
from pwim_keras.network.text.preprocessor import Preprocessor, Tensors

_STEADY = 8
# Batches that are prepared at once beside a GPU, whose step takes less time than one of them.
_AHEAD = 4


def length_multiple(compiled: bool = False) -> int:
    """XLA compiles, and cuDNN tunes, once for each shape. For them, lengths are rounded up."""
    return _STEADY if compiled or tf.config.get_visible_devices("GPU") else 1


def prepared(
    batches: tf.data.Dataset, preprocessor: Preprocessor, names: Collection[str], **options: Any
) -> tf.data.Dataset:
    """`(a, b, kin, targets)` or `(a, b)` as a model takes them, in the same order."""

    @tf.autograph.experimental.do_not_convert
    def prepare(a: tf.Tensor, b: tf.Tensor, *known: tf.Tensor) -> tuple[Tensors, ...]:
        made = preprocessor.call(a, b, **options)
        inputs = {name: made[name] for name in names}
        if not known:
            return (inputs,)
        # There may be one text more than targets, since the preprocessor needs at least one.
        rows = tf.shape(known[1])[0]
        return {**{name: each[:rows] for name, each in inputs.items()}, "kin": known[0]}, known[1]

    at_once = _AHEAD * len(tf.config.get_visible_devices("GPU")) or None
    # There is nothing to tune, and the tuner's thread can outlive an interrupted run, which then
    # never exits.
    settings = tf.data.Options()
    settings.autotune.enabled = False
    return batches.map(prepare, at_once).prefetch(at_once or 4).with_options(settings)


def dataset(
    source: Any,
    preprocessor: Preprocessor,
    task: Task,
    names: Collection[str],
    batch_size: int,
    compiled: bool,
) -> tf.data.Dataset:
    fields, known = preprocessor.vocabulary.fields, []
    if isinstance(source, tuple) and len(source) == 2 and not isinstance(source[0], tuple):
        texts = paired_texts(source[0], source[1], fields)
    else:
        pairs = as_pairs(source, task, fields)
        texts, known = (pairs.text_a, pairs.text_b), [kin(pairs).T, task.targets(pairs.labels)]
    rows = tf.data.Dataset.from_tensor_slices(
        (*map(preprocessor.tokenizer.to_tensor, texts), *known)
    )

    def batches(some: tf.data.Dataset) -> tf.data.Dataset:
        multiple = length_multiple(compiled)
        return prepared(some.batch(batch_size), preprocessor, names, multiple=multiple)

    in_order = batches(rows)
    in_order.shuffled = lambda: batches(rows.shuffle(len(rows), preprocessor.settings.seed))
    return in_order
