import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from pwim_keras.network.text.abridging import abridged
from pwim_keras.network.text.tokenizer import Tokenizer
from tests.tiny import LEFT

OPENING = " ".join(f"word{number}" for number in range(150))
CRASH, REFUND = "the android app crashes on start", "please refund my last invoice"


def compared(a, b, fields=0):
    tokenizer = Tokenizer(24, fields=fields)
    texts, rows, _ = abridged(tokenizer, None, tokenizer.to_tensor([a, b]), tf.constant([[0], [1]]))
    read = tokenizer(tf.gather(texts, rows[:, 0])).tokens.to_list()
    return [b" ".join(tokens).decode() for tokens in read]


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (
            f"{OPENING} red",
            f"{OPENING.upper()} blue",
            ["word148 word149 red", "word148 word149 blue"],
        ),
        (
            f"Al: {OPENING} red",
            f"Bo B: {OPENING} blue",
            ["al : word0 word148 word149 red", "bo b : word0 word148 word149 blue"],
        ),
        (
            OPENING,
            OPENING.replace("word99", "wrod99"),
            ["word97 word98 word99 word100 word101", "word97 word98 wrod99 word100 word101"],
        ),
        (OPENING, f"{OPENING} more", ["word148 word149", "word148 word149 more"]),
        ("登录" * 30 + "失败", "登录" * 30 + "退款", ["登 录 失 败", "登 录 退 款"]),
        (" " * 2000 + "red", " " * 2000 + "blue", ["red", "blue"]),
    ],
    ids=["ending", "greeting", "typo", "addition", "unspaced", "blank"],
)
def test_long_texts_that_open_alike_are_read_where_they_differ(a, b, expected):
    assert compared(a, b) == expected


@pytest.mark.parametrize("opening", ["x" * 2000, "x" * 100_000, "a b " * 100_000], ids=len)
def test_no_length_hides_a_difference_or_makes_one(opening):
    assert len({*compared(opening + "red", opening + "tan")}) == 2
    assert len({*compared(opening + "red", opening + "red")}) == 1


@pytest.mark.parametrize(
    ("a", "b"),
    [(OPENING, OPENING), (OPENING, OPENING[700:]), (OPENING[:120] + " a", OPENING[:120] + " b")],
    ids=["copies", "unlike", "short"],
)
def test_other_pairs_are_read_from_their_start(a, b):
    assert compared(a, b) == [" ".join(text.split()[:24]) for text in (a, b)]


def test_only_the_fields_of_a_record_that_are_cut_are_abridged():
    a, b = (f"a big red desk fan {end}\x1f{OPENING} {end}\x1f99" for end in ("x1", "z2"))
    assert compared(a, b, fields=3) == [
        f"a big red desk fan {end} word148 word149 {end} 99" for end in ("x1", "z2")
    ]


def test_texts_that_differ_past_the_limit_are_no_match_however_they_are_scored(matcher):
    a = ["no sound", f"{OPENING} {CRASH}", OPENING, OPENING]
    b = ["no audio", f"{OPENING} {REFUND}", OPENING, "help"]
    found = matcher.predict(a, b)
    alone = matcher.score([f"word148 word149 {CRASH}"], [f"word148 word149 {REFUND}"])
    assert found.score[1] == pytest.approx(alone[0], abs=1e-5)
    assert found.score[1] < 0.9 < 0.99 < found.score[2]
    assert found.cut.tolist() == [False, True, True, True]

    scorer, model = matcher._scorer.graph, matcher.model
    logits, in_graph = scorer.logits(a, b)[0], scorer.score_pairs(tf.constant(a), tf.constant(b))
    assert_allclose(in_graph["logits"], logits, atol=1e-4)
    assert in_graph["cut"].numpy().tolist() == found.cut.tolist()
    inputs = model.preprocessor(tf.constant(a), tf.constant(b))
    by_keras = model({name: inputs[name] for name in model.input})
    assert_allclose(by_keras, tf.nn.softmax(logits), atol=1e-4)
    assert scorer.align(a[1:2], b[1:2])[0].tokens_b[2:] == REFUND.split()


@pytest.mark.filterwarnings("ignore:Cut")
def test_records_that_differ_past_the_limit_are_no_copies_even_in_a_saved_index(linker, tmp_path):
    a, b = (LEFT[0] | {"details": f"{OPENING} {end}"} for end in (CRASH, REFUND))
    with linker.index(tmp_path / "i", [b]) as index:
        (match,) = linker.rank(a, index)
    assert match.score == pytest.approx(linker.score([a], [b])[0], abs=1e-5)
    one, other = linker._pool([a, b], "rows").rows
    apart, copy = np.diff(linker._scorer.graph.network.logits([one] * 2, [other, one])[0])[:, 0]
    assert apart < copy - 4e-3  # the model of fields beside it reads the whole text
