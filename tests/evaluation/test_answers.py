import numpy as np
import pytest

from pwim_keras.data.pairs import Pairs
from pwim_keras.evaluation.answers import Belief, worth


def asked(level, count, wrong=()):
    answers = []
    for turn in range(count):
        odds = Belief(answers).guess()
        is_yes = (odds > level) != (turn in wrong)
        answers.append((odds, is_yes, not is_yes))
    return answers


@pytest.mark.parametrize("level", [-4, -1.5, 0, 3])
def test_ten_answers_find_the_level_and_a_wrong_one_does_not_lose_it(level):
    assert Belief(asked(level, 10)).level == pytest.approx(level, abs=0.8)
    for wrong in range(10):
        assert Belief(asked(level, 12, [wrong])).level == pytest.approx(level, abs=1.7)


def test_a_yes_on_strangers_moves_nothing():
    answers = asked(1, 6)
    assert Belief([*answers, (-12, 1, 0)]).level == pytest.approx(Belief(answers).level, abs=0.05)


def test_answers_of_one_kind_say_nothing_of_the_level():
    odds = np.linspace(-8, 8, 300).tolist()
    assert Belief([(own, 1, 0) for own in odds]).level == 0
    assert Belief([(own, 0, 1) for own in odds]).level == 0


def test_a_row_that_is_taken_out_of_twelve_is_one_opinion():
    labels = Pairs(["x"] * 12 + ["y"], [*"abcdefghijkl", "z"], np.zeros(13))
    assert (worth(labels)[:12].sum(), worth(labels)[12]) == pytest.approx((1, 1))


def test_so_is_a_cluster_that_is_split_in_two():
    labels = Pairs([*"abcde"] * 9, [own for own in "rstuvwxyz" for _ in range(5)], np.zeros(45))
    assert worth(labels).sum() == pytest.approx(1)
