"""Labels and columns that always hold, and numbers that last."""

import itertools

import numpy as np
import pandas as pd
import pytest

import pwim_keras
from pwim_keras import InputError, Matcher
from tests.people import ENTITIES, PEOPLE


@pytest.fixture
def by_start(scripted):
    """Texts match if they start alike."""
    return Matcher(scripted(lambda a, b: 0.9 if a[:4] == b[:4] else 0.1).scorer)


def frame_of(texts, **columns):
    return pd.DataFrame(
        {"id": range(len(texts)), "text": [f"{t} of them" for t in texts], **columns}
    )


def labels_of(*rows):
    return pd.DataFrame(rows, columns=["left_id", "right_id", "label"])


@pytest.mark.parametrize("seed", range(25))
def test_every_decision_holds_in_clusters_and_in_links(by_start, seed):
    random = np.random.default_rng(seed)
    entity = random.integers(4, size=14)
    source = [f"s{np.sum(entity[:at] == own)}" for at, own in enumerate(entity)]
    blank = random.random((2, 14)) < 0.6
    frame = frame_of(
        [f"{'abc'[at] * 4} {n}" for at, n in random.integers(3, size=(14, 2))],
        same=np.where(blank[0], "", entity),
        apart=np.where(blank[1], "", entity % 2),
        source=source,
    )
    pairs = [(a, 7 + b) for a, b in random.integers(7, size=(5, 2))]
    labels = labels_of(*((a, b, int(entity[a] == entity[b])) for a, b in pairs))
    rules = {"labels": labels, "same": "same", "apart": "apart", "unique_in": "source"}
    links = pwim_keras.link(frame[:7], frame[7:].reset_index(drop=True), matcher=by_start, **rules)
    component = np.arange(14)
    for a, b in zip(links.left_id, links.right_id, strict=True):
        component[component == component[a]] = component[b]
    cluster = pwim_keras.dedupe(frame, matcher=by_start, **rules).cluster
    for found, (a, b) in itertools.product(
        (cluster, component), itertools.combinations(range(14), 2)
    ):
        one, other = frame.iloc[a], frame.iloc[b]
        if (a, b) in pairs:
            assert (found[a] == found[b]) == (entity[a] == entity[b])
        if one.same == other.same != "" and (found is cluster or a < 7 <= b):
            assert found[a] == found[b]
        if one.source == other.source or {one.apart, other.apart} == {"0", "1"}:
            assert found[a] != found[b]


VAT = [f"GB{700_000_000 + 1_234_567 * at}" for at in range(9)]


@pytest.mark.parametrize(
    ("one", "same", "other", "rest"),
    [
        ("GB412345987", ["gb 412 3459 87", "412-3459-87"], "GB412345988", VAT),
        ("02134", ["2134", "2134.0"], "21340", [f"1000{at}" for at in range(9)]),
        ("+44 20 7946 0958", ["(020) 7946-0958", "+44 (0)20 79460958"], "+44 30 7946 0958", []),
        ("212-555-0142", ["(212) 555 0142"], "312-555-0142", []),
        ("1984-03-27", ["27/03/1984", "27 Mar 1984"], "1984-03-28", []),
        ("Ann.Lee@example.org", [" ann.lee@EXAMPLE.org"], "annlee@example.org", []),
        ("1,200.50", ["1200.5"], "-1200.50", []),
        ("2.5 mg", ["2.5 MG"], "25 mg", []),
        ("A+", ["a+"], "A-", []),
        ("10.1.11.200", [], "10.11.1.200", []),
        ("A-1-23", ["a-1-23"], "A-12-3", []),
    ],
)
def test_a_rule_sees_through_spelling_and_no_further(by_start, one, same, other, rest):
    keys = [one, *same, other, *rest]
    expected = [1] * (1 + len(same)) + list(range(2, 3 + len(rest)))
    strangers = frame_of([letter * 4 for letter in "abcdefghijklmnop"[: len(keys)]], key=keys)
    assert pwim_keras.dedupe(strangers, matcher=by_start, same="key").cluster.tolist() == expected
    alike = frame_of([f"aaaa {at}" for at in range(len(keys))], key=keys)
    assert pwim_keras.dedupe(alike, matcher=by_start, apart="key").cluster.tolist() == expected


@pytest.mark.parametrize("none", ["PENDING", "000000000", "999-999-999", "unknown", "?", "to come"])
def test_a_placeholder_is_no_value_to_a_rule_and_is_named(by_start, none, caplog):
    caplog.set_level("INFO", "pwim_keras")
    texts = [*(letter * 4 for letter in "abcdefghi"), "aaaa too", "yyyy", "zzzz"]
    frame = frame_of(texts, vat=[*VAT, *[none] * 3])
    found = pwim_keras.dedupe(frame, matcher=by_start, same="vat", apart="vat")
    assert found.cluster.tolist() == [*range(1, 10), 1, 10, 11]
    assert f"count as no value: {none!r}" in caplog.text


