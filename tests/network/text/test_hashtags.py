import itertools
import math
import os
import random
import subprocess
import sys

import keras
import pytest
import tensorflow as tf

from pwim_keras.data.records import BETWEEN_FIELDS
from pwim_keras.network.text.tokenizer import Tokenizer

WORDS = ["the", "a", "no", "in", "wall", "ban", "story", "#known", "known", "tory", "thes", "мир"]


def read(texts, words=WORDS, **settings):
    ranks = keras.layers.StringLookup(vocabulary=words)
    found = Tokenizer(**settings).call(tf.constant(texts, tf.string), ranks)
    return [b" ".join(tokens).decode() for tokens in found.tokens.to_list()], found


def test_a_new_hashtag_is_read_as_its_likeliest_words():
    wanted = {
        "#NoBanNoWall, #thestory": "no ban no wall , the story",
        "#known #wall #мирмир": "#known wall мир мир",
        "#thezuckerberg #zuckerberg": "the zuckerberg zuckerberg",
        "#1234 #a1b2 @thewall thewall": "#1234 #a1b2 @thewall thewall",
        "": "",
    }
    assert read(list(wanted))[0] == list(wanted.values())
    assert [read([text])[0][0] for text in wanted] == list(wanted.values())
    assert read([])[0] == []


@pytest.mark.parametrize("word", ["the", "мир"])
def test_a_hashtag_is_split_from_2_letters_to_24(word):
    tags = [f"#{word[0]}", f"#{word[:2]}", f"#{word * 8}", f"#{word * 8}{word[0]}"]
    assert [found.startswith("#") for found in read(tags)[0]] == [True, False, False, True]


@pytest.mark.slow
def test_reading_leaves_no_error_in_a_servers_log():
    script = f"from {__name__} import read; print(read(['#thewall #мирмир 雨'])[0])"
    loud = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "0"}
    done = subprocess.run([sys.executable, "-c", script], env=loud, capture_output=True, text=True)
    assert "the wall мир мир" in done.stdout
    assert "re2.cc" not in done.stderr


def test_no_way_to_cut_a_hashtag_costs_less():
    chance = random.Random(0)

    def letters(least, most):
        return "".join(chance.choices("abc", k=chance.randint(least, most)))

    def cost(pieces):
        return sum(
            230 + int(100 * math.log(words.index(each) + 1))
            if each in words
            else 1000 + 200 * len(each)
            for each in pieces
        )

    words, tags = (
        list(dict.fromkeys(letters(1, 4) for _ in range(20))),
        [letters(2, 11) for _ in range(60)],
    )
    for tag, found in zip(tags, read([f"#{tag}" for tag in tags], words)[0], strict=True):
        cuts = (
            own for count in range(6) for own in itertools.combinations(range(1, len(tag)), count)
        )
        ways = ([tag[a:b] for a, b in itertools.pairwise([0, *own, len(tag)])] for own in cuts)
        assert found.replace(" ", "") == tag
        assert cost(found.split()) == min(map(cost, ways))


def test_its_words_stay_in_their_field_and_count_towards_the_limit():
    texts, found = read([f"#nobannowall{BETWEEN_FIELDS}#thestory"], max_tokens=4, fields=2)
    assert texts == ["no ban the story"]
    assert found.fields.numpy().tolist() == [0, 0, 1, 1]
    assert found.cut.numpy().tolist() == [True]
