"""Each layer on a padded batch against the slow version on each item alone."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal

from pwim_keras import layers
from pwim_keras.layers import fast
from pwim_keras.layers.fast import softmax
from pwim_keras.legacy.first_layers import (
    TYPICAL,
    Coverage,
    LexicalMatch,
    SoftCoverage,
    UnmatchedWords,
)
from pwim_keras.network.layers.common_words import CommonWords
from pwim_keras.network.layers.soft_cube import SoftCube
from pwim_keras.network.layers.word_disguise import WordDisguise
from tests.layers import slow

M, N = np.array([5, 1, 3, 7]), np.array([2, 6, 3, 5])
REAL_A, REAL_B = np.arange(7) < M[:, None], np.arange(6) < N[:, None]
REAL = REAL_A[:, :, None] & REAL_B[:, None, :]


@pytest.fixture(autouse=True, params=["fast", "keras.ops"])
def _either_path(request, monkeypatch):
    monkeypatch.setattr(fast, "available", lambda: request.param == "fast")


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def randomised(layer, *inputs):
    """Random weights throughout, so that a zero bias cannot hide a mistake."""
    layer(*inputs)
    layer.set_weights([noise(*w.shape, seed=k) / 2 for k, w in enumerate(layer.get_weights())])
    return layer(*inputs)


def test_bilstm_follows_the_equations_and_is_zero_on_padding():
    layer, x = layers.BiLSTM(3), noise(4, 7, 5)
    states = randomised(layer, x, REAL_A).numpy()
    for row, m in enumerate(M):
        expected = np.hstack(slow.bilstm(x[row, :m], layer.get_weights()))
        assert_allclose(states[row, :m], expected, atol=1e-5)
    assert not states[~REAL_A].any()


def test_bilstm_takes_the_weights_of_keras_and_agrees_with_it():
    x, real = noise(2, 4, 5), np.ones((2, 4), bool)
    stock = keras.layers.Bidirectional(keras.layers.LSTM(3, return_sequences=True))
    expected, layer = stock(x), layers.BiLSTM(3)
    layer(x, real)
    layer.set_weights(stock.get_weights())
    assert_allclose(layer(x, real), expected, atol=1e-5)


@pytest.mark.filterwarnings("ignore:Layer .* mask")
def test_bilstm_has_the_gradient_of_keras_in_training():
    x, weight = tf.constant(noise(2, 4, 5)), noise(2, 4, 6, seed=1)
    stock, layer = (
        keras.layers.Bidirectional(keras.layers.LSTM(3, return_sequences=True)),
        layers.BiLSTM(3),
    )
    real = np.arange(4) < np.array([[4], [2]])
    stock(x), layer(x, real)
    layer.set_weights(stock.get_weights())
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        expected = stock(x, mask=tf.constant(real)) * weight
        found = layer(x, real, training=True) * weight
    slopes = tape.gradient(found, [x, *layer.weights]), tape.gradient(expected, [x, *stock.weights])
    for own, theirs in zip(*slopes, strict=True):
        assert_allclose(own, theirs, atol=1e-5)


def test_char_cnn_follows_the_equations():
    ids = np.random.default_rng(0).integers(1, 9, (4, 7)) * REAL_A
    layer = layers.CharCNN(known=9, char_dim=3, filters=[2, 0, 4])
    vectors = randomised(layer, ids)
    for row, m in enumerate(M):
        embedded = np.vstack([layer.embedding.embeddings.numpy()[ids[row, :m]], np.zeros((2, 3))])
        maps = []
        for width, (kernel, bias) in zip(
            (1, 3), (c.get_weights() for c in layer.convolutions), strict=True
        ):
            windows = [embedded[t : t + width].ravel() for t in range(m)]
            maps.append(np.tanh(windows @ kernel + bias).max(axis=0))
        x = np.concatenate(maps)
        kernel, bias, gate_kernel, gate_bias = layer.highway.get_weights()
        gate = slow.sigmoid(x @ gate_kernel + gate_bias)
        expected = gate * np.maximum(x @ kernel + bias, 0) + (1 - gate) * x
        assert_allclose(vectors[row], expected, atol=1e-5)


def test_untrained_char_cnn_gives_unrelated_words_unrelated_vectors():
    keras.utils.set_random_seed(0)
    ids = np.random.default_rng(0).integers(1, 30, (50, 7))
    vectors = tf.math.l2_normalize(layers.CharCNN(30, 16, [0, 32, 32])(ids), axis=1).numpy()
    assert (vectors @ vectors.T).mean() < 0.5


def test_c2w_follows_the_equations():
    ids = np.random.default_rng(0).integers(1, 9, (4, 7)) * REAL_A
    layer = layers.C2W(known=9, char_dim=3, units=4, word_dim=5)
    vectors = randomised(layer, ids)
    kernel, bias = layer.combine.get_weights()
    for row, m in enumerate(M):
        embedded = layer.embedding.embeddings.numpy()[ids[row, :m]]
        forward, backward = slow.bilstm(embedded, layer.bilstm.get_weights())
        expected = forward[-1] @ kernel[:4] + backward[0] @ kernel[4:] + bias
        assert_allclose(vectors[row], expected, atol=1e-5)


def test_open_embedding_tells_unseen_ids_apart_and_trains_only_known_rows():
    layer = layers.OpenEmbedding(known=5, width=8, fixed=2)
    vectors = layer(np.arange(20_000)).numpy()
    assert len(np.unique(vectors, axis=0)) == 20_000
    assert_array_equal(vectors[:5], layer.embeddings)
    assert_array_equal(vectors[5:7], layer.fixed_embeddings)
    assert [weight.name for weight in layer.trainable_weights] == ["embeddings"]


@pytest.mark.parametrize("scale", [False, True])
def test_cube_follows_the_equations_and_is_zero_on_padding(scale):
    a, b = noise(4, 7, 8), noise(4, 6, 8, seed=1)
    b[:, 0] = a[:, 0]  # a distance of exactly zero
    cube = layers.PairwiseInteraction(scale)(a, b, REAL_A, REAL_B).numpy()
    roots = np.sqrt([1, 4, 4, 1, 4, 4, 1, 8, 8, 1, 4, 4, 1]) if scale else 1
    for row, (m, n) in enumerate(zip(M, N, strict=True)):
        assert_allclose(cube[row, :m, :n], slow.cube(a[row, :m], b[row, :n]) / roots, atol=5e-6)
    assert not cube[~REAL].any()


def test_cosines_are_rounded_once_so_that_focus_sees_the_same_on_any_processor():
    a, b = noise(4, 7, 8), noise(4, 6, 8, seed=1)
    cube = layers.PairwiseInteraction()(a, b, REAL_A, REAL_B).numpy()
    for row, (m, n) in enumerate(zip(M, N, strict=True)):
        exact = slow.cube(a[row, :m].astype(float), b[row, :n].astype(float))
        assert_array_equal(cube[row, :m, :n, 0:12:3], exact[..., 0:12:3].astype(np.float32))


def test_cube_has_finite_gradients_for_equal_words_and_zero_states():
    a = tf.constant(noise(4, 7, 8) * REAL_A[..., None])
    with tf.GradientTape() as tape:
        tape.watch(a)
        cube = layers.PairwiseInteraction()(a, a, tf.constant(REAL_A), tf.constant(REAL_A))
    assert np.isfinite(tape.gradient(cube, a)).all()


@pytest.mark.parametrize("levels", [1, 2, 4, 4096])
def test_focus_is_the_greedy_choice_with_ties_in_reading_order(levels):
    for seed in range(10):
        cube = np.random.default_rng(seed).integers(levels, size=(4, 7, 6, 13)) / 4096 - 0.5
        cube[..., 12] = 1
        cube = (cube * REAL[..., None]).astype(np.float32)
        focused, aligned = (part.numpy() for part in layers.SimilarityFocus()(cube))
        for row, (m, n) in enumerate(zip(M, N, strict=True)):
            expected, taken = slow.focus(cube[row, :m, :n])
            assert_array_equal(aligned[row, :m, :n], taken)
            assert_allclose(focused[row, :m, :n], expected, atol=1e-6)
        assert not aligned[~REAL].any()
        swapped = layers.SimilarityFocus()(cube.transpose(0, 2, 1, 3))[1].numpy()
        assert_array_equal(swapped.transpose(0, 2, 1), aligned)


def test_focus_passes_gradient_through_its_weights_and_not_its_choice():
    cube = tf.constant(np.abs(noise(1, 3, 3, 13)))
    with tf.GradientTape() as tape:
        tape.watch(cube)
        focused, aligned = layers.SimilarityFocus()(cube)
    assert_allclose(tape.gradient(focused, cube)[..., 9], np.where(aligned, 1, 0.1))


@pytest.mark.parametrize("filters", [(), (4, 3, 5)])
def test_conv_net_follows_the_equations_whatever_the_padding(filters):
    cube = (noise(4, 7, 6, 2) - 1) * REAL[..., None]
    layer = layers.ConvNet(filters, mean_pool=True)
    pooled, weights = randomised(layer, cube, REAL_A, REAL_B), layer.get_weights()
    for row, (m, n) in enumerate(zip(M, N, strict=True)):
        maps = cube[row, :m, :n]
        for kernel, bias in zip(weights[::2], weights[1::2], strict=True):
            maps = slow.conv_block(maps, kernel, bias)
        expected = np.concatenate([maps.max(axis=(0, 1)), maps.mean(axis=(0, 1))])
        assert_allclose(pooled[row], expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("symmetric", [True, False])
def test_conv_net_ignores_a_swap_only_if_symmetric(symmetric):
    cube = noise(4, 7, 6, 5) * REAL[..., None]
    swapped = cube.transpose(0, 2, 1, 3)[..., [0, 3, 4, 1, 2]]
    layer = layers.ConvNet((4, 6), mean_pool=True, symmetric=symmetric, sided=2)
    pooled = randomised(layer, cube, REAL_A, REAL_B)
    assert np.allclose(layer(swapped, REAL_B, REAL_A), pooled, atol=1e-4) == symmetric


def test_language_model_loss_follows_the_equations(monkeypatch):
    monkeypatch.setattr(softmax, "_LOGITS_AT_ONCE", 30)  # several chunks
    x, ids = noise(4, 7, 5), np.random.default_rng(0).integers(1, 9, (4, 7))
    layer = layers.LanguageModelLoss(words=4, units=3, dim=2)
    losses, expected = randomised(layer, x, ids, REAL_A), np.zeros(2)
    for row, m in enumerate(M):
        classes = [0, *np.minimum(ids[row, :m], 5), 0]
        states = slow.bilstm(x[row, :m], layer.bilstm.get_weights())
        for side, offset in enumerate((2, 0)):
            projection, kernel, bias = (weight.numpy() for weight in layer.heads[side])
            for t in range(m):
                logits = np.tanh(states[side][t] @ projection) @ kernel + bias
                expected[side] += slow.cross_entropy(logits, classes[t + offset])
    assert_allclose(losses, expected, rtol=1e-5)


def test_chunked_softmax_has_the_gradient_of_the_plain_one(monkeypatch):
    monkeypatch.setattr(softmax, "_LOGITS_AT_ONCE", 30)
    inputs = [tf.constant(noise(*shape)) for shape in ((11, 3), (3, 7), (7,))]
    targets = tf.range(11) % 7
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(inputs)
        chunked = 3 * softmax._summed_cross_entropy(*inputs, targets)
        logits = inputs[0] @ inputs[1] + inputs[2]
        plain = 3 * tf.nn.sparse_softmax_cross_entropy_with_logits(targets, logits)
    for ours, theirs in zip(
        tape.gradient(chunked, inputs), tape.gradient(plain, inputs), strict=True
    ):
        assert_allclose(ours, theirs, atol=1e-5)


def test_coverage_of_a_pair_worked_by_hand():
    a, b = np.array([[1, 2, 3, 4, 0]]), np.array([[2, 3, 1]])
    spelling = np.eye(5, dtype=np.float32)
    idf_and_digit = np.array([[9, 9], [0.5, 0], [0.25, 0], [0.25, 0], [1, 1]], np.float32)
    matches = LexicalMatch()(a, b, spelling[a], spelling[b])
    of_a, of_b = (
        Coverage()(matches, idf_and_digit[a], idf_and_digit[b], a > 0, b > 0).numpy().reshape(2, -1)
    )
    assert_allclose(of_a[:7], [3 / 4, 1 / 3, 0, 0, 3 / 4, 1 / 2, 1 / 2])
    assert_allclose(np.expm1(2 * of_a[7:]), [4, 1, 1, 0, 1, 2], atol=1e-5)
    assert_allclose(of_b[:7], [1, 1 / 2, 0, 0, 1, 1, 1])


def test_soft_coverage_is_the_weighted_mean_of_each_words_best_match():
    cosines = np.tanh(noise(4, 7, 6, 2))
    traits_a, traits_b = np.abs(noise(4, 7, 3)), np.abs(noise(4, 6, 3, seed=1))
    means = SoftCoverage()(cosines, traits_a, traits_b, REAL_A, REAL_B) + TYPICAL
    for row, (m, n) in enumerate(zip(M, N, strict=True)):
        grid, expected = cosines[row, :m, :n], []
        for best, traits in ((grid.max(1), traits_a[row, :m]), (grid.max(0), traits_b[row, :n])):
            expected += [np.average(best, 0, (traits[:, 0] + 0.1) * np.exp(2 * traits[:, -1]))]
        assert_allclose(means[row], np.concatenate(expected), atol=1e-5)


def test_only_common_words_get_a_row_of_the_table():
    layer = CommonWords(words=2, width=3)
    vectors = randomised(layer, np.array([2, 3, 2**21])).numpy()
    assert_allclose(vectors, [5 * layer.get_weights()[0][2], [0] * 3, [0] * 3], atol=1e-6)


def test_a_disguise_goes_by_idf_and_only_in_training():
    keras.utils.set_random_seed(0)
    vectors, idf, layer = noise(3000, 4), np.repeat([0, 0.5, 1], 1000), WordDisguise(0.4)
    inputs = vectors, idf.astype(np.float32), np.arange(3000)
    assert_array_equal(layer(*inputs), vectors)
    changed = (layer(*inputs, training=True).numpy() != vectors).all(axis=1)
    assert_allclose(changed.reshape(3, -1).mean(axis=1), [0, 0.2, 0.4], atol=0.04)


def test_unmatched_words_sees_only_common_words_that_the_other_sentence_lacks():
    a, b = np.array([[1, 2, 3, 4, 0]]), np.array([[3, 1]])
    spelling, vectors = np.eye(5, dtype=np.float32), noise(5, 5)
    matches, layer = LexicalMatch()(a, b, spelling[a], spelling[b]), UnmatchedWords(6)
    facts = np.array([[0, 0], [0, 0], [0.2, 0], [0, 0], [0.9, 0]], np.float32)
    features = randomised(layer, matches, vectors[a], vectors[b], facts[a], facts[b], a > 0, b > 0)[
        0
    ]
    kernel, bias = layer.get_weights()
    assert_allclose(
        features, [*0.7 * np.maximum(vectors[2] @ kernel + bias, 0), *[0] * 6], atol=1e-6
    )


def test_the_soft_cube_cell_by_cell():
    grids, matches = noise(1, 3, 3, 2), noise(1, 3, 2, 1)
    evidence, real = [noise(1, 3, 2), noise(1, 2, 2)], [np.array([[1, 1, 0]]), np.ones((1, 2))]
    cube = np.array(SoftCube(idf=1)(grids, matches, evidence, [side > 0 for side in real]))[0]
    for i, j in np.ndindex(2, 2):
        *cosines, focus = grids[0, :, i, j]
        weighted = [cosine * max(focus, 0.1) for cosine in cosines]
        rest = [matches[0, i, j, 0], focus, 1, evidence[0][0, i, 1], evidence[1][0, j, 1]]
        assert_allclose(cube[i, j], weighted + rest, atol=1e-6)
    assert not np.delete(cube[2], 2, axis=-1).any()
