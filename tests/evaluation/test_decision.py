import numpy as np
import pytest
from numpy.testing import assert_allclose

from pwim_keras.data.pairs import Pairs
from pwim_keras.data.task import Task
from pwim_keras.evaluation.baselines import LexicalBaseline, constant_predictions
from pwim_keras.evaluation.decision import (
    Decision,
    abstaining_threshold,
    choose_threshold,
    fit_decision,
)
from pwim_keras.evaluation.metrics import measure
from pwim_keras.evaluation.regression import fit_regression

LABELS = np.array([1, 1, 0, 1, 1, 0, 0, 0.0])
SCORES = np.array([0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2], np.float32)


def labelled(labels):
    return Pairs([""] * len(labels), [""] * len(labels), np.asarray(labels, float))


def test_calibration_recovers_the_true_probabilities():
    random = np.random.default_rng(0)
    odds = random.normal(size=20_000) * 2
    truth = 1 / (1 + np.exp(-odds))
    logits = np.stack([np.zeros_like(odds), 3 * odds + 4], axis=1)
    decision = fit_decision(labelled(random.random(len(odds)) < truth), logits)
    assert_allclose(decision.apply(Task(), logits).score, truth, atol=0.02)


def test_a_small_separable_dev_set_does_not_give_certainty():
    logits = np.array([[0, -1.0], [0, 1.0]])
    predictions = fit_decision(labelled([0, 1]), logits).apply(Task(), logits)
    assert 0.05 < predictions.score[0] < predictions.score[1] < 0.95
    assert predictions.label.tolist() == [0, 1]


@pytest.mark.parametrize(("precision", "threshold"), [(None, 0.45), (0.9, 0.75), (0.5, 0.45)])
def test_threshold_is_for_the_best_f1_or_the_most_recall_at_a_precision(precision, threshold):
    assert choose_threshold(LABELS, SCORES, precision) == pytest.approx(threshold)


def test_an_unreachable_precision_gets_the_closest():
    assert choose_threshold(LABELS[2:], SCORES[2:], 0.99) == pytest.approx(0.45)


def test_a_similarity_comes_back_on_the_users_scale():
    task, labels = Task("similarity", low=0, high=100), np.array([0, 12.3, 50, 100])
    logits = np.log(task.targets(labels) + 1e-12)
    predictions = Decision(1, np.zeros(5)).apply(task, logits)
    assert_allclose(predictions.score, labels, atol=1e-3)
    assert predictions.label.tolist() == [0, 12, 50, 100]


def test_regression_never_predicts_a_class_that_it_has_not_seen():
    features = np.array([[0.0], [1.0]] * 20)
    kernel, bias = fit_regression(features, np.eye(3)[[0, 2] * 20])
    assert (features @ kernel + bias).argmax(axis=1).tolist() == [0, 2] * 20


def test_baselines_on_pairs_that_overlap_decides():
    texts = [f"{'ab' * (k % 5 + 1)} item{k} of {k * 7}" for k in range(40)]
    others = [text if k % 4 == 0 else "something else entirely" for k, text in enumerate(texts)]
    pairs = Pairs(texts, others, (np.arange(40) % 4 == 0) * 1.0)
    assert measure(pairs, LexicalBaseline([(pairs, pairs)]).predict(pairs, pairs))["f1"] == 1
    assert measure(pairs, constant_predictions(pairs, pairs))["f1"] == pytest.approx(0.4)


def test_trees_are_the_baseline_where_no_line_divides_the_pairs():
    shared = np.arange(900) % 9
    others = [" ".join([*"abcdefgh"[:count], *"stuvwxyz"[count:]]) for count in shared]
    pairs = Pairs(["a b c d e f g h"] * 900, others, shared % 2 * 1.0)
    baseline = LexicalBaseline([(pairs, pairs)])
    assert (baseline.kind, measure(pairs, baseline.on_dev)["f1"]) == ("trees", 1)


def test_abstaining_costs_the_right_answers_of_three_queries_in_a_hundred():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(200), 5)
    labels, scores = random.random(1000) < 0.6, random.random(1000)
    dev = Pairs([""] * 1000, [""] * 1000, labels.astype(float), groups=list(map(str, groups)))
    best = scores.reshape(200, 5).argmax(axis=1) + 5 * np.arange(200)
    assert sum(labels[best] & (scores[best] < abstaining_threshold(dev, scores, 0.03))) == 6
