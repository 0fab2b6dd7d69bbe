import random
import re

from pwim_keras.data.anchors import anchored
from pwim_keras.data.corruption import mistyped
from pwim_keras.data.pairs import Pairs


def test_typos_leave_numbers_and_fields_alone():
    text, chance = "please refund 15 orders from march\x1fmodel x200 costs 9.50", random.Random(0)
    copies = {mistyped(text, chance) for _ in range(100)}
    assert len(copies) > 30
    assert {tuple(re.findall(r"[\d.\x1f]+", each)) for each in copies} == {
        ("15", "\x1f", "200", "9.50")
    }


def test_anchors_are_copies_or_strangers_and_never_contradict_a_label():
    a, b = ([f"{side} text {n}" for n in range(60)] for side in ("first", "second"))
    more = anchored(Pairs(a, b, [1] * 60), 0.5, 0, False, "seed")
    assert (more.text_a[:60], len(more), more.labels[60:].sum()) == (a, 90, 10)
    for first, second, label in zip(more.text_a, more.text_b, more.labels, strict=True):
        assert (first.split()[-1] == second.split()[-1]) == label
