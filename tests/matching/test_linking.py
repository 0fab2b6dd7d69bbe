import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit

from pwim_keras import InputError
from pwim_keras.blocking.pool import Pool
from pwim_keras.matching import linking
from pwim_keras.matching.linking import link
from tests.tiny import LEFT, MATCHES, RIGHT

TRUE = {(each["left_id"], each["right_id"]) for each in MATCHES}


def links_of(setup, one_to_one=False, k=None):
    found = link(setup, Pool(list("012")), Pool(list("0123")), 0.5, one_to_one, k, 20)
    return list(zip(found.left.tolist(), found.right.tolist(), strict=True))


@settings(max_examples=30, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(st.floats(0.01, 0.99), min_size=12, max_size=12))
def test_one_to_one_is_the_best_of_all_assignments(scripted, scores):
    gains = logit(np.reshape(scores, (3, 4)))
    found = links_of(scripted(lambda a, b: expit(gains[int(a), int(b)])), one_to_one=True)
    best = max(gains[range(3), own].clip(0).sum() for own in itertools.permutations(range(4), 3))
    assert sum(gains[pair] for pair in found) == pytest.approx(best, abs=1e-4)
    assert all(len({*side}) == len(found) for side in zip(*found, strict=True))


def test_a_left_row_keeps_only_its_best_link_if_the_labels_were_like_that(scripted):
    def score(a, b):
        return {"01": 0.7, "02": 0.9, "22": 0.6}.get(a + b, 0.1)

    assert links_of(scripted(score)) == [(0, 2), (0, 1), (2, 2)]
    assert links_of(scripted(score, best_only=True)) == [(0, 2), (2, 2)]
    assert links_of(scripted(score, best_only=True), k=2) == links_of(scripted(score))


def test_the_catalogues_are_linked_whatever_the_order_of_their_rows(linker):
    def ids(left, right):
        found = linker.link(pd.DataFrame(left), right, one_to_one=True)
        return {
            (left[a]["id"], right[b]["id"]) for a, b in zip(found.left, found.right, strict=True)
        }

    found = ids(LEFT, RIGHT)
    assert 2 * len(found & TRUE) / (len(found) + len(TRUE)) > 0.85
    assert ids(LEFT[::-1], RIGHT[::-1]) == found


def test_records_are_frames_or_dicts_and_a_plain_string_is_the_main_field(linker):
    expected = linker.score(LEFT[:5], RIGHT[:5])
    frames = pd.DataFrame(LEFT[:5]).iloc[:, ::-1], pd.DataFrame(RIGHT[:5]).rename(columns=str.upper)
    np.testing.assert_array_equal(linker.score(*frames), expected)
    assert linker.score(["kettle k2"], RIGHT[:1]) == linker.score(
        [{"name": "kettle k2"}], RIGHT[:1]
    )
    assert linker.explain(LEFT[0], frames[1].iloc[0]).score == pytest.approx(expected[0], abs=1e-5)
    with pytest.raises(InputError, match="no field 'price'"):
        linker.score(frames[0].drop(columns="price"), frames[1])


def test_suggestions_are_new_distinct_and_of_both_kinds(linker):
    first = linker.suggest(LEFT, RIGHT, 20)
    done = list(zip(first.left.tolist(), first.right.tolist(), strict=True))
    second = linker.suggest(LEFT, RIGHT, 20, skip=done)
    assert len({*done, *zip(second.left.tolist(), second.right.tolist(), strict=True)}) == 40
    assert 3 <= sum((LEFT[a]["id"], RIGHT[b]["id"]) in TRUE for a, b in done) <= 17


def test_k_counts_rows_even_where_they_are_copies(scripted):
    left, right = Pool(["a"]), Pool(["b", "B", "b", "c"])
    setup = scripted(lambda a, b: 0.9 if b.lower() == "b" else 0.8)
    assert link(setup, left, right, 0.5, False, 1, 20).right.tolist() == [0]
    assert link(setup, left, right, 0.5, False, 4, 20).right.tolist() == [0, 1, 2, 3]


def test_one_to_one_gives_the_solver_a_few_components_at_a_time(scripted, monkeypatch):
    sizes, solve = [], linking._best_matching
    monkeypatch.setattr(linking, "_LINKS_AT_ONCE", 20)
    monkeypatch.setattr(
        linking, "_best_matching", lambda a, *rest: sizes.append(len(a)) or solve(a, *rest)
    )
    pool = Pool([f"kind{n // 2:03} part{n % 2}" for n in range(200)])
    setup = scripted(lambda a, b: 0.9 if a == b else 0.7 if a[:7] == b[:7] else 0.1)
    found = link(setup, pool, Pool(pool.rows), 0.5, True, None, 20)
    assert found.left.tolist() == found.right.tolist() == list(range(200))
    assert max(sizes) <= 24
