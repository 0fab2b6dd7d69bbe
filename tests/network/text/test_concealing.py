import json
from pathlib import Path

import pytest
import tensorflow as tf

import pwim_keras
from pwim_keras import runs
from pwim_keras.api.plan import Request, plan
from pwim_keras.api.sources import Sources
from pwim_keras.network.survey import survey_text
from pwim_keras.network.text.concealing import hashes, keys_of
from pwim_keras.network.text.preprocessor import Preprocessor
from pwim_keras.progress import Quiet
from tests.tiny import LEFT, RIGHT, TINY, TRAIN

STORED = Path(__file__).parents[2] / "stored/edition-3"
# Each is once in the stored run's training text. Only the last could be part of a hashtag.
SECRETS = ["kim.roe@example.org", "5500005555555559", "otterlamp42", "quokka"]


def with_secrets(*texts):
    rows = [*zip(TRAIN.text_a, TRAIN.text_b, TRAIN.labels, strict=True)]
    return TRAIN.with_rows(*zip(*rows, *((texts[0], text, 1) for text in texts[1:]), strict=True))


def test_the_hash_is_the_one_that_stored_runs_were_written_with():
    assert hashes(tf.constant(["quokka"])).numpy().tolist() == [857522647701873639]


def test_a_rare_word_is_hashed_if_scores_depend_on_it_and_else_left_out():
    vocabulary = survey_text(TINY, with_secrets(" ".join(SECRETS), "help")).vocabulary
    assert "the" in vocabulary.readable
    assert not {*SECRETS} & {*vocabulary.words}
    kept = [key in keys_of(vocabulary.words) for key in keys_of(SECRETS)]
    assert kept == [False, False, False, True]
    encoded = Preprocessor(TINY, vocabulary).encode(tf.constant(["#quokkaquokka"]))
    assert encoded.lengths.numpy().tolist() == [2]


def test_repeats_of_one_ticket_and_of_one_row_in_many_pairs_make_no_word_readable(tmp_path):
    repeats = with_secrets(*(f"ticket {number} of otterlamp42" for number in range(6)))
    assert "otterlamp42" not in survey_text(TINY, repeats).vocabulary.words
    rows = [row | {"name": f"{row['name']} secret{row['id']}"} for row in LEFT]
    data = plan(
        Request(sources=Sources(left=rows, right=RIGHT), out=tmp_path, config=TINY), Quiet()
    ).data
    readable = survey_text(TINY, data.train, data.unlabelled).vocabulary.readable
    assert readable
    assert not [word for word in readable if word.startswith("secret")]


def test_a_run_and_its_projector_list_only_words_that_several_texts_have(run_folder):
    words = json.loads((run_folder / runs.VOCABULARY).read_bytes())["words"]
    listed = (run_folder / runs.TENSORBOARD / "words.tsv").read_text("utf-8").split()
    assert listed == [word for word in words if not word.startswith(" ")]
    assert 0 < len(listed) <= runs.open_run(run_folder).vocabulary.common < len(words)


def test_fine_tuning_an_old_run_does_not_copy_its_rare_words():
    old = runs.open_run(STORED / "run")
    new = survey_text(old.record.config, TRAIN, known=old.vocabulary).vocabulary
    assert {*SECRETS} <= {*old.vocabulary.words} - {*new.words}


@pytest.mark.slow
def test_the_export_of_an_old_run_holds_no_rare_word_and_gives_the_stored_scores(tmp_path):
    exported = pwim_keras.export(STORED / "run", tmp_path).path
    data = b"".join(path.read_bytes() for path in exported.rglob("*") if path.is_file())
    assert not [secret for secret in SECRETS if secret.encode() in data]
    expected = json.loads((STORED / "expected.json").read_bytes())
    model = tf.saved_model.load(str(exported))
    texts = {side: tf.constant(expected[side]) for side in ("text_a", "text_b")}
    scores = model.signatures["serving_default"](**texts)["score"]
    assert scores.numpy().tolist() == pytest.approx(expected["score"], abs=1e-4)
