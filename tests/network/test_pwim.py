import itertools

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from pwim_keras import Config
from pwim_keras.config import preset_names
from pwim_keras.data.task import Task
from pwim_keras.network import paper
from pwim_keras.network.gradients import lm_gradient_ratio
from pwim_keras.network.graph import NetworkGraph
from pwim_keras.network.losses import LOSSES, cross_entropy, hinge, smoothed
from pwim_keras.network.model import PWIM
from pwim_keras.network.text.counting import build_vocabulary, count_texts
from pwim_keras.network.text.preprocessor import Preprocessor
from pwim_keras.network.training.optimizers import build_optimizer
from pwim_keras.network.weights import get_arrays, set_arrays
from tests.tiny import TEST, TINY, with_random_weights

A, B = ["a cat sat", "a dog ran", "", "a cat"], ["the cat sat", "it is raining", "a", "no"]
TARGETS = np.eye(2, dtype=np.float32)[[1, 0, 0, 0]]


def vocabulary_for(config):
    return build_vocabulary(count_texts(A + B, config), config)


def inputs_for(model, preprocessor, a, b):
    inputs = preprocessor(tf.constant(a), tf.constant(b))
    return {name: inputs[name] for name in model.input}


# Of the paper's presets, those that differ in more than a number.
PRESETS = [name for name in preset_names() if "bigram" not in name and "trigram" not in name]


@pytest.mark.slow
@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_learns_and_its_weights_give_a_fresh_model_the_same_logits(name):
    keras.utils.set_random_seed(0)
    config = Config.load(name)
    vocabulary = vocabulary_for(config)
    whole = PWIM(config, vocabulary, Task())
    model, preprocessor = whole.graph, whole.preprocessor
    inputs = inputs_for(model, preprocessor, A, B)
    with tf.GradientTape() as tape:
        outputs = model(inputs)
        loss = tf.reduce_mean(LOSSES[config.loss](TARGETS, outputs["logits"]))
    assert ("lm_loss" in outputs) == (config.lm_weight > 0)
    for weight, slope in zip(
        model.trainable_weights, tape.gradient(loss, model.trainable_weights), strict=True
    ):
        assert (slope is None) == weight.path.startswith("language_model"), weight.path
        if slope is not None:
            weight.assign_sub(1e-5 * tf.sign(tf.convert_to_tensor(slope)))
    logits = model(inputs)["logits"]
    assert tf.reduce_mean(LOSSES[config.loss](TARGETS, logits)) < loss

    assert len(get_arrays(whole)) == len(model.weights)  # no two share a name
    fresh = PWIM(config, vocabulary, Task())
    set_arrays(fresh, get_arrays(whole))
    assert_allclose(fresh(inputs), tf.nn.softmax(logits), rtol=1e-6)


def test_paper_presets_have_the_papers_sizes():
    def size(name):
        config = Config.load(name)
        model = PWIM(config, vocabulary_for(config), Task())
        return sum(np.prod(weight.shape) for weight in model.trainable_weights)

    maps = [13, 128, 164, 192, 192, 128]
    conv_net = sum((9 * a + 1) * b for a, b in itertools.pairwise(maps)) + 129 * 128 + 129 * 2
    core = size("paper-word-random-fixed")
    assert core == 2 * 4 * 250 * (200 + 250 + 1) + conv_net
    # The table's rows, in millions: 2.2 for that core, 2.6 with C2W and 6.5 with the CNN.
    assert (size("paper-c2w-unigram") - core) / 1e6 == pytest.approx(2.6 - 2.2, abs=0.1)
    assert (size("paper-cnn-unigram") - core) / 1e6 == pytest.approx(6.5 - 2.2, abs=0.1)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"first_default": True},
        {"encoder": "c2w", "ordered": True, "members": 2},
        {"encoder": "word", "lexical": False},
    ],
)
def test_the_chunked_scorer_equals_the_training_model_on_each_pair_alone(settings):
    config = TINY.replace(**settings)
    scorer = NetworkGraph(with_random_weights(PWIM(config, vocabulary_for(config), Task())))
    a = ["", "ha " * 24, "same words", *TEST.text_a * 3]
    b = ["", "ha " * 17, "same words", *TEST.text_b, *TEST.text_a[::-1], *TEST.text_b[::-1]]
    logits = scorer.score_pairs(tf.constant(a), tf.constant(b))["logits"].numpy()
    model = scorer.model.graph
    for row in (0, 1, 2, 3, 90, 182):
        alone = model(inputs_for(model, scorer.preprocessor, [a[row]], [b[row]]))["logits"]
        assert_allclose(logits[row], alone[0], atol=1e-5)
    swapped = scorer.score_pairs(tf.constant(b), tf.constant(a))["logits"]
    assert np.allclose(swapped, logits, atol=1e-5) == (not config.ordered)


def test_losses_worked_by_hand():
    logits = tf.constant([[0.5, 0.0, -2.0], [0.0, 0.0, 0.0]])
    targets = tf.constant([[1.0, 0, 0], [0, 0, 0]])
    assert_allclose(hinge(targets, logits), [0.5 / 3, 0], rtol=1e-6)
    expected = np.log(np.exp([0.5, 0, -2]).sum()) - 0.5
    assert_allclose(cross_entropy(targets, logits), [expected, 0], rtol=1e-6)


@pytest.mark.parametrize("name", ["default", "paper-c2w-unigram", "paper-c2w-trigram"])
def test_words_start_far_enough_apart_to_learn_from(name):
    config = Config.load(name)
    vocabulary = build_vocabulary(count_texts(TEST.text_a, config), config)
    described = Preprocessor(config, vocabulary).describe(tf.constant(vocabulary.words))
    cosines = []
    for seed in range(4):  # a single draw of so narrow a layer gives anything from 0.12 to 0.32
        keras.utils.set_random_seed(seed)
        encode = paper.words(config, vocabulary)
        vectors = encode({name: described[name] for name in encode.input})
        directions = tf.math.l2_normalize(vectors, axis=1).numpy()
        cosines.append(np.mean(directions @ directions.T))
        assert np.std(vectors) > 0.3
    assert np.mean(cosines) < 0.3


def test_rmsprop_takes_pytorchs_first_step_however_small_the_gradient():
    weights = keras.Variable(np.zeros(2, np.float32))
    optimizer = build_optimizer(Config.load("paper-cnn-unigram"), 1, [weights])
    optimizer.apply([tf.constant([1.0, 1e-5])], [weights])
    assert_allclose(weights.numpy(), -1e-4 / np.sqrt(1 - 0.99), rtol=1e-3)


def test_smoothing_keeps_a_label_whole():
    assert_allclose(smoothed(tf.constant([[1.0, 0]]), 0.2), [[0.9, 0.1]])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["paper-lm-c2w-unigram", "paper-lm-cnn-unigram"])
def test_the_papers_language_model_still_leads_the_word_encoder_after_some_steps(name):
    model, some = PWIM.for_pairs(TEST, Config.load(name)), TEST.take(range(8))
    inner, inputs = model.graph, next(iter(model.dataset(some)))[0]
    weights, optimizer = (
        model.get_layer("language_model").trainable_weights,
        keras.optimizers.RMSprop(1e-4, 0.99, epsilon=1e-16),
    )
    for _ in range(4):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(inner({name: inputs[name] for name in inner.input})["lm_loss"])
        optimizer.apply(tape.gradient(loss, weights), weights)
    assert lm_gradient_ratio(model, some) > 1
