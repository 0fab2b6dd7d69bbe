import json
import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pwim_keras import InputError, Matcher
from pwim_keras.inference import scorer
from tests.tiny import TEST


def test_a_reloaded_run_gives_the_figures_that_training_reported(matcher):
    assert matcher.evaluate(TEST) == matcher.metrics["test"]["model"]


def test_a_score_depends_on_neither_the_batch_nor_the_order_of_the_texts(matcher, monkeypatch):
    a, b = [*TEST.text_a, "long " * 200], [*TEST.text_b, "x"]
    together = matcher.score(a, b)
    assert np.ptp(together) > 0.1
    assert_allclose(matcher.score(b, a), together, atol=1e-5)
    monkeypatch.setattr(scorer, "BLOCK", 1)
    assert_allclose(matcher.score(pd.Series(a), iter(b)), together, atol=1e-5)


def test_awkward_text_gets_a_finite_score_and_long_text_is_flagged(matcher):
    texts = ["", " \t", "\0", "\ud800", "雨", "x" * 100_000, "a " * 5_000_000]
    predictions = matcher.predict(texts, [*texts[:5], "", "a"])
    assert ((predictions.score > 0) & (predictions.score < 1)).all()
    assert predictions.cut.tolist() == [False] * 5 + [True] * 2
    assert matcher.score([], []).shape == (0,)


def test_unseen_scripts_match_themselves_better_than_each_other(matcher):
    same, different = matcher.score(["明天会下雨吗"] * 2, ["明天会下雨吗", "我想取消订单"])
    assert same > different


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ("one text", "another!", "one string"),
        (["a", "b"], ["c"], "2 texts and texts_b has 1"),
        (["a"], [float("nan")], r"texts_b\[0\] is nan"),
    ],
)
def test_wrong_arguments_are_named(matcher, a, b, message):
    with pytest.raises(InputError, match=message):
        matcher.score(a, b)


@pytest.fixture
def copy(run_folder, tmp_path):
    return shutil.copytree(run_folder, tmp_path / "moved")


@pytest.mark.parametrize("name", ["run.json", "vocabulary.json", "weights.npz"])
@pytest.mark.parametrize("harm", ["missing", "empty", "halved", "flipped"])
def test_a_damaged_run_is_refused_naming_the_file(copy, name, harm):
    content = bytearray((copy / name).read_bytes())
    content[len(content) // 2] ^= 0x80
    kept = {"halved": len(content) // 2, "flipped": len(content)}.get(harm, 0)
    (copy / name).write_bytes(content[:kept])
    if harm == "missing":
        (copy / name).unlink()
    with pytest.raises(InputError, match=name):
        Matcher.load(copy)


def test_a_pickle_among_the_weights_is_not_loaded(copy):
    np.savez(copy / "weights.npz", anything=np.array([{}], object))
    with pytest.raises(InputError, match="allow_pickle"):
        Matcher.load(copy)


def test_a_newer_format_asks_for_an_upgrade(copy):
    (copy / "run.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        Matcher.load(copy)
