import itertools

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from pwim_keras import InputError
from pwim_keras.blocking import index
from pwim_keras.blocking.pool import Pool
from pwim_keras.execution.workers import Workers
from pwim_keras.matching import grouping, linkage
from pwim_keras.matching.candidates import within
from pwim_keras.matching.linkage import Edges, merged
from pwim_keras.progress import Quiet
from tests.tiny import TEST, TRAIN


def linked(links, count, threshold=0.5):
    """A pair that is not listed scores 0."""
    pairs = np.array(list(links), int).reshape(-1, 2).T
    edges = Edges(pairs, np.array(list(links.values()), "f4"), np.ones(len(links)))

    def score(some):
        return np.array([links.get(pair, 0) for pair in zip(*some.tolist(), strict=True)], "f4")

    return merged(np.arange(count), edges, score, threshold)


def random_words(random, count):
    return ["".join(random.choice(list("abcdefghijklmnop"), 6)) for _ in range(count)]


def candidate_rows(texts, k):
    pool = Pool(texts)
    return np.sort(pool.first_rows[within(pool, k, Quiet(), Workers()).pairs], axis=0)


def test_a_chain_of_links_does_not_become_one_cluster():
    assert np.bincount(linked({(i, i + 1): 0.9 for i in range(99)}, 100)).max() == 2


def test_a_text_that_weakly_matches_two_groups_does_not_join_them():
    groups = [range(5), range(5, 10)]
    links = {(i, j): 0.95 for group in groups for i in group for j in group if i < j}
    cluster = linked(links | {(i, 10): 0.6 for i in range(10)}, 11)
    assert [len(set(cluster[group])) for group in groups] == [1, 1]
    assert cluster[0] != cluster[5]


def test_a_loosely_worded_entity_stays_together_though_no_row_matches_all_the_others():
    links = {(i, j): 0.1 if j - i == 3 else 0.9 for i in range(6) for j in range(i + 1, 6)}
    assert set(linked(links, 6)) == {0}


@pytest.mark.parametrize("seed", range(20))
def test_the_clusters_are_those_of_scipys_average_linkage(seed, monkeypatch):
    monkeypatch.setattr(linkage, "_BANDS", 500)
    monkeypatch.setattr(linkage, "_PROBES", 100)
    points = np.random.default_rng(seed).normal(size=(12, 2))
    scores = np.exp(-pdist(points))
    links = dict(zip(itertools.combinations(range(12), 2), scores, strict=True))
    expected = hierarchy.fcluster(hierarchy.linkage(1 - scores, "average"), 0.5, "distance")
    found = linked(links, 12)
    assert ((found[:, None] == found) == (expected[:, None] == expected)).all()


def test_candidates_find_misspelt_and_unspaced_copies_without_listing_all_pairs(monkeypatch):
    monkeypatch.setattr(index, "_VISITS", np.array([50, 50]))
    random = np.random.default_rng(0)
    texts = [f"the {' '.join(random_words(random, 5))}" for _ in range(200)]
    texts += ["".join(map(chr, random.integers(0x4E00, 0x4F00, 12))) for _ in range(100)]
    copies = [f"{text[:7]}{text[8:]} https://t.co/{n}" for n, text in enumerate(texts)]
    pairs = candidate_rows([*texts, *copies], 2)
    assert {(n, n + 300) for n in range(300)} <= set(zip(*pairs.tolist(), strict=True))
    assert pairs.shape[1] < 600 * 4


def test_a_group_far_larger_than_the_shortlist_stays_together():
    random = np.random.default_rng(0)
    message = "win a brand new phone today just follow and share this post"
    texts = [f"{message} {word}" for word in random_words(random, 400)]
    texts += [" ".join(random_words(random, 8)) for _ in range(4000)]
    pairs = candidate_rows(texts, 5)

    def score(some):
        return (some < 400).all(axis=0).astype("f4")

    centres = merged(
        np.arange(4400), Edges(pairs, score(pairs), np.ones(pairs.shape[1])), score, 0.5
    )
    assert np.bincount(centres).max() >= 360


def test_dedupe_gives_the_scores_that_the_matcher_gives(matcher):
    texts = [*TEST.text_a[:15], "", *TEST.text_b[:15], " ", f" {TEST.text_a[3].upper()}"]
    found = matcher.dedupe(texts)
    members = np.flatnonzero(found.score < 1)
    assert len(members) > 3
    expected = matcher.score(
        *([texts[r] for r in rows] for rows in (members, found.representative[members]))
    )
    np.testing.assert_allclose(found.score[members], expected, atol=1e-5)
    assert found.cluster[-1] == found.cluster[3]
    assert found.size[[15, 31]].tolist() == [1, 1]
    assert list(dict.fromkeys(found.cluster)) == list(range(1, found.cluster.max() + 1))
    assert found.size.tolist() == [list(found.cluster).count(number) for number in found.cluster]


@pytest.mark.parametrize("texts", [[], [""], ["one"], ["one", "ONE"]])
def test_dedupe_takes_lists_with_nothing_to_score(matcher, texts):
    assert matcher.dedupe(texts).cluster.tolist() == [1] * len(texts)


@pytest.mark.parametrize("threshold", [-0.1, 50, float("nan")])
def test_a_threshold_off_the_scale_is_refused(matcher, threshold):
    with pytest.raises(InputError, match="from 0 to 1"):
        matcher.dedupe(["a", "b"], threshold)


def test_clusters_do_not_depend_on_the_order_of_the_rows(matcher):
    texts = [*TRAIN.text_a, *TRAIN.text_b, *TRAIN.text_a[:20]]

    def clusters(rows):
        found = matcher.dedupe(rows, shortlist=5)
        return {text: rows[at] for text, at in zip(rows, found.representative, strict=True)}

    assert clusters(texts) == clusters(np.random.default_rng(0).permutation(texts).tolist())
    assert len(set(clusters(texts).values())) < 280


def test_with_ordered_texts_a_duplicate_has_to_match_both_ways(scripted):
    setup, pool = scripted(lambda a, b: 0.9 if a < b else 0.1, ordered=True), Pool(["a", "b"])
    assert grouping.dedupe(setup, pool, 0.5, 5).size.tolist() == [1, 1]
    assert grouping.dedupe(setup, pool, 0.1, 5).size.tolist() == [2, 2]
