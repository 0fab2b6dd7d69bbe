from collections import Counter

import numpy as np
import pytest

from pwim_keras.config import Config
from pwim_keras.data.examples import Examples
from pwim_keras.evaluation.classifier import tf_idf_categories
from pwim_keras.evaluation.decision import Decision
from pwim_keras.evaluation.metrics import headlines, measure
from pwim_keras.network.supervision.examples import from_examples


def tickets(sizes, seed):
    """Two of a category's own eight words, among six that any category may have."""
    random, texts, categories = np.random.default_rng(seed), [], []
    words = ["".join(each) for each in np.random.default_rng(0).choice([*"abcdefghij"], (99, 6))]
    for number, size in enumerate(sizes):
        for _ in range(size):
            own = random.choice(words[8 * number : 8 * number + 8], 2, replace=False)
            texts.append(" ".join([*own, *random.choice(words[60:], 6)]))
            categories.append(f"kind {number}")
    return Examples(texts, categories)


@pytest.mark.parametrize("sizes", [(200, 200, 6, 6, 6, 6), (200, 6)], ids=len)
def test_large_categories_do_not_swallow_small_ones(sizes):
    asked = tickets([30] * len(sizes), 2)
    answers = tf_idf_categories(tickets(sizes, 1), asked.texts)
    right = Counter(own for own, true in zip(answers, asked.categories, strict=True) if own == true)
    assert right["kind 0"] >= 28
    assert right.total() >= 0.93 * len(asked)


def test_the_macro_figure_shows_what_a_large_category_hides():
    dev = from_examples(Config(), tickets([9, 9], 1), tickets([9, 1], 2), None).dev
    to_the_first = np.array([group.startswith("kind 0") for group in dev.groups]) == dev.labels
    logits = np.c_[~to_the_first, to_the_first].astype(np.float32)
    figures = measure(dev, Decision(1.0, np.zeros(2)).apply(dev.task, logits))
    assert (figures["top_1"], figures["macro_top_1"]) == (0.9, 0.5)
    assert headlines(dev.task, figures)[:2] == ["top_1", "macro_top_1"]


def test_a_categorys_name_is_an_example_of_it_unless_it_is_a_code():
    named = Examples(["a", "b", "c"], ["lost_card", "17", "B2"]).with_names()
    assert named.texts == ["a", "b", "c", "lost_card"]
    assert named.categories == ["lost_card", "17", "B2", "lost_card"]
