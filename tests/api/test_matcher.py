import json
import multiprocessing
import pickle
import shutil
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pwim_keras import InputError, Matcher, PwimError
from pwim_keras.network import graph as scorer
from tests.tiny import TEST


def test_a_reloaded_run_gives_the_figures_that_training_reported(matcher):
    assert matcher.evaluate(TEST) == matcher.metrics["test"]["model"]


def test_a_score_depends_on_neither_the_batch_nor_the_order_of_the_texts(matcher, monkeypatch):
    a, b = [*TEST.text_a, "long " * 200], [*TEST.text_b, "x"]
    with pytest.warns(UserWarning, match="Cut 1 pair"):
        together = matcher.score(a, b)
    assert np.ptp(together) > 0.1
    assert_allclose(matcher.predict(b, a).score, together, atol=1e-5)
    monkeypatch.setattr(scorer, "BLOCK", 1)
    assert_allclose(matcher.predict(pd.Series(a), iter(b)).score, together, atol=1e-5)


def test_awkward_text_gets_a_finite_score_and_long_text_is_flagged(matcher):
    texts = ["", " \t", "\0", "\ud800", "雨", "x" * 100_000, "a " * 5_000_000]
    predictions = matcher.predict(texts, [*texts[:5], "", "a"])
    assert ((predictions.score > 0) & (predictions.score <= 1)).all()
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
        (pd.DataFrame({"q": ["a"], "r": ["b"]}), ["c"], "columns 'q', 'r'.*one text a row"),
        (["a"], [float("nan")], r"texts_b\[0\] is nan"),
    ],
)
def test_wrong_arguments_are_named(matcher, a, b, message):
    with pytest.raises(InputError, match=message):
        matcher.score(a, b)


def test_a_frame_or_a_mapping_of_one_column_gives_a_score_for_each_row(matcher):
    frame = pd.DataFrame({"q": TEST.text_a[:5], "r": TEST.text_b[:5]})
    expected = matcher.score(frame.q, frame.r)
    assert_allclose(matcher.score(frame[["q"]], {"r": list(frame.r)}), expected)
    assert len(matcher.dedupe(frame[["q"]]).cluster) == 5


def test_a_text_scores_no_higher_with_anything_than_with_itself(matcher):
    texts = [*TEST.text_a[:12], *(f"{text} {text.split()[-1]}" for text in TEST.text_a[:12])]
    scores = matcher.score(np.repeat(texts, 24).tolist(), texts * 24).reshape(24, 24)
    assert scores.argmax(axis=1).tolist() == list(range(24))


@pytest.mark.parametrize("clone", [deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_scores_alike_without_its_folder(matcher, copy, clone):
    loaded = Matcher.load(copy)
    shutil.rmtree(copy)
    assert clone(loaded).score(["a b"], ["a c"]) == matcher.score(["a b"], ["a c"])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_use_after_a_fork_is_an_error_that_names_the_cure(matcher):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        scoring = pool.apply_async(matcher.score, (["a"], ["b"]))
        with pytest.raises(PwimError, match="spawn"):
            scoring.get(300)


def test_ranking_and_grouping_trace_nothing_new_on_a_later_call(matcher):
    for count in (20, 30, 7):
        matcher.dedupe(TEST.text_a[:count])
        matcher.rank("log in", TEST.text_b[:count])
    assert matcher._scorer.graph._scores.experimental_get_tracing_count() == 1


@pytest.mark.parametrize("change", [{"finished": False}, {"failure": "it diverged near step 3"}])
def test_an_unfinished_or_diverged_run_is_used_with_a_warning(copy, pwim, change):
    record = json.loads((copy / "run.json").read_text("utf-8")) | {"finished": False} | change
    (copy / "run.json").write_text(json.dumps(record))
    cause = "diverged" if "failure" in change else "finish"
    with pytest.warns(UserWarning, match=cause):
        Matcher.load(copy)
    assert cause in pwim("score", copy, "absent.csv").err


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
