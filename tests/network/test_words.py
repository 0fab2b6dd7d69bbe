import numpy as np
import pytest
import tensorflow as tf

from pwim_keras import InputError


def test_an_effect_is_the_change_in_score_when_the_word_is_left_out(matcher):
    a, b = "Can't log in to the app", "log in fails"
    found = matcher.explain(a, b)
    whole, without_log, without_fails = matcher.score(
        [a, "can't in to the app", a], [b, b, "log in"]
    )
    assert found.score == pytest.approx(whole, abs=1e-5)
    assert found.words_a[1].effect == pytest.approx(whole - without_log, abs=1e-5)
    assert found.words_b[2].effect == pytest.approx(whole - without_fails, abs=1e-5)
    assert abs(whole - without_log) > 1e-3


def test_words_have_their_aligned_partners_or_none(matcher):
    same = matcher.explain("log in fails", "Log in fails")
    assert [(word.partner, round(word.cosine, 4)) for word in same.words_b] == [
        ("log", 1),
        ("in", 1),
        ("fails", 1),
    ]
    partners = [word.partner for word in matcher.explain("a b c d", "a").words_a]
    assert partners == ["a", None, None, None]


def test_moved_and_misspelt_words_find_their_partners(matcher):
    found = matcher.explain("password reset email never arrives", "emial never arives pasword")
    assert [word.partner for word in found.words_b[1:]] == ["never", "arrives", "password"]


@pytest.mark.parametrize(("a", "b"), [("", ""), ("one", ""), ("$x^$ <b>", "登录 失败")])
def test_any_pair_can_be_drawn(matcher, tmp_path, a, b):
    found = matcher.explain(a, b)
    found.save(tmp_path / "pair.SVG")
    assert b"<svg" in (tmp_path / "pair.SVG").read_bytes()
    assert found._repr_png_().startswith(b"\x89PNG")


def test_neighbours_are_the_nearest_other_words_of_the_vocabulary(matcher):
    known, scorer = matcher.model.vocabulary.readable, matcher._scorer.graph
    table = scorer.preprocessor.describe(tf.constant(["pasword", *known]))
    words = scorer.model.get_layer("words")
    vectors = words({name: table[name] for name in ("ngrams", "word_ids")}).numpy()
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    found = matcher.neighbours(["Pasword", known[0]], k=3)
    for word, row, skipped in (("Pasword", 0, 0), (known[0], 1, 1)):
        cosines = dict(zip(known, vectors[1:] @ vectors[row], strict=True))
        highest = sorted(cosines.values(), reverse=True)[skipped:][:3]
        assert [cosines[near] for near, _ in found[word]] == pytest.approx(highest, abs=1e-5)
        assert [cosine for _, cosine in found[word]] == pytest.approx(highest, abs=1e-5)


def test_neighbours_of_a_phrase_are_refused(matcher):
    with pytest.raises(InputError, match="reads it as: log in"):
        matcher.neighbours(["Log in"])
