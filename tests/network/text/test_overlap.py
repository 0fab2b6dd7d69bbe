import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pwim_keras.network.text.counting import build_vocabulary, count_texts
from pwim_keras.network.text.overlap import MATCHED
from pwim_keras.network.text.preprocessor import Preprocessor
from tests.tiny import TINY


@pytest.fixture(scope="module")
def evidence():
    layer = Preprocessor(TINY, build_vocabulary(count_texts(["a b", "c"], TINY), TINY))

    def evidence(a, b, name):
        """For each word of `a`. Another pair shares the batch, and must not be mistaken for `b`."""
        found = layer(tf.constant([a, a]), tf.constant([b, a]))
        return found["evidence_a"][0, :, MATCHED.index(name)].numpy()

    return evidence


@pytest.mark.parametrize(
    ("a", "b", "name", "expected"),
    [
        ("1,200.50 7.0 15", "1.200,5 7 150", "same word", [1, 1, 0]),
        ("15", "150", "spelling", [0]),
        ("100 10", "105", "nearness of numbers", [(100 / 105) ** 2, (10 / 105) ** 2]),
        ("sony pslx350h", "PS-LX 350H", "letters in runs of 5", [0, 1]),
        ("#nowplaying jazz", "now playing", "all in those", [1, 0]),
        ("x a b c", "a b c x", "and the word before", [0, 0, 1, 1]),
    ],
)
def test_evidence_worked_by_hand(evidence, a, b, name, expected):
    assert_allclose(evidence(a, b, name), expected, atol=2e-3)


_TEXTS = st.lists(st.text("abc", min_size=1, max_size=6), min_size=1, max_size=5)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(a=_TEXTS, b=_TEXTS)
def test_runs_of_letters_are_what_a_search_of_the_joined_text_finds(evidence, a, b):
    own, other = "".join(a), "".join(b)
    covered = np.zeros(len(own))
    for at in range(len(own) - 2):
        covered[at : at + 3] += own[at : at + 3] in other
    by_word = np.split(covered > 0, np.cumsum(list(map(len, a))))[:-1]
    expected = [max(part.mean(), word in b) for word, part in zip(a, by_word, strict=True)]
    assert_allclose(evidence(" ".join(a), " ".join(b), "letters in runs of 3"), expected, atol=1e-6)
