"""What a release stored has to open in every later one. Never regenerate a folder of `stored/`."""

import json
import tomllib
from pathlib import Path

import pytest

from pwim_keras import Config, Matcher

STORED = sorted(Path(__file__).with_name("stored").glob("format-*"))
assert STORED


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_a_stored_run_gives_the_scores_that_it_gave(folder):
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    matcher = Matcher.load(folder / "run")
    predictions = matcher.predict(expected["text_a"], expected["text_b"])
    assert predictions.score.tolist() == pytest.approx(expected["score"], abs=1e-4)
    assert predictions.label.tolist() == expected["label"]
    assert matcher.threshold == expected["threshold"]
    assert matcher.metrics == json.loads((folder / "run/run.json").read_text("utf-8"))["metrics"]


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_a_stored_configuration_keeps_every_setting(folder):
    file = folder / "run/config.toml"
    loaded = Config.load(file=file).model_dump(mode="json")
    assert tomllib.loads(file.read_text("utf-8")).items() <= loaded.items()
