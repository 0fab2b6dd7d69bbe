"""Pairs as a `tf.data.Dataset`, for Keras's own `fit`, `evaluate` and `predict`."""

from typing import TYPE_CHECKING, Any

import keras
import tensorflow as tf

from pwim_keras.data.given import as_pairs, paired_texts
from pwim_keras.text.preprocessor import Tensors

if TYPE_CHECKING:
    from pwim_keras.models.model import PWIM

_STEADY = 8


def length_multiple(compiled: bool = False) -> int:
    """XLA compiles, and cuDNN tunes, once for each shape. For them, lengths are rounded up."""
    return _STEADY if compiled or tf.config.get_visible_devices("GPU") else 1


def dataset(model: "PWIM", source: Any, batch_size: int) -> tf.data.Dataset:
    preprocessor, fields, targets = model.preprocessor, model.vocabulary.fields, []
    if isinstance(source, tuple) and len(source) == 2 and not isinstance(source[0], tuple):
        texts = paired_texts(source[0], source[1], fields)
    else:
        pairs = as_pairs(source, model.task, fields)
        texts, targets = (pairs.text_a, pairs.text_b), [model.task.targets(pairs.labels)]
    rows = tf.data.Dataset.from_tensor_slices(
        (*map(preprocessor.tokenizer.to_tensor, texts), *targets)
    )
    compiled = keras.config.backend() != "tensorflow" or bool(getattr(model, "jit_compile", False))

    @tf.autograph.experimental.do_not_convert
    def prepare(a: tf.Tensor, b: tf.Tensor, *wanted: tf.Tensor) -> tuple[Tensors, ...]:
        inputs = preprocessor.call(a, b, length_multiple(compiled))
        return ({name: inputs[name] for name in model.input}, *wanted)

    def batches(some: tf.data.Dataset) -> tf.data.Dataset:
        return some.batch(batch_size).map(prepare).prefetch(2)

    in_order = batches(rows)
    in_order.shuffled = lambda: batches(rows.shuffle(len(rows), model.config.seed))
    return in_order
