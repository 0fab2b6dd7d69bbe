"""The kernels that `benchmarks/paper.py` can train with, against the package's own layers."""

import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

from pwim_keras.config import Config
from pwim_keras.data.given import as_pairs
from pwim_keras.network.model import PWIM
from pwim_keras.network.weights import get_arrays, named_weights
from tests.tiny import TRAIN, largest_difference

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")

# Widths that are not whole vectors, and some that take each of the kernels' tiles.
SMALL = {
    "char_dim": 5,
    "cnn_filters": (7, 0, 20, 9),
    "c2w_units": 19,
    "word_dim": 11,
    "context_units": 35,
    "conv_filters": (64, 41, 20),
    "lm_units": 18,
    "lm_dim": 7,
}
ODD = [("", "a b", 0), ("one", "one", 1), ("so so so so", "so long, and so on", 0)]
PAIRS = as_pairs([*zip(TRAIN.text_a[:9], TRAIN.text_b[:9], [0, 1, 1] * 3, strict=True), *ODD])


@pytest.fixture
def kernels(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return __import__("kernels")


def first_step(preset):
    model = PWIM.for_pairs(PAIRS, Config.load(preset, **SMALL))
    model.compile()
    start, (x, y) = get_arrays(model), next(iter(model.dataset(PAIRS)))
    weights = {name: each for name, each in named_weights(model).items() if each.trainable}
    random = np.random.default_rng(0)
    for name in sorted(weights):  # biases start at zero, which would hide their misuse
        weights[name].assign_add(random.normal(size=weights[name].shape) / 20)
    with tf.GradientTape() as tape:
        # Every third pair has no slope, as if it were past the hinge.
        loss = model.compute_loss(x, y, None, np.arange(len(y)) % 3)
    slopes = tape.gradient(loss, weights)
    return start, float(loss), {name: tf.convert_to_tensor(slopes[name]).numpy() for name in slopes}


@pytest.mark.parametrize("preset", ["paper-lm-c2w-unigram", "paper-cnn-bigram"])
def test_the_first_weights_the_loss_and_every_gradient_are_the_packages(kernels, preset):
    start, loss, slopes = first_step(preset)
    with kernels.in_use():
        own_start, own_loss, own_slopes = first_step(preset)
    assert largest_difference(start, own_start) == 0
    assert own_loss == pytest.approx(loss, rel=1e-5)
    for name, slope in slopes.items():
        assert np.linalg.norm(own_slopes[name] - slope) < 1e-4 * np.linalg.norm(slope), name


def test_rmsprop_takes_the_steps_of_keras(kernels):
    def moved():
        weight = keras.Variable(np.ones((3, 4), "float32"))
        optimizer = keras.optimizers.RMSprop(0.1, rho=0.99, epsilon=1e-16)
        for slope in np.random.default_rng(0).normal(size=(3, 3, 4)).astype("float32"):
            optimizer.apply([tf.constant(slope)], [weight])
        return weight.numpy()

    usual = moved()
    with kernels.in_use():
        np.testing.assert_allclose(moved(), usual, atol=1e-5)


def test_a_model_that_they_do_not_compute_is_refused(kernels):
    with kernels.in_use(), pytest.raises(ValueError, match="rows of the paper's table"):
        PWIM.for_pairs(PAIRS, Config.load("paper-no-convnet"))
