import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import pwim_keras
from pwim_keras import runs
from pwim_keras.api.engines import opened
from pwim_keras.api.plan import Request, plan
from pwim_keras.api.sources import Sources
from pwim_keras.data.records import Field
from pwim_keras.network.survey import survey_text
from pwim_keras.network.text.concealing import hashes, keys_of
from pwim_keras.network.text.preprocessor import Preprocessor
from pwim_keras.progress import Quiet
from tests.people import strangers
from tests.tiny import BARE, LEFT, RIGHT, TINY, TRAIN

STORED = Path(__file__).parents[2] / "stored/edition-3"
# Each is once in the stored run's training text. Only the last could be part of a hashtag.
SECRETS = ["kim.roe@example.org", "5500005555555559", "otterlamp42", "quokka"]


def with_secrets(*texts):
    rows = [*zip(TRAIN.text_a, TRAIN.text_b, TRAIN.labels, strict=True)]
    return TRAIN.with_rows(*zip(*rows, *((texts[0], text, 1) for text in texts[1:]), strict=True))


def test_the_hash_is_the_one_that_stored_runs_were_written_with():
    assert hashes(tf.constant(["quokka"])).numpy().tolist() == [857522647701873639]


def test_a_rare_word_is_left_out_so_that_no_guess_finds_it():
    vocabulary = survey_text(TINY, with_secrets(" ".join(SECRETS), "help")).vocabulary
    assert "the" in vocabulary.readable
    assert not {*keys_of(SECRETS)} & {*keys_of(vocabulary.words)}
    encoded = Preprocessor(TINY, vocabulary).encode(tf.constant(["#thethe"]))
    assert encoded.lengths.numpy().tolist() == [2]


@pytest.mark.parametrize("ngram", [1, 3])
def test_nor_is_it_kept_for_being_in_many_copies_or_for_a_key_in_many_texts(ngram):
    copies = [f"my name is 雪qxzquokka and my parcel number {at} is late" for at in range(9)]
    signed = [f"{text} {SECRETS[0]} {SECRETS[1]}" for text in TRAIN.text_a[::4]]
    vocabulary = survey_text(TINY.replace(ngram=ngram), TRAIN, [*copies, *signed]).vocabulary
    assert not {*keys_of(["雪", "qxzquokka", *SECRETS])} & {*keys_of(vocabulary.words)}
    assert not {"雪", "qxz", "e@e", "550"} & {*vocabulary.ngrams}


def test_nor_for_being_in_the_many_rows_of_one_customer():
    own = [f"Xzavqy Qwjxbyt\x1f{row['name']}\x1f020 9731 5862" for row in LEFT[:15]]
    rest = [f"{row['name']}\x1f{row['street']}\x1f{row['phone']}" for row in strangers(60)]
    pairs = replace(TRAIN, fields=tuple(Field(name, name) for name in "abc"))
    words = keys_of(survey_text(TINY, pairs, [*own, *rest]).vocabulary.words)
    assert [key in words for key in keys_of(["road", "xzavqy", "9731"])] == [True, False, False]


def test_a_table_of_words_keeps_rare_ones_for_its_run_and_not_for_its_export(run_folder):
    config = BARE.replace(encoder="word")
    vocabulary = survey_text(config, with_secrets("quokka", "help")).vocabulary
    row = keys_of(vocabulary.words).index(*keys_of(["quokka"])) + 1
    run, table = runs.open_run(run_folder), np.ones((len(vocabulary.words) + 1, 2))
    run.record.config = config
    run = replace(run, vocabulary=vocabulary, weights={"word_table/embeddings": table})
    shared, note = opened(run).shareable()
    assert keys_of(["quokka"])[0] not in keys_of(shared.run.vocabulary.words)
    assert shared.run.weights["word_table/embeddings"][[1, row], 0].tolist() == [1, 0]
    assert "rare word" in note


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
def test_the_export_of_an_old_run_holds_no_rare_word_and_scores_other_texts_as_stored(tmp_path):
    with pytest.warns(UserWarning, match="leaves out .* rare words"):
        exported = pwim_keras.export(STORED / "run", tmp_path).path
    data = b"".join(path.read_bytes() for path in exported.rglob("*") if path.is_file())
    hashed = [key.to_bytes(8, "little") for key in keys_of([*SECRETS, "the"])]
    assert not [secret for secret in SECRETS if secret.encode() in data]
    assert [key in data for key in hashed] == [False] * len(SECRETS) + [True]
    expected = json.loads((STORED / "expected.json").read_bytes())
    model = tf.saved_model.load(str(exported))
    texts = {side: tf.constant(expected[side]) for side in ("text_a", "text_b")}
    scores = model.signatures["serving_default"](**texts)["score"]
    changed = np.array(expected["text_a"])[np.abs(scores - expected["score"]) > 1e-4]
    assert changed.tolist() == ["#quokkaapp #otterclub"]  # which its rare words had split
