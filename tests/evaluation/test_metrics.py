import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pwim_keras.data.pairs import Pairs
from pwim_keras.data.task import Task
from pwim_keras.evaluation.metrics import max_f1, measure, pearson
from pwim_keras.evaluation.predictions import Predictions


def figures(task, labels, scores, predicted=None, probabilities=None, groups=None):
    texts, scores = [""] * len(labels), np.array(scores, float)
    predicted = (scores >= 0.5).astype(int) if predicted is None else predicted
    pairs = Pairs(texts, texts, np.array(labels, float), task, groups)
    if probabilities is None:
        probabilities = np.full((len(labels), task.outputs), 1 / task.outputs)
    return measure(pairs, Predictions(scores, predicted, probabilities, None))


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 4)), min_size=1, max_size=20))
def test_max_f1_is_the_best_that_a_real_threshold_reaches(rows):
    labels, scores = np.array(rows, float).T
    each = [2 * labels[scores >= t].sum() / ((scores >= t).sum() + labels.sum()) for t in scores]
    assert max_f1(labels, scores) == pytest.approx(max(each))


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("02_LG", (0.589, 0.601, 0.511)),
        ("03_WTMF", (0.536, 0.587, 0.350)),
        ("04_MultiP", (0.696, 0.711, 0.551)),
    ],
)
def test_published_figures_of_the_pit_baselines(data_dir, output, expected):
    folder = data_dir / "pit-2015/official"
    gold, system = (
        np.array([line.split() for line in path.read_text().splitlines()])
        for path in (folder / "test.label", next(folder.glob(f"*{output}*")))
    )
    clear, scores = gold[:, 0] != "----", system[:, 1].astype(float)
    said_yes = (system[clear, 0] == "true").astype(int)
    found = figures(Task(), gold[clear, 0] == "true", scores[clear], said_yes)
    correlation = pearson(gold[:, 1].astype(float), scores)
    assert (found["f1"], found["max_f1"], correlation) == pytest.approx(expected, abs=5e-4)


def test_ranking_figures_worked_by_hand():
    labels, scores = [0, 1, 1, 1, 0, 0], [0.9, 0.8, 0.7, 0.5, 0.5, 0.1]
    found = figures(Task("ranking"), labels, scores, groups=list("aaabbc"))
    # In b the tie goes against the right answer, and c has none to find.
    assert found["map"] == pytest.approx(((1 / 2 + 2 / 3) / 2 + 1 / 2) / 2)
    assert (found["mrr"], found["groups"]) == (0.5, 2)


def test_class_figures_worked_by_hand():
    task = Task("classes", ("x", "y", "z"))
    found = figures(task, [0, 0, 1, 2], [1] * 4, probabilities=np.eye(3)[[0, 1, 1, 1]])
    assert found["confusion"] == [[1, 1, 0], [0, 1, 0], [0, 1, 0]]
    assert (found["accuracy"], found["macro_f1"]) == pytest.approx((0.5, (2 / 3 + 1 / 2) / 3))


def test_similarity_figures_worked_by_hand():
    found = figures(Task("similarity", low=1, high=5), [1, 2, 3], [1, 2, 5])
    assert (found["spearman"], found["mse"]) == pytest.approx((1, 4 / 3))
    assert found["pearson"] == pytest.approx(4 / np.sqrt(2 * 26 / 3))


def test_undefined_figures_are_zero_and_not_nan():
    assert figures(Task(), [0, 0], [0.1, 0.2])["max_f1"] == 0
    assert figures(Task("similarity"), [0, 1], [0.5, 0.5])["pearson"] == 0
