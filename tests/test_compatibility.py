"""What a release stored has to open in every later one. Never regenerate a folder of `stored/`."""

import json
import shutil
import tomllib
from pathlib import Path

import keras
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from pwim_keras import PWIM, Config, Matcher, runs
from pwim_keras.network.training.learner import Learner
from pwim_keras.network.weights import named_weights

STORED = sorted(Path(__file__).with_name("stored").glob("format-*"))
assert STORED
# These folders hold a run and its scores, and nothing else.
EDITIONS = sorted(Path(__file__).with_name("stored").glob("edition-*"))
KERAS = Path(__file__).with_name("stored") / "keras-2"
every_run = pytest.mark.parametrize(
    "folder", STORED + EDITIONS, indirect=True, ids=lambda folder: folder.name
)


@pytest.fixture(params=STORED, ids=lambda folder: folder.name)
def folder(request, tmp_path, monkeypatch):
    """A copy, which is also the working directory."""
    copy = shutil.copytree(request.param, tmp_path / "stored")
    monkeypatch.chdir(copy)
    return copy


@pytest.fixture
def expected(folder):
    return json.loads((folder / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize(
    "folder", [*STORED, *EDITIONS, KERAS.with_name("run-3")], indirect=True, ids=lambda f: f.name
)
def test_a_stored_run_gives_the_scores_that_it_gave(folder, expected):
    matcher = Matcher.load(folder / "run")
    predictions = matcher.predict(expected["text_a"], expected["text_b"])
    assert predictions.score.tolist() == pytest.approx(expected["score"], abs=1e-4)
    assert predictions.label.tolist() == expected["label"]
    assert matcher.threshold == expected["threshold"]
    assert matcher.metrics == json.loads((folder / "run/run.json").read_text("utf-8"))["metrics"]


@every_run
def test_a_stored_configuration_keeps_every_setting(folder):
    file = folder / "run/config.toml"
    config, stored = Config.load(file=file), tomllib.loads(file.read_text("utf-8"))
    edition = stored.pop("edition", 1)
    assert stored.items() <= json.loads(json.dumps(config.every_setting())).items()
    assert config.earlier.first_default == (edition == 1) == (not config.earlier.respell)
    assert config.earlier.split_hashtags == (edition == 3)
    file.write_text(config.to_toml())
    assert Config.load(file=file) == config == runs.read_record(folder / "run").config


@pytest.mark.parametrize("file", sorted(KERAS.glob("*.keras")), ids=lambda file: file.stem)
def test_a_saved_model_gives_what_it_gave_and_its_checkpoints_keep_their_order(file):
    expected = json.loads(file.with_suffix(".json").read_text("utf-8"))
    model = keras.saving.load_model(file)
    assert isinstance(model, PWIM)
    a, b = (tf.constant(expected[side]) for side in ("text_a", "text_b"))
    inputs = model.preprocessor(a, b, any_cut=False)
    found = model({name: inputs[name] for name in model.input})
    assert_allclose(found, expected["probabilities"], atol=1e-5)
    learner = Learner(model.config, model.vocabulary, model.task, tf.distribute.get_strategy(), 9)
    names = {id(weight): name for name, weight in named_weights(learner.model).items()}
    order = [[names.get(id(each), "-"), list(each.shape)] for each in learner._state]
    assert order == expected["checkpoint"]


def test_a_stored_search_goes_on_with_its_own_space_if_none_is_given(folder, expected, pwim):
    result = pwim(
        *expected["search_command"].replace("--space space.toml", "--algorithm grid").split()
    )
    assert (result.status, "Resuming" in result.err) == (0, True)


@pytest.mark.slow
def test_a_stored_search_is_resumed_without_training_and_its_trials_score(folder, expected, pwim):
    def weights():
        return {path: path.read_bytes() for path in folder.glob("search/trials/*/weights.npz")}

    before, best = weights(), Config.load(file="search/best.toml")
    result = pwim(*expected["search_command"].split())
    assert (result.status, "Resuming" in result.err) == (0, True)
    assert (weights(), Config.load(file="search/best.toml")) == (before, best)
    assert len(expected["trials"]) == len(before) > 1
    for name, scores in expected["trials"].items():
        matcher = Matcher.load(folder / "search/trials" / name)
        found = matcher.score(expected["text_a"], expected["text_b"])
        assert found.tolist() == pytest.approx(scores, abs=1e-4)


def test_a_stored_student_is_not_resumed_without_its_teacher(folder, expected, pwim):
    path = folder / "paused" / runs.RECORD
    record = json.loads(path.read_text("utf-8"))
    record["data"]["teacher"] = "0" * 16
    path.write_text(json.dumps(record), "utf-8")
    result = pwim(*expected["resume_command"].split())
    assert (result.status, "learned from a teacher" in result.err) == (2, True)
    assert json.loads(path.read_text("utf-8")) == record


@pytest.mark.slow
def test_a_stored_checkpoint_goes_on_to_the_losses_that_it_reached(folder, expected, pwim):
    before = runs.read_record(folder / "paused").history
    result = pwim(*expected["resume_command"].split())
    assert (result.status, "Resuming after step" in result.err) == (0, True)
    *kept, last = runs.read_record(folder / "paused").history
    assert kept == before
    assert last["losses"] == pytest.approx(expected["resumed_losses"], abs=2e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    "folder",
    [each for each in STORED if (each / "index").exists()],
    indirect=True,
    ids=lambda folder: folder.name,
)
def test_a_stored_index_of_records_answers_as_it_did_and_takes_new_rows(folder, expected):
    matcher, query = Matcher.load(folder / "records"), expected["query"]
    with matcher.index(folder / "index") as index:
        found = {index.ids[each.position]: each.score for each in matcher.rank(query, index, 3)}
        assert found == pytest.approx(expected["ranked"], abs=1e-4)
        index.add([{**query, "id": "new"}])
        assert index.ids[matcher.rank(query, index, 1)[0].position] == "new"
