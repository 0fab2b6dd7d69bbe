"""No GPU runs these, so they check what the op is given, against what Keras's own LSTM gives it."""

import importlib

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_array_equal

from pwim_keras import PWIM, Config
from pwim_keras.layers.fast import lstm
from pwim_keras.layers.similarity_focus import greedy
from pwim_keras.network.survey import survey_text
from tests.tiny import TRAIN


def ops_of(function, *arguments):
    graph = (
        tf.function(function, autograph=False)
        .get_concrete_function(*arguments)
        .graph.as_graph_def()
    )
    return [*graph.node, *(node for each in graph.library.function for node in each.node_def)]


def test_cudnn_gets_the_weights_as_keras_lays_them_out(monkeypatch):
    rnn = importlib.import_module("keras.src.backend.tensorflow.rnn")
    given, steps = [], np.ones((2, 3, 5), "f4")

    def op(**arguments):
        given.append(arguments)
        return arguments["input"][..., :4], arguments["input_h"], arguments["input_c"], None, None

    monkeypatch.setattr(tf.raw_ops, "CudnnRNNV3", op)
    random = np.random.default_rng(0)
    weights = [tf.constant(random.random(shape, "f4")) for shape in ((5, 16), (4, 16), (16,))]
    lstm._cudnn_pass(tf.constant(steps), *weights)
    rnn._cudnn_lstm(steps, *[tf.zeros((3, 4))] * 2, *weights, None, True, False, True)
    ours, theirs = given
    for name, value in ours.items():
        assert_array_equal(value, theirs[name])


@pytest.mark.parametrize("training", [True, False])
def test_beside_a_gpu_every_lstm_of_the_paper_uses_cudnn_in_training_alone(monkeypatch, training):
    monkeypatch.setattr(lstm, "on_gpu", lambda: True)
    config = Config.load("paper-lm-c2w-unigram", c2w_units=2, context_units=2, conv_filters=())
    model = PWIM(config, survey_text(config, TRAIN).vocabulary, TRAIN.task)
    inputs = model.preprocessor(tf.constant(["a b"]), tf.constant(["c"]), any_cut=False)
    nodes = ops_of(lambda: model.graph(inputs, training=training))
    used = {node.op for node in nodes} & {"CudnnRNNV3", "BlockLSTMV2"}
    assert used == {"CudnnRNNV3" if training else "BlockLSTMV2"}


def test_focus_takes_no_argmax_of_integers():
    nodes = ops_of(greedy, tf.zeros((1, 2, 2)), tf.ones((1, 2, 2), tf.bool))
    assert {node.attr["T"].type for node in nodes if node.op == "ArgMax"} == {
        tf.float32.as_datatype_enum
    }
