from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from pwim_keras.blocking.pool import Pool
from pwim_keras.matching import cascade, deciding
from pwim_keras.matching.grouping import dedupe
from pwim_keras.matching.linking import link


def overlap(a, b):
    return expit(2 * len({*a.split()} & {*b.split()}) - 7)


def unforeseeable(a, b):
    return 0.9 if (int(a[-1]) + int(b[-1])) % 10 == 0 else 0.1


@pytest.mark.parametrize(("score", "most_scored"), [(overlap, 0.45), (unforeseeable, 1)])
def test_it_loses_under_one_match_in_a_hundred_and_skips_what_it_can(
    scripted, monkeypatch, score, most_scored
):
    monkeypatch.setattr(cascade, "_SAMPLE", 4000)
    random = np.random.default_rng(0)
    words = random.integers(10_000, 11_000, (4000, 8))
    changed = np.where(random.random(words.shape) < 0.4, random.permuted(words, axis=0), words)
    pools = [Pool([" ".join(map(str, row)) for row in table]) for table in (words, changed)]

    def links(on):
        setup = replace(scripted(score), cascade=on)
        found = link(setup, *pools, 0.5, False, None, 20)
        return {*zip(found.left, found.right, found.score, strict=True)}, sum(setup.scorer.scored)

    (some, scored), (every, candidates) = links(True), links(False)
    assert some <= every
    assert len(some) >= 0.99 * len(every) > 2000
    assert scored <= most_scored * candidates


def test_large_groups_are_found_whole_from_a_part_of_their_pairs(scripted, monkeypatch):
    monkeypatch.setattr(cascade, "_SAMPLE", 1000)
    monkeypatch.setattr(deciding, "_PAIRS_TO_GUESS", 0)
    random = np.random.default_rng(0)
    groups = np.repeat(random.integers(10_000, 99_999, (60, 6)), 50, axis=0)
    rows = np.c_[groups, random.integers(10_000, 99_999, (len(groups), 2))]
    pool, setup = Pool([" ".join(map(str, row)) for row in rows]), scripted(overlap)
    found = dedupe(setup, pool, 0.5, 100)
    assert found.cluster.tolist() == np.repeat(np.arange(1, 61), 50).tolist()
    members = np.flatnonzero(found.representative != np.arange(len(rows)))
    expected = [overlap(pool.rows[row], pool.rows[found.representative[row]]) for row in members]
    assert found.score[members] == pytest.approx(expected, abs=1e-5)
    assert sum(setup.scorer.scored) < 0.2 * 60 * 50 * 49 / 2
