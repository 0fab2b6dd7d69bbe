from dataclasses import replace

import numpy as np
import pytest

from pwim_keras import InputError
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.splits import split_dev
from pwim_keras.data.task import Task


def pairs_of(links):
    a, b = ([f"Sentence {number}" for number in side] for side in zip(*links, strict=True))
    return Pairs(a, [text.upper() for text in b], (np.arange(len(a)) % 3 == 0) * 1.0)


def sentences(pairs):
    return {text.lower() for text in pairs.text_a + pairs.text_b}


SHAPES = {
    "separate": [(k, -k - 1) for k in range(300)],
    "stars": [(k // 10, -k - 1) for k in range(300)],
    "one chain": [(k, k + 1) for k in range(300)],
    "one tangle": np.random.default_rng(0).integers(200, size=(300, 2)).tolist(),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(3))
def test_no_sentence_is_on_both_sides(shape, seed):
    split = split_dev(pairs_of(SHAPES[shape]), 0.1, seed)
    assert not sentences(split.train) & sentences(split.dev)
    assert 15 <= len(split.dev) <= 45
    lost = 300 - len(split.train) - len(split.dev)
    assert (f"{lost} pairs that join" in split.note) == (lost > 0)
    assert split_dev(pairs_of(SHAPES[shape]), 0.1, seed).dev.text_a == split.dev.text_a


def test_one_sentence_in_every_pair_is_split_by_row_and_says_so():
    split = split_dev(pairs_of([(0, k + 1) for k in range(100)]), 0.1, 0)
    assert (len(split.train), len(split.dev)) == (90, 10)
    assert "optimistic" in split.note


def test_a_questions_candidates_stay_together_even_if_all_share_an_answer():
    pairs = pairs_of([(k // 5, -(k % 5) - 1) for k in range(200)])
    split = split_dev(replace(pairs, task=Task("ranking"), groups=pairs.text_a), 0.1, 0)
    assert not set(split.train.groups) & set(split.dev.groups)
    assert len(split.train) + len(split.dev) == 200


def test_too_few_pairs_are_refused():
    with pytest.raises(InputError, match="too few"):
        split_dev(pairs_of([(0, 1), (2, 3), (4, 5)]), 0.1, 0)
