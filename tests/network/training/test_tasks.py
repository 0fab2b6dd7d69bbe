import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import pwim_keras
from pwim_keras import InputError, runs
from pwim_keras.api.plan import Request, plan
from pwim_keras.api.sources import Sources
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.task import Task
from pwim_keras.network.text.concealing import keys_of
from pwim_keras.progress import Progress
from tests.tiny import BARE, DEV, TEST, TRAIN, tickets

QUICK = {"config": BARE.replace(lexical=True, epochs=1), "tensorboard": False}


def phrases(count, length):
    random = np.random.default_rng(0)
    return [[f"w{k}" for k in random.choice(500, length, replace=False)] for _ in range(count)]


@pytest.mark.slow
def test_classes_come_back_by_name_and_order_matters(tmp_path):
    rows = []
    for words in phrases(50, 9):
        long, short, other = (" ".join(part) for part in (words[:6], words[:3], words[6:]))
        rows += [(long, short, "entails"), (short, long, "neutral"), (long, other, "unrelated")]
    matcher = pwim_keras.train(rows[:120], rows[120:], out=tmp_path, **QUICK)
    predictions = matcher.predict(["p q r s t u", "p q r"], ["p q r", "p q r s t u"])
    assert predictions.label.tolist() == ["entails", "neutral"]
    assert matcher.threshold is None


@pytest.mark.slow
def test_similarity_is_predicted_on_the_users_scale(tmp_path):
    rows = [
        (" ".join(words[:4]), " ".join(words[k % 5 : k % 5 + 4]), 97.5 - 22.5 * (k % 5))
        for k, words in enumerate(phrases(150, 8))
    ]
    frame = pd.DataFrame(rows, columns=["sentence1", "sentence2", "score"])
    matcher = pwim_keras.train(frame[:120], frame[120:], out=tmp_path, **QUICK)
    words = [f"w{k}" for k in (617, 852, 739, 904, 568, 781, 693, 825)]  # none was trained on
    texts = [" ".join(words[start : start + 4]) for start in (0, 2, 4)]
    scores = matcher.score(texts[:1] * 3, texts)
    assert scores == pytest.approx([97.5, 52.5, 7.5], abs=15)


@pytest.mark.slow
def test_ranking_is_judged_by_group_and_pretrained_vectors_stay_fixed(tmp_path):
    a, b, labels = zip(
        *(
            (" ".join(words[:3]), " ".join(words[start : start + 4]), float(start == 0))
            for words in phrases(50, 9)
            for start in (2, 0, 4)
        ),
        strict=True,
    )
    pairs = Pairs(list(a), list(b), np.array(labels), Task("ranking"), groups=list(a))
    known = a[0].split()[0]
    (tmp_path / "vectors.txt").write_text(f"{known} 1 2 3\nelsewhere 4 5 6\n")
    settings = {"vectors": str(tmp_path / "vectors.txt"), "update_vectors": False}
    with pytest.warns(UserWarning, match="training"):  # the dev pairs are the training pairs
        matcher = pwim_keras.train(pairs, pairs, out=tmp_path / "run", **QUICK, **settings)
    assert matcher.metrics["dev"]["model"]["map"] == 1
    assert matcher.metrics["dev"]["constant"]["map"] == pytest.approx(1 / 3)
    run = runs.open_run(tmp_path / "run")
    row = keys_of(run.vocabulary.words).index(*keys_of([known])) + 1
    assert_array_equal(run.weights["word_table/embeddings"][row], [1, 2, 3])
    assert_array_equal(run.weights["word_table/fixed_embeddings"], [[4, 5, 6]])


@pytest.mark.slow
def test_fine_tuning_starts_from_the_base_and_leaves_it_alone(run_folder, matcher, tmp_path):
    before = (run_folder / runs.WEIGHTS).read_bytes()
    pwim_keras.train(
        TEST, DEV, out=tmp_path, init=run_folder, epochs=1, lm_weight=0, tensorboard=False
    )
    start, trained = runs.read_record(tmp_path).history
    expected = matcher.metrics["dev"]["model"]["average_precision"]
    assert start["dev"]["average_precision"] == pytest.approx(expected)
    assert trained["epoch"] == 1
    assert (run_folder / runs.WEIGHTS).read_bytes() == before


def test_fine_tuning_cannot_change_the_model_or_its_own_base(run_folder, tmp_path):
    with pytest.raises(InputError, match="cannot change context_units"):
        pwim_keras.train(TRAIN, DEV, out=tmp_path, init=run_folder, context_units=9)
    with pytest.raises(InputError, match="new run"):
        pwim_keras.train(TRAIN, DEV, out=run_folder, init=run_folder, overwrite=True)


def test_fine_tuning_on_dev_pairs_that_the_base_trained_on_is_warned_of(run_folder, tmp_path):
    sources = Sources(train=TEST, dev=TRAIN.take(range(40)))
    with pytest.warns(UserWarning, match="was trained on 40 of the 40 dev pairs"):
        plan(Request(sources=sources, out=tmp_path, init=run_folder), Progress())


@pytest.mark.slow
def test_training_beats_the_starting_regression_and_learns_numbers_and_negations(tmp_path):
    train, test = tickets(2400, 400)
    matcher = pwim_keras.train(train, test, out=tmp_path, epochs=6, tensorboard=False)
    start, *_ = runs.read_record(tmp_path).history
    trained = matcher.metrics["dev"]["model"]
    assert trained["average_precision"] > start["dev"]["average_precision"] + 0.05
    assert trained["max_f1"] > matcher.metrics["dev"]["lexical"]["max_f1"] + 0.05
    ticket = "the ios app crashes after 15 minutes"
    others = ["Ios app crashes after 15 minutes!", ticket.replace("15", "150"), "雨が降る"]
    assert matcher.predict([ticket] * 3, others).label.tolist() == [1, 0, 0]
    assert matcher.rank("雨が降る", test.text_b[:20], abstain=True) == []
    faults = ["the ios app won't launch", "can't log in to ios", "the website is very slow"]
    negated = ["the ios app will launch", "can log in to ios", "the website is not very slow"]
    polite = [f"hi, {text} thx" for text in faults]
    assert matcher.predict(faults * 2, negated + polite).label.tolist() == [0] * 3 + [1] * 3
