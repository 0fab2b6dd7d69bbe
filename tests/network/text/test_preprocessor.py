import json

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from pwim_keras import InputError
from pwim_keras.network import loader
from pwim_keras.network.text.counting import build_vocabulary, count_texts
from pwim_keras.network.text.preprocessor import Preprocessor
from pwim_keras.network.text.word_vectors import read_word_vectors
from pwim_keras.runs.vocabulary import FIRST_NGRAM, WORD_END, WORD_START
from tests.tiny import TINY

TEXTS = ["héllo hi the", "héllo hi cat the", "the the dog"]
# A vocabulary keeps only what several unrelated texts hold.
UNRELATED = [
    "héllo hi the parcel never came although it was promised for monday",
    "my bank refuses every payment abroad so héllo hi the end",
    "who knows why printers jam whenever héllo hi the rain starts",
    "six quick zebras jumped over héllo hi the frozen lake twice",
]


def describe(words, **settings):
    config = TINY.replace(**settings)
    vocabulary = build_vocabulary(count_texts(TEXTS + UNRELATED, config), config)
    table = loader.preprocessor(config, vocabulary).describe(tf.constant(words))
    return vocabulary, {name: values.numpy() for name, values in table.items()}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"ngram": 1}, ["h é l l o", "h i"]),
        ({"ngram": 2}, ["hé ll o", "hi"]),
        ({"ngram": 3}, ["hél lo", "hi"]),
        ({"ngram": 2, "overlap": True}, ["hé él ll lo", "hi"]),
        ({"ngram": 3, "overlap": True}, ["hél éll llo", "hi"]),
        ({"ngram": 2, "max_ngrams": 2}, ["hé ll", "hi"]),
    ],
)
def test_words_are_cut_into_ngrams_between_two_marks(settings, expected):
    vocabulary, table = describe(["héllo", "hi"], **settings)
    for ids, pieces in zip(table["ngrams"], expected, strict=True):
        first, *middle, last = np.trim_zeros(ids, "b")
        assert (first, last) == (WORD_START, WORD_END)
        assert [vocabulary.ngrams[each - FIRST_NGRAM] for each in middle] == pieces.split()


def test_vocabulary_counts_distinct_texts_and_orders_ties_by_spelling():
    vocabulary = build_vocabulary(count_texts(TEXTS * 2, TINY), TINY)
    assert vocabulary.words == ("the", "hi", "héllo", "cat", "dog")
    # The first two texts are nearly one, so "the" has two holders.
    assert (vocabulary.word_topics, vocabulary.topics) == ((2, 2, 2, 1, 1), 3)


def test_unseen_words_and_characters_keep_ids_of_their_own():
    vocabulary, table = describe([chr(0x4E00 + offset) for offset in range(300)])
    assert len(set(table["word_ids"])) == len(set(table["ngrams"][:, 1])) == 300
    assert table["word_ids"].min() > len(vocabulary.words)


def test_spelling_is_the_cosine_of_shared_trigrams_and_rare_words_and_numbers_are_marked():
    _, table = describe(["walking", "talking", "the", "4th"], first_default=True)
    assert_allclose(table["spelling"] @ table["spelling"][0], [1, 5 / 7, 0, 0], atol=1e-6)
    assert table["idf_and_digit"][0, 0] > table["idf_and_digit"][2, 0]
    assert table["idf_and_digit"][:, 1].tolist() == [0, 0, 0, 1]


def test_a_saved_preprocessor_gives_the_same_inputs():
    layer = Preprocessor(TINY, describe(["a"])[0])
    stored = json.dumps(keras.saving.serialize_keras_object(layer))
    loaded, texts = keras.saving.deserialize_keras_object(json.loads(stored)), tf.constant(TEXTS)
    for name, tensor in layer(texts, texts[::-1]).items():
        assert_allclose(loaded(texts, texts[::-1])[name], tensor)


@pytest.mark.parametrize("header", ["", "4 2\n"], ids=["GloVe", "fastText"])
def test_vectors_are_matched_to_normalised_words_and_the_first_wins(header, tmp_path):
    (tmp_path / "v.txt").write_text(f"{header}Cat 1 2 \ncat 3 4\n. . . 0 0\nowl 5 6\n")
    vectors = read_word_vectors(tmp_path / "v.txt", frozenset(["cat", "dog"]))
    assert {word: list(row) for word, row in vectors.known.items()} == {"cat": [1, 2]}
    assert {word: list(row) for word, row in vectors.others.items()} == {"owl": [5, 6]}


@pytest.mark.parametrize("bad", ["dog 1", "dog 1 x", "dog 1 nan"])
def test_a_bad_vector_is_refused_with_its_line(bad, tmp_path):
    (tmp_path / "v.txt").write_text(f"cat 1 2\n{bad}\n")
    with pytest.raises(InputError, match="line 2"):
        read_word_vectors(tmp_path / "v.txt", frozenset(["cat"]))


@pytest.mark.parametrize(("split", "words"), [(False, ["#thecat"]), (True, ["the", "cat"])])
def test_a_new_hashtag_is_split_except_in_earlier_runs(split, words):
    config = TINY.replace(split_hashtags=split)
    vocabulary = build_vocabulary(count_texts(TEXTS * 3, config), config)
    encoded = Preprocessor(config, vocabulary).encode(tf.constant(["#TheCat"]))
    assert [word.decode() for word in encoded.words.numpy()[1:]] == words
