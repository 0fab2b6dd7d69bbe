import sqlite3
from dataclasses import replace

import numpy as np
import pytest

from pwim_keras import InputError, runs
from pwim_keras.data.task import Task
from pwim_keras.inference import encoded_texts
from pwim_keras.progress import Progress
from pwim_keras.retrieval import pair_scores
from pwim_keras.retrieval.pair_scores import PairScorer
from tests.tiny import TEST

TEXTS = [*TEST.text_a[:11], "\u200b", "long " * 40]
PAIRS = np.stack(np.triu_indices(len(TEXTS), 1))


class Impatient(Progress):
    def advance(self, stage, done, total):
        if stage == "Scoring pairs" and done >= 40:
            raise KeyboardInterrupt


def test_an_interrupted_job_scores_only_the_rest_and_a_finished_one_nothing(
    matcher, run_folder, tmp_path, monkeypatch
):
    monkeypatch.setattr(pair_scores, "_PAIRS_AT_ONCE", 20)
    monkeypatch.setattr(encoded_texts, "_TEXTS_AT_ONCE", 5)
    scored, logits = [], encoded_texts.EncodedTexts.logits
    monkeypatch.setattr(
        encoded_texts.EncodedTexts,
        "logits",
        lambda self, pairs: scored.append(pairs.shape[1]) or logits(self, pairs),
    )
    scorer = PairScorer(runs.open_run(run_folder), lambda: matcher._scorer, tmp_path / "kept")
    with pytest.raises(KeyboardInterrupt):
        replace(scorer, progress=Impatient()).scores(TEXTS, "", 78, lambda: PAIRS)
    _, scores = scorer.scores(TEXTS, "", 78, find=None)
    assert scored == [20, 20, 20, 18]
    expected = matcher.score(*([TEXTS[row] for row in side] for side in PAIRS))
    np.testing.assert_allclose(scores, expected, atol=1e-5)
    finished = replace(scorer, scorer=None)
    np.testing.assert_array_equal(finished.scores(TEXTS, "", 78, find=None)[1], scores)

    run = scorer.run
    retrained = replace(run, weights={name: 2 * array for name, array in run.weights.items()})
    for changed, texts in ((finished, TEXTS[::-1]), (replace(finished, run=retrained), TEXTS)):
        assert not len(changed.scores(texts, "", 0, lambda: PAIRS[:, :0])[1])


def test_a_file_that_is_not_a_store_of_scores_is_left_alone(matcher, tmp_path):
    (tmp_path / "notes").write_text("my notes")
    database = sqlite3.connect(tmp_path / "theirs")
    database.execute("CREATE TABLE customers (name)")
    database.close()
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(InputError, match="--scores"):
            matcher.dedupe(["a", "b"], scores=path)
        assert path.read_bytes() == before


def test_a_run_of_classes_is_refused(run_folder):
    run = runs.open_run(run_folder)
    run.record.task = Task("classes", ("a", "b", "c"))
    with pytest.raises(InputError, match="predicts classes"):
        PairScorer(run, None)
