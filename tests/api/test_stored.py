"""What was stored in run format 4 opens whole. Those files are never made again."""

import json
import shutil
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from pwim_keras import Matcher
from pwim_keras.api.journal import Journal
from tests.tiny import rows_of


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parents[1] / "stored/run-4", tmp_path / "own"))
    return json.loads(Path("expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", ["several", "joined"])
def test_a_run_gives_its_stored_scores(stored, name):
    a, b, scores = stored[name]
    assert_allclose(Matcher.load(name).score(a, b), scores, atol=1e-4)


def test_an_index_gives_its_stored_master_row(stored):
    with Matcher.load("several").index("index") as index:
        assert index.lookup(stored["several"][0][0])[0].master == stored["master"]


def test_labels_their_history_and_an_earlier_result_still_hold(stored, pwim):
    assert [entry.what for entry in Journal.beside("labels.csv").entries] == ["Same"]
    flags = ["--labels", "labels.csv", "--previous", "rows.csv", "--out", "again.csv"]
    assert pwim("dedupe", "several", "crm.csv", "shop.csv", "news.csv", *flags).status == 0
    before, after = (rows_of(Path(name)) for name in ("rows.csv", "again.csv"))
    assert [row["cluster"] for row in after] == [row["cluster"] for row in before]
