import logging
import re

import pytest

import pwim_keras
from pwim_keras import InputError, runs
from tests.tiny import BARE, DEV, TRAIN


@pytest.mark.slow
def test_unlabelled_text_joins_the_vocabulary_and_trains_the_language_model(tmp_path, caplog):
    texts = [f"the zebra crossing at number {n} is closed" for n in range(1000)]
    settings = {
        "config": BARE,
        "lm_weight": 0.1,
        "epochs": 1,
        "tensorboard": False,
        "out": tmp_path,
    }
    with caplog.at_level(logging.INFO, "pwim_keras"):
        pwim_keras.train(TRAIN, DEV, unlabelled=texts, **settings)
    losses = [float(loss) for loss in re.findall(r"LM loss ([\d.]+)", caplog.text)]
    assert losses[-1] < losses[0] - 0.3
    run = runs.open_run(tmp_path)
    assert run.vocabulary.word_topics[run.vocabulary.words.index("zebra")] == 1000
    # "zebra" is in no labelled pair, so only pre-training can have made it likely.
    assert run.weights["language_model/forward_bias"][run.vocabulary.words.index("zebra") + 1] > 0
    with pytest.raises(InputError, match="unlabelled texts"):
        pwim_keras.train(TRAIN, DEV, unlabelled=texts[1:], resume=True, **settings)


def test_a_file_with_no_texts_is_refused(pwim, files, tmp_path):
    (tmp_path / "texts.csv").write_text("id,text\n1,\n2, \n")
    flags = ["--unlabelled", tmp_path / "texts.csv", "--unlabelled-column", "text"]
    result = pwim("fit", *files.data_flags, *flags, "--out", tmp_path / "run")
    assert (result.status, "has no texts" in result.err) == (2, True)