def test_a_code_is_one_however_many_rows_type_it_in_groups(by_start):
    spaced = [f"GB {own[2:5]} {own[5:9]} {own[9:]}" for own in VAT]
    keys = [*VAT, *spaced, "PENDING", "PENDING"]
    frame = frame_of([letter * 4 for letter in "abcdefghijklmnopqrst"], vat=keys)
    found = pwim_keras.dedupe(frame, matcher=by_start, same="vat")
    assert found.cluster.tolist() == [*range(1, 10), *range(1, 12)]


def test_same_does_not_join_the_strangers_who_were_given_the_offices_number(by_start):
    phones = [f"020 7946 {1000 + at}" for at in range(60)] + ["020 7000 4821"] * 20
    frame = frame_of([f"{at:04} x" for at in range(80)], phone=phones)
    assert pwim_keras.dedupe(frame, matcher=by_start, same="phone").cluster.is_unique


def test_a_no_parts_its_two_rows_and_no_others(by_start):
    frame = frame_of([f"aaaa {n}" for n in range(10)])
    sizes = pwim_keras.dedupe(frame, matcher=by_start, labels=labels_of((2, 5, "no"))).cluster_size
    assert sorted(sizes) == [1] + [9] * 9


def test_labels_that_contradict_each_other_are_refused_by_line(by_start, tmp_path):
    labels = labels_of((0, 1, "yes"), (3, 2, "unsure"), (1, 2, "yes"), (2, 0, "no"))
    labels.to_csv(tmp_path / "labels.csv", index=False)
    with pytest.raises(InputError, match=r"yes on lines 2, 4 .* no on line 5"):
        pwim_keras.dedupe(frame_of("abcd"), matcher=by_start, labels=tmp_path / "labels.csv")
    with pytest.raises(InputError, match=r"yes on row 1 .* apart="):
        pwim_keras.dedupe(
            frame_of("abcd", sex=[*"fmfm"]), matcher=by_start, labels=labels[:1], apart="sex"
        )


def test_numbers_outlast_sorting_new_rows_and_the_entities_that_leave(fields):
    is_new = ENTITIES >= 70
    first = pwim_keras.dedupe(PEOPLE[~is_new], matcher=fields)
    second = pwim_keras.dedupe(PEOPLE.sort_values("name"), matcher=fields, previous=first)
    assert second.cluster[first.index].tolist() == first.cluster.tolist()
    assert second.cluster[PEOPLE.index[is_new]].min() == first.cluster.max() + 1
    third = pwim_keras.dedupe(PEOPLE[~is_new], matcher=fields, previous=second)
    fourth = pwim_keras.dedupe(PEOPLE, matcher=fields, previous=third)
    assert fourth.cluster[is_new].min() == second.cluster.max() + 1


def test_rows_without_ids_are_known_by_their_values(fields):
    frame = PEOPLE.drop(columns="id")
    first = pwim_keras.dedupe(frame, matcher=fields)
    again = pwim_keras.dedupe(frame[::-1].reset_index(drop=True), matcher=fields, previous=first)
    assert again.cluster.tolist()[::-1] == first.cluster.tolist()


def test_only_new_rows_are_scored_and_only_they_merge_old_clusters(scripted):
    def score(a, b):
        return (
            0.99
            if "join" in a + b and "zzzz" not in a + b
            else 0.45
            if {a[0], b[0]} == {*"ab"}
            else 0.1
        )

    setup = scripted(score)
    matcher, texts = Matcher(setup.scorer), ["aaaa", "bbbb", *(f"zzzz {n}" for n in range(98))]
    first = pwim_keras.dedupe(frame_of(texts), matcher=matcher)
    setup.scorer.scored.clear()
    kept = pwim_keras.dedupe(frame_of(texts), matcher=matcher, previous=first, threshold=0.05)
    assert (kept.cluster.tolist(), sum(setup.scorer.scored)) == (first.cluster.tolist(), 0)
    joined = pwim_keras.dedupe(frame_of([*texts, "join"]), matcher=matcher, previous=first)
    assert joined.cluster[[0, 1, 100]].tolist() == [1, 1, 1]
    assert sum(setup.scorer.scored) <= 101


def test_the_command_reports_merges_and_splits(pwim, fields_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PEOPLE.to_csv("people.csv", index=False)
    pwim("dedupe", fields_folder, "people.csv", "--out", "first.xlsx")
    one, two = PEOPLE.id[ENTITIES == 0][:2]
    labels_of((one, two, "no"), (*PEOPLE.id[np.isin(ENTITIES, [1, 3])], "yes")).to_csv(
        "l.csv", index=False
    )
    said = pwim(
        "dedupe", fields_folder, "people.csv", "--previous", "first.xlsx", "--labels", "l.csv"
    ).err
    assert "0 new clusters, 1 merge and 1 split" in said
    assert (
        "no column 'cluster'"
        in pwim("dedupe", fields_folder, "people.csv", "--previous", "people.csv").err
    )
