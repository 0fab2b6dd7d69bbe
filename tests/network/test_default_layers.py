"""The default model's own layers and its contrastive loss, each beside a slow version."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_softmax, softmax

from pwim_keras.data.task import Task
from pwim_keras.fields.judge import FieldJudge
from pwim_keras.fields.spelling_vector import SpellingVector
from pwim_keras.network.layers.agreement import Agreement
from pwim_keras.network.layers.category_profile import CategoryProfile
from pwim_keras.network.layers.centre import Centre
from pwim_keras.network.layers.copy_ceiling import CopyCeiling
from pwim_keras.network.layers.distinct_words import DistinctWords
from pwim_keras.network.layers.soft_alignment import SoftAlignment
from pwim_keras.network.layers.with_language_model import WithLanguageModel
from pwim_keras.network.layers.word_verdicts import WordVerdicts
from pwim_keras.network.losses import contrast, matched

LENGTHS = [(3, 4), (1, 2)]  # padded to 3 and 4
REAL = [np.arange(width) < np.array(own)[:, None] for width, own in ((3, [3, 1]), (4, [4, 2]))]


def directions(random, *shape):
    vectors = random.normal(size=shape).astype("f4")
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@pytest.mark.parametrize("seed", range(3))
def test_soft_alignment(seed):
    random = np.random.default_rng(seed)
    a, b = ([directions(random, 2, width, 5) for _ in range(2)] for width in (3, 4))
    cells = REAL[0][:, :, None] & REAL[1][:, None]
    spelling = random.random((2, 3, 4), "f4") * cells
    found = SoftAlignment()(a, b, spelling, REAL)
    assert (np.transpose(found["grids"], (0, 2, 3, 1))[~cells] == -1).all()
    for row, (m, n) in enumerate(LENGTHS):
        cosines = np.stack([x[row, :m] @ y[row, :n].T for x, y in zip(a, b, strict=True)], -1)
        mean = (cosines.sum(axis=-1) + spelling[row, :m, :n]) / 3
        focus = np.exp(12 * (2 * mean - mean.max(axis=1, keepdims=True) - mean.max(axis=0)))
        assert_allclose(found["similarity"][row, :m, :n], mean, 0, 1e-5)
        both = np.dstack([cosines, focus])
        assert_allclose(found["best"][row, :m], both.max(axis=1), 0, 1e-4)
        assert_allclose(found["best"][row, 3 : 3 + n], both.max(axis=0), 0, 1e-4)


def test_word_verdicts():
    random, layer = np.random.default_rng(0), WordVerdicts(4, idf=2)
    best = random.random((2, 7, 3), "f4")
    evidence, vectors = ([random.random((2, n, size), "f4") for n in (3, 4)] for size in (5, 6))
    weights = [(real / real.sum(axis=1, keepdims=True)).astype("f4") for real in REAL]
    found = layer(best, evidence, vectors, weights)
    kernel, bias, word_kernel = layer.get_weights()
    for row, lengths in enumerate(LENGTHS):
        verdicts, covered = [], []
        for side, length in enumerate(lengths):
            own, near = evidence[side][row, :length], best[row, 3 * side :][:length]
            hidden = (np.c_[2 * own - 0.5, near] @ kernel + bias).clip(0) / 2
            gate = (1 - own[:, :1]) * (1 - 1.5 * own[:, 2:3]).clip(0)
            unmatched = gate * (vectors[side][row, :length] @ word_kernel).clip(0)
            verdicts += [*hidden.max(axis=0), *unmatched.max(axis=0), *hidden.mean(axis=0)]
            covered += [*near[:, :2].mean(axis=0) - 0.6]
        assert_allclose(found["verdicts"][row], verdicts, 0, 1e-5)
        assert_allclose(found["covered"][row], covered, 0, 1e-5)


def test_no_logits_pass_those_of_a_copy():
    logits = np.array([[0, 2], [-900, 900], [5, -5]], "f4")
    found = CopyCeiling()(logits, np.array([[0], [0], [1]], "f4"))
    assert_allclose(found, [8 * np.tanh([-1 / 8, 1 / 8]), [-8, 8], [-8, 8]], 0, 1e-5)


def test_contrast_leaves_out_texts_that_are_known_to_match():
    gists, is_match = directions(np.random.default_rng(0), 4, 2, 5), np.array([1, 1, 0.5, 0], "f4")
    kin, expected = np.array([[0, 0], [0, 0], [1, 1], [2, 3]]), []
    for row in range(4):
        loss = 0
        for own, other in ((0, 1), (1, 0)):
            rivals = [at for at in range(4) if at != row and kin[at, other] != kin[row, own]]
            loss -= log_softmax(10 * gists[[row, *rivals], other] @ gists[row, own])[0]
        expected.append(is_match[row] * loss)
    assert_allclose(contrast(is_match, gists, kin), expected, 0, 1e-4)


def test_agreement_adds_to_yes_alone_and_not_in_training():
    a, b = directions(np.random.default_rng(0), 2, 3, 4) ** 2
    logits = np.ones((3, 2), "f4")
    assert_allclose(Agreement()(logits, a, b, training=True), logits)
    expected = [[1, 1 + 2 * np.log(x @ y + 1e-3)] for x, y in zip(a, b, strict=True)]
    assert_allclose(Agreement()(logits, a, b), expected, 0, 1e-5)


def test_category_profile():
    random, layer = np.random.default_rng(0), CategoryProfile(6, 3)
    terms, words = np.array([[[1, 2], [2, 0]], [[5, 0], [0, 0]]]), random.random((2, 2, 4), "f4")
    layer(terms, words)
    idf, kernel, bias, of_meaning = (random.random(each.shape, "f4") for each in layer.weights)
    idf[0] = 0
    layer.set_weights([idf, kernel, bias, of_meaning])
    for found, own, vectors in zip(layer(terms, words), ([1, 2, 2], [5]), words, strict=True):
        meaning = 2 * vectors.sum(axis=0) / np.linalg.norm(vectors.sum(axis=0))
        margins = idf[own] @ kernel[own] / np.linalg.norm(idf[own]) + meaning @ of_meaning + bias
        shares = softmax(5 * margins)
        assert_allclose(found, shares / np.linalg.norm(shares), 0, 1e-4)


def test_centre_takes_its_mean_away():
    layer, features = Centre(), np.array([[1, 2], [3, 5]], "f4")
    layer.build(features.shape)
    layer.set_weights([np.array([2, 2], "f4")])
    assert_allclose(layer(features), [[-1, 0], [1, 3]])


def test_distinct_words_has_a_row_for_each_and_gives_every_token_back():
    tokens = [np.array([[4, 2, 0], [2, 2, 4]], "i4"), np.array([[7], [4]], "i4")]
    table, rows = DistinctWords()(tokens, {"tenfold": [10 * side for side in tokens]})
    assert sorted(np.array(table["tenfold"])) == [0, 20, 40, 70]
    for side, own in zip(tokens, rows, strict=True):
        assert (np.array(table["tenfold"])[np.array(own)] == 10 * side).all()


def test_field_judge():
    random, layer = np.random.default_rng(0), FieldJudge(8)
    cells, pair, pairs = random.normal(size=(4, 5)), np.array([0, 2, 0, 0]), random.random((3, 2))
    found, weights = layer(cells, pair, pairs), layer.get_weights()

    def dense(x, at):
        return x @ weights[2 * at] + weights[2 * at + 1]

    for row in range(3):
        own = dense(dense(cells[pair == row], 0).clip(0), 1).clip(0)
        pooled = np.r_[own.sum(axis=0), own.max(axis=0, initial=0), pairs[row]]
        assert_allclose(
            found[row], dense(dense(dense(pooled, 2).clip(0), 3).clip(0), 4)[0], 0, 1e-5
        )


def test_a_spelling_vector_is_the_direction_of_the_marked_words_projection():
    layer, codes = SpellingVector(128, 6), np.array([[97, 110, 0], [98, 0, 0]])
    found, (kernel, bias) = layer(codes), layer.projection.get_weights()
    for row, word in enumerate(([1, 97, 110], [1, 98])):
        vector = np.array(layer.cnn(np.array([word])))[0] @ kernel + bias
        assert_allclose(found[row], vector / np.linalg.norm(vector), 0, 1e-5)


def test_the_language_models_mean_loss_is_added_to_a_model_that_holds_it():
    layer, logits = WithLanguageModel(0.5), np.ones((1, 2), "f4")
    assert_allclose(layer(logits, np.array([3, 5], "f4"), np.array(2, "f4")), logits)
    assert_allclose(layer.losses, [2])


@pytest.mark.parametrize(
    ("task", "labels", "expected"),
    [
        (Task(), [0, 1, 0.3], [0, 1, 0.3]),
        (Task("similarity", low=1, high=5), [1, 3, 4.2, 5], [0, 0, 0.6, 1]),
        (Task("classes", ("a", "b")), [0, 1], [0, 0]),
    ],
)
def test_how_far_a_pair_is_a_match(task, labels, expected):
    assert_allclose(matched(task.targets(np.array(labels)), task), expected, 0, 1e-6)
