"""What anyone who puts a public layer into their own model relies on."""

import doctest
import sys

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

from pwim_keras import layers

_random = np.random.default_rng(0)
IDS = np.array([[3, 1, 40, 0], [2, 0, 0, 0]], np.int32)
STATES = _random.normal(size=(2, 4, 6)).astype(np.float32)
CUBE = np.abs(_random.normal(size=(2, 4, 4, 13))).astype(np.float32)
CASES = {
    "BiLSTM": ({"units": 3}, [STATES, IDS > 0]),
    "C2W": ({"known": 5, "char_dim": 3, "units": 2, "word_dim": 4}, [IDS]),
    "CharCNN": ({"known": 5, "char_dim": 3, "filters": [2, 3]}, [IDS]),
    "ConvNet": ({"filters": [2], "symmetric": True, "sided": 1}, [CUBE, IDS > 0, IDS > 0]),
    "Highway": ({}, [STATES]),
    "LanguageModelLoss": ({"words": 4, "units": 2, "dim": 2}, [STATES, IDS, IDS > 0]),
    "OpenEmbedding": ({"known": 5, "width": 3, "fixed": 1}, [IDS]),
    "PairwiseInteraction": ({"scale": True}, [STATES, STATES[::-1], IDS > 0, IDS > 0]),
    "SimilarityFocus": ({}, [CUBE]),
}


@pytest.mark.parametrize("name", layers.__all__)
def test_layer_works_in_a_functional_model_that_is_saved_and_trained(name, tmp_path):
    arguments, arrays = CASES[name]
    layer = getattr(layers, name)(**arguments)
    assert type(layer).from_config(layer.get_config()).get_config() == layer.get_config()

    inputs = [keras.Input(array.shape[1:], dtype=array.dtype.name) for array in arrays]
    output = keras.tree.flatten(layer(*inputs))[0]
    eager = keras.tree.flatten(layer(*arrays))[0]
    assert tuple(output.shape[1:]) == tuple(eager.shape[1:])
    keras.Model(inputs, output).save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert_allclose(loaded(arrays), eager, atol=1e-6)

    if loaded.trainable_weights:
        before = [weight.numpy() for weight in loaded.trainable_weights]
        loaded.compile("sgd", "mse")
        loaded.train_on_batch(arrays, eager + 1)
        for old, weight in zip(before, loaded.trainable_weights, strict=True):
            assert np.isfinite(weight).all()
            assert not np.array_equal(old, weight), weight.path


@pytest.mark.parametrize("name", layers.__all__)
def test_docstring_example_is_true(name):
    result = doctest.testmod(sys.modules[getattr(layers, name).__module__], extraglobs={"np": np})
    assert result.attempted
    assert not result.failed


@pytest.mark.parametrize(
    "name", ["BiLSTM", "C2W", "CharCNN", "ConvNet", "PairwiseInteraction", "SimilarityFocus"]
)
def test_a_shape_error_says_what_arrived(name):
    arguments, arrays = CASES[name]
    with pytest.raises(ValueError, match=r"Received: \(1, 2, 4"):
        getattr(layers, name)(**arguments)(arrays[0][None], *arrays[1:])
