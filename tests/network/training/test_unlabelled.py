from random import Random
from string import ascii_lowercase

import pytest

from pwim_keras import InputError, runs
from pwim_keras.api.plan import Request, plan
from pwim_keras.api.sources import Sources
from pwim_keras.network.survey import survey_text
from pwim_keras.progress import Quiet
from pwim_keras.runs.claims import Options
from tests.tiny import BARE, DEV, TRAIN


def test_unlabelled_text_shows_which_words_are_common(tmp_path):
    chance = Random(0)  # near copies would count as one writer's
    words = ["".join(chance.choices(ascii_lowercase, k=7)) for _ in range(3000)]
    texts = [" ".join(["zebra", *words[at::1000]]) for at in range(1000)]

    def planned(unlabelled):
        sources, options = (
            Sources(train=TRAIN, dev=DEV, unlabelled=unlabelled),
            Options(resume=True),
        )
        return plan(Request(sources=sources, out=tmp_path, config=BARE, options=options), Quiet())

    job = planned(texts)
    vocabulary = survey_text(job.config, job.data.train, job.data.unlabelled).vocabulary
    assert vocabulary.word_topics[vocabulary.words.index("zebra")] == 1000
    runs.write_start(tmp_path, job.new_record(), vocabulary)
    with pytest.raises(InputError, match="unlabelled texts"):
        planned(texts[1:])


def test_a_file_with_no_texts_is_refused(pwim, files, tmp_path):
    (tmp_path / "texts.csv").write_text("id,text\n1,\n2, \n")
    flags = ["--unlabelled", tmp_path / "texts.csv", "--unlabelled-column", "text"]
    result = pwim("fit", *files.data_flags, *flags, "--out", tmp_path / "run")
    assert (result.status, "has no texts" in result.err) == (2, True)
