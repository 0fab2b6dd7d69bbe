"""What anyone who puts a layer into their own model relies on."""

import doctest
import importlib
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


REAL, LOGITS, SHARES = IDS > 0, STATES[:, 0, :2], np.abs(STATES[..., 0])
EXTENSIONS = {
    "agreement.Agreement": ({}, [LOGITS, SHARES, SHARES]),
    "category_profile.CategoryProfile": ({"terms": 41, "categories": 3}, [IDS[..., None], STATES]),
    "centre.Centre": ({}, [STATES]),
    "common_words.CommonWords": ({"words": 3, "width": 2}, [IDS[:, 0]]),
    "copy_ceiling.CopyCeiling": ({}, [LOGITS, np.array([[0], [1]], np.float32)]),
    "distinct_words.DistinctWords": ({}, [[IDS, IDS], {"states": [STATES, STATES]}]),
    "fields.judge.FieldJudge": ({"units": 32}, [SHARES, np.arange(2, dtype=np.int32), LOGITS]),
    "soft_alignment.SoftAlignment": ({}, [[STATES], [STATES / 9], CUBE[..., 0], [REAL, REAL]]),
    "soft_cube.SoftCube": (
        {"idf": 1},
        [np.moveaxis(CUBE[..., :3], 3, 1), CUBE, [STATES, STATES], [REAL, REAL]],
    ),
    "fields.spelling_vector.SpellingVector": ({"characters": 41, "width": 3}, [IDS]),
    "word_disguise.WordDisguise": ({"rate": 0.5}, [LOGITS, LOGITS[:, 0], IDS[:, 0]]),
    "word_verdicts.WordVerdicts": (
        {"units": 8, "idf": 1, "symmetric": True},
        [np.abs(STATES[:, :, :2]).repeat(2, 1), [STATES / 9] * 2, [STATES] * 2, [SHARES] * 2],
    ),
}


def kind_of(name):
    module, _, name = name.rpartition(".")
    module = module if "." in module or not module else f"network.layers.{module}"
    home = importlib.import_module(f"pwim_keras.{module}") if module else layers
    return getattr(home, name)


@pytest.mark.parametrize("name", [*layers.__all__, *EXTENSIONS])
def test_layer_works_in_a_functional_model_that_is_saved_and_trained(name, tmp_path):
    keras.utils.set_random_seed(0)
    (arguments, given), tree = (CASES | EXTENSIONS)[name], keras.tree
    layer, arrays = kind_of(name)(**arguments), tree.flatten(given)
    assert type(layer).from_config(layer.get_config()).get_config() == layer.get_config()

    inputs = [keras.Input(array.shape[1:], dtype=array.dtype.name) for array in arrays]
    outputs, found = (
        tree.flatten(layer(*tree.pack_sequence_as(given, inputs))),
        tree.flatten(layer(*given)),
    )
    assert [tuple(each.shape[1:]) for each in outputs] == [tuple(each.shape[1:]) for each in found]
    output, eager = (each[-1 if "Verdicts" in name else 0] for each in (outputs, found))
    keras.Model(inputs, output).save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert_allclose(loaded(arrays), eager, atol=1e-6)

    if loaded.trainable_weights:
        before = [weight.numpy() for weight in loaded.trainable_weights]
        loaded.compile("sgd", "mse", run_eagerly=True)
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
