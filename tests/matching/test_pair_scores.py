import sqlite3
from dataclasses import replace

import numpy as np
import pytest

from pwim_keras import InputError, runs
from pwim_keras.api.engines import opened
from pwim_keras.blocking.pool import Pool
from pwim_keras.data.task import Task
from pwim_keras.matching.pair_scores import Setup
from pwim_keras.network.scorer import NetworkScorer
from pwim_keras.progress import Quiet
from tests.tiny import TEST

TEXTS = [*TEST.text_a[:11], "\u200b", "long " * 40]
PAIRS = np.stack(np.triu_indices(len(TEXTS), 1))


class Impatient(Quiet):
    def advance(self, stage, done, total):
        if done >= 40:
            raise KeyboardInterrupt


def scores(setup, texts=TEXTS):
    pool = Pool(texts)
    with setup.scoring(pool, pool) as scorer:
        return scorer.scores(pool.of_row[PAIRS])


def test_scores_in_blocks_are_the_matchers(matcher, monkeypatch):
    monkeypatch.setattr(NetworkScorer, "pairs_at_once", 20)
    expected = matcher.predict(*([TEXTS[row] for row in side] for side in PAIRS)).score
    np.testing.assert_allclose(scores(Setup(matcher._scorer, Quiet())), expected, atol=1e-5)


def test_an_interrupted_job_scores_only_the_rest_and_a_finished_one_nothing(
    scripted, tmp_path, monkeypatch
):
    monkeypatch.setattr(NetworkScorer, "pairs_at_once", 20)
    setup = replace(scripted(lambda a, b: len(a) / (len(a) + len(b))), store=tmp_path / "kept")
    with pytest.raises(KeyboardInterrupt):
        scores(replace(setup, progress=Impatient()))
    expected = [len(TEXTS[a]) / len(TEXTS[a] + TEXTS[b]) for a, b in PAIRS.T]
    for _ in range(2):
        np.testing.assert_allclose(scores(setup), expected, atol=1e-6)
        assert setup.scorer.scored == [20, 20, 20, 18]
    scores(setup, ["another text", *TEXTS[1:]])
    assert sum(setup.scorer.scored) == 2 * 78
    setup.scorer.run.weights["output/bias"] += 1
    scores(setup)
    assert sum(setup.scorer.scored) == 3 * 78


def test_a_file_that_is_not_a_store_of_scores_is_left_alone(matcher, tmp_path):
    (tmp_path / "notes").write_text("my notes")
    database = sqlite3.connect(tmp_path / "theirs")
    database.execute("CREATE TABLE customers (name)")
    database.close()
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(InputError, match="scores="):
            matcher.dedupe(["a", "b"], scores=path)
        assert path.read_bytes() == before


def test_a_run_of_classes_is_refused(run_folder):
    run = runs.open_run(run_folder)
    run.record.task = Task("classes", ("a", "b", "c"))
    with pytest.raises(InputError, match="predicts classes"):
        Setup(opened(run))


def test_cut_pairs_are_reported_again_when_their_scores_come_from_the_file(matcher, tmp_path):
    texts = [" ".join(f"{letter}{n}" for n in range(99)) for letter in "ab"]
    for _ in range(2):
        with pytest.warns(UserWarning, match="Cut 1 pair"):
            matcher.dedupe(texts, scores=tmp_path / "scores")
