"""`paper.graph`, but both texts are one batch, so that the words they share are worked on once."""

from typing import Any

import keras
import tensorflow as tf
from keras import KerasTensor, ops

from pwim_keras import layers
from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.network import paper
from pwim_keras.network.inputs import Inputs
from pwim_keras.network.layers.distinct_words import DistinctWords
from pwim_keras.runs.vocabulary import Vocabulary


class _Joined(keras.layers.Layer):
    def call(self, a: Any, b: Any) -> Any:
        longer = tf.maximum(tf.shape(a)[1], tf.shape(b)[1])
        return tf.concat([tf.pad(x, [[0, 0], [0, longer - tf.shape(x)[1]]]) for x in (a, b)], 0)

    def compute_output_spec(self, a: Any, b: Any) -> KerasTensor:
        return KerasTensor(a.shape, a.dtype)


class _Parted(keras.layers.Layer):
    def call(self, both: Any, a: Any, b: Any) -> list:
        pairs, width = tf.shape(a)[0], both.shape[2]
        sides = (0, tf.shape(a)[1]), (pairs, tf.shape(b)[1])
        return [tf.slice(both, [first, 0, 0], [pairs, length, width]) for first, length in sides]

    def compute_output_spec(self, both: Any, a: Any, b: Any) -> list[KerasTensor]:
        return [KerasTensor(both.shape) for _ in "ab"]


def graph(config: Config, vocabulary: Vocabulary, task: Task) -> keras.Model:
    lacking = config.scale_cube, config.mean_pool, config.words_dropped(task)
    if any(lacking) or not (config.conv_filters and config.is_ordered(task)):
        raise ValueError("The kernels are for the rows of the paper's table, with their ConvNet.")
    encode = paper.words(config, vocabulary)
    read = paper.contexts(config, vocabulary, encode.output.shape[-1])
    compare = paper.comparer(config, vocabulary, task)

    inputs = Inputs(vocabulary)
    columns, sides = {name: inputs.both(name) for name in encode.input}, inputs.both("tokens")
    table, rows = DistinctWords(name="distinct_words")(sides, columns)
    vectors, tokens = ops.take(encode(table), _Joined()(*rows), axis=0), _Joined()(*sides)
    states_a, states_b = _Parted()(read({"vectors": vectors, "tokens": tokens}), *sides)
    outputs = dict(compare(inputs.feed(compare, states_a=states_a, states_b=states_b)))
    if config.lm_weight:
        sizes = min(config.lm_words, vocabulary.common), config.lm_units, config.lm_dim
        predict = layers.LanguageModelLoss(*sizes, config.lm_projection, name="language_model")
        outputs["lm_loss"] = predict(vectors, _Joined()(*inputs.both("word_ids")), tokens > 0)
        outputs["words"] = ops.sum(ops.cast(tokens > 0, "float32"))
    return inputs.model(outputs, "paper")
