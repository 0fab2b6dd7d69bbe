"""Each kind of labels, as the pairs that it gives the trainer."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

import pwim_keras
from pwim_keras import InputError, Pairs, runs
from pwim_keras.api.plan import Request, plan
from pwim_keras.api.sources import Sources
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.sample import write_samples
from pwim_keras.network.supervision import examples as examples_module
from pwim_keras.network.supervision.look_alikes import threshold_among_look_alikes
from pwim_keras.network.training import folds
from pwim_keras.progress import Quiet
from pwim_keras.reporting.advice import advice
from tests.tiny import BARE, LEFT, MATCHES, RIGHT, TINY, TRAIN, rows_of


def text_of(row):
    return "\x1f".join(list(row.values())[1:])


TEXTS = {row["id"]: text_of(row) for row in LEFT + RIGHT}
TRUE = {(TEXTS[each["left_id"]], TEXTS[each["right_id"]]) for each in MATCHES}


@pytest.fixture
def data_of(tmp_path):
    def data_of(**sources):
        request = Request(sources=Sources(**sources), out=tmp_path / "run", preset="default")
        return plan(request, Quiet()).data

    return data_of


@pytest.fixture
def samples(tmp_path):
    return {path.stem: path for path in write_samples(tmp_path / "samples")}


def labelled(pairs, label):
    rows = zip(pairs.text_a, pairs.text_b, pairs.labels, strict=True)
    return {(a, b) for a, b, own in rows if own == label}


def test_matches_alone_get_negatives_that_are_seldom_unlisted_matches(data_of):
    data = data_of(left=LEFT, right=RIGHT, matches=MATCHES[::2])
    negatives = labelled(data.labelled, 0)
    assert len(labelled(data.labelled, 1) & TRUE) == len(MATCHES[::2])
    assert len(negatives) > 5 * len(MATCHES[::2])
    assert not negatives & TRUE
    for fold in data.folds:
        assert not labelled(fold.dev, 1) & labelled(fold.train, 1)


def test_without_labels_a_network_learns_from_matches_that_are_nearly_all_right(data_of):
    data, lefts = data_of(left=LEFT, right=RIGHT), set(map(text_of, LEFT))
    rights = set(map(text_of, RIGHT))
    guessed = {(a, b) for a, b in labelled(data.train, 1) if a in lefts and b in rights}
    assert len(guessed & TRUE) > 0.95 * len(guessed) > 30
    assert data.guessed


def test_few_pairs_are_each_held_out_once_and_all_trained_on(data_of):
    data = data_of(train=TRAIN)
    assert Counter(data.dev.text_a) == Counter(data.train.text_a) == Counter(TRAIN.text_a)
    assert len(data.folds) == 3
    assert not any({*fold.dev.text_a} & {*fold.train.text_a} for fold in data.folds)


def test_examples_are_split_before_pairing_and_drawn_afresh(data_of, samples):
    category = {row["text"]: row["category"] for row in rows_of(samples["categories"])}
    data = data_of(examples=samples["categories"])
    first, second = data.draw(0), data.draw(1)
    assert {*first.text_a} == category.keys()
    assert first.text_b != second.text_b
    for a, b, label in zip(second.text_a, second.text_b, second.labels, strict=True):
        assert (category[a] == category[b]) == label
    for fold in data.folds:
        assert not {*fold.dev.text_a} & {*fold.draw(1).text_a, *fold.draw(1).text_b}
    assert {*data.dev.text_a} == category.keys()


@pytest.mark.parametrize(
    ("size", "settings", "epochs"), [(10, {}, 3), (10, {"epochs": 9}, 9), (2, {}, 7)]
)
def test_only_a_model_that_starts_as_a_classifier_takes_fewer_epochs(
    tmp_path, size, settings, epochs
):
    rows = [{"text": f"ticket {n}", "category": f"kind {n // size}"} for n in range(60)]
    request = Request(sources=Sources(examples=rows), out=tmp_path / "run", settings=settings)
    assert plan(request, Quiet()).epochs == epochs


def test_examples_of_one_category_are_refused(data_of):
    with pytest.raises(InputError, match="two categories"):
        data_of(
            examples=[{"text": f"ticket {n}", "category": "a"} for n in range(9)],
            read=ReadOptions(label="category"),
        )


@pytest.mark.slow
def test_a_run_on_categories_routes_new_texts_and_takes_a_new_category(
    samples, tmp_path, monkeypatch
):
    monkeypatch.setattr(examples_module, "_LEAST_PAIRS", 400)
    rows = rows_of(samples["categories"])
    known, asked = rows[:180], rows[180:]
    settings = {"config": TINY, "epochs": 1, "lm_weight": 0, "tensorboard": False}
    matcher = pwim_keras.train(examples=known, dev=asked, out=tmp_path / "run", **settings)
    known = [*known, {"text": "my parcel never arrived", "category": "post"}]
    queries = [row["text"] for row in asked] + ["the parcel has never arrived"]
    found = matcher.rank_many(queries, [row["text"] for row in known], 1)
    *answers, new = (known[best.position]["category"] for (best,) in found)
    accuracy = np.mean([own == row["category"] for own, row in zip(answers, asked, strict=True)])
    assert new == "post"
    assert accuracy > 0.7
    figures = runs.read_record(tmp_path / "run").metrics["dev"]
    assert figures["model"]["top_1"] == pytest.approx(accuracy, abs=0.04)
    assert figures["classifier"]["top_1"] > 0.7


@pytest.mark.slow
def test_a_cross_validated_run_takes_its_figures_from_its_folds_and_removes_them(tmp_path):
    config = BARE.replace(lexical=True, epochs=1)
    matcher = pwim_keras.train(TRAIN, out=tmp_path, config=config, tensorboard=False)
    assert matcher.metrics["dev"]["model"]["pairs"] == len(TRAIN)
    assert matcher.metrics["dev"]["model"]["max_f1"] < matcher.evaluate(TRAIN)["max_f1"]
    assert not (tmp_path / runs.FOLDS).exists()


@pytest.mark.slow
@pytest.mark.parametrize("best", [0, 2])
def test_a_cross_validated_run_trains_only_up_to_the_best_epoch_of_its_folds(
    tmp_path, monkeypatch, best
):
    def held_out_logits(job, epoch):
        labels = job.data.dev.labels
        score = np.random.default_rng(0).normal(labels * (3 if epoch == best else 1 / (epoch + 1)))
        return np.stack([-score, score], axis=1)

    monkeypatch.setattr(folds, "fold_jobs", lambda job: [])
    monkeypatch.setattr(folds, "held_out_logits", held_out_logits)
    config = BARE.replace(epochs=4, lexical=True)
    pwim_keras.train(TRAIN, out=tmp_path, config=config, tensorboard=False)
    record = runs.read_record(tmp_path)
    assert (record.best_epoch, record.history[-1]["epoch"]) == (best, 4)
    assert [each["epoch"] for each in record.history if each["losses"]] == [1, 2][:best]
    assert not any("rising" in line for line in advice(record))


@pytest.mark.parametrize(("chance_score", "expected"), [(0.1, 0.3), (0.42, 0.43), (0.9, 0.44)])
def test_look_alikes_that_score_high_raise_the_threshold_but_cost_few_matches(
    chance_score, expected
):
    """Matches score from 0.3 to 1, so four fifths of them reach 0.44."""
    random = np.random.default_rng(0)
    a, b = (
        [" ".join(map(str, row)) for row in random.integers(1e4, 10_300, (200, 8))] for _ in "ab"
    )
    known = dict(zip(zip(a, b, strict=True), np.linspace(0.3, 1, 200), strict=True))

    def predict(pairs):
        texts = zip(pairs.text_a, pairs.text_b, strict=True)
        return SimpleNamespace(score=np.array([known.get(each, chance_score) for each in texts]))

    dev = Pairs(a, b, np.ones(200))
    found = threshold_among_look_alikes(dev.take([]), dev, predict, 0.3)
    assert found == pytest.approx(expected, abs=0.011)
