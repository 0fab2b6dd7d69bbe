"""One call and no labels, on tables that would mislead a matcher."""

import random

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pwim_keras
from pwim_keras import InputError, runs
from pwim_keras.data.sample import sample_people
from tests.people import ENTITIES, PEOPLE, f1, strangers, table, with_duplicates, word
from tests.tiny import LEFT, MATCHES, RIGHT, rows_of

DICE, SOME, OTHERS = random.Random(2), strangers(60), strangers(30, 1)


def written_anew(row):
    first, last = row["name"].split()
    year, month, day = row["born"].split("-")
    phone = "+44 " + row["phone"][1:].replace(" ", "-")
    return row | {"name": f"{first[0]}. {last}", "born": f"{day}/{month}/{year}", "phone": phone}


def relative(row, other):
    return row | {"name": f"{word(DICE, 2)} {row['name'].split()[1]}", "born": other["born"]}


def imported(row, entity):
    batch = DICE.randrange(4)
    about = {"source": f"nightly export of the legacy customer system, part {batch}"}
    return row | about | {"loaded": f"2024-03-0{batch + 1} 02:00:00", "tax_id": f"X{entity * 7919}"}


TRAPS = {
    "slips and gaps": with_duplicates(SOME),
    "placeholders": with_duplicates(SOME)
    + [
        [dict.fromkeys(row, blank) | {"name": row["name"]}]
        for row, blank in zip(OTHERS, ["unbekannt", "\\N", "?"] * 10, strict=True)
    ],
    "almost empty": with_duplicates(SOME) + [[{"town": row["town"]}] for row in SOME[:30]],
    "households": with_duplicates(SOME, 3)
    + [[relative(*each)] for each in zip(SOME[1::3], OTHERS, strict=False)],
    "formats": [[row, written_anew(row)][: 1 + at % 2] for at, row in enumerate(SOME)],
    "import columns": [
        [imported(row, at) for row in own] for at, own in enumerate(with_duplicates(SOME))
    ],
}


@pytest.mark.parametrize("trap", TRAPS)
def test_a_misleading_table_is_grouped_rightly(trap):
    frame, entities = table(TRAPS[trap])
    assert f1(entities, pwim_keras.dedupe(frame)) >= 0.95


def test_strangers_are_not_merged():
    assert pwim_keras.dedupe(table([[row] for row in SOME])[0]).cluster.is_unique


def test_kinds_come_from_values_and_columns_about_the_import_get_no_weight(tmp_path):
    frame = table(TRAPS["import columns"])[0]
    names = {"born": "phone", "phone": "born"}
    pwim_keras.dedupe(frame.rename(columns=names), run=tmp_path / "run")
    run = runs.open_run(tmp_path / "run")
    found = dict(zip(map(str, run.vocabulary.fields), run.record.columns, strict=True))
    assert [found[name].kind for name in ("name", "phone", "born", "tax_id")] == [
        "name",
        "date",
        "phone",
        "code",
    ]
    assert found["source"].weight == found["loaded"].weight == 0 < found["tax_id"].weight


def test_the_order_of_the_rows_changes_nothing():
    one, other = (pwim_keras.dedupe(own).sort_values("id") for own in (PEOPLE, PEOPLE[::-1]))
    assert pd.factorize(one.cluster)[0].tolist() == pd.factorize(other.cluster)[0].tolist()
    assert one.score.tolist() == pytest.approx(other.score.tolist(), abs=1e-5)


@pytest.mark.parametrize(
    ("names", "clusters"),
    [
        (["Ann Lee"], [1]),
        (["Ann Lee", "ann lee", ""], [1, 1, 2]),
        (["Ann Lee", "Bo Young"], [1, 2]),
    ],
)
def test_the_smallest_tables(names, clusters):
    assert pwim_keras.dedupe(pd.DataFrame({"name": names})).cluster.tolist() == clusters


def test_a_frame_comes_back_as_the_same_kind_with_its_own_index_and_columns():
    frame = PEOPLE.assign(cluster="mine").set_axis(range(900, 900 + len(PEOPLE)))
    grouped = pwim_keras.dedupe(frame)
    pd.testing.assert_frame_equal(grouped[frame.columns], frame)
    lazy = pwim_keras.dedupe(pl.from_pandas(PEOPLE).lazy())
    assert isinstance(lazy, pl.LazyFrame)
    assert lazy.collect()["cluster"].to_list() == grouped.pwim_cluster.tolist()
    with pytest.raises(InputError, match="pandas or polars"):
        pwim_keras.dedupe(["a", "b"])


@pytest.mark.parametrize("frame_of", [pd.DataFrame, pl.DataFrame])
def test_two_tables_are_linked_though_their_columns_have_other_names(frame_of):
    right = [
        {"key": f"r{at}", **{f"their {k}": v for k, v in written_anew(row).items()}}
        for at, row in enumerate(SOME[20:] + OTHERS)
    ]
    links = pwim_keras.link(
        frame_of([{"id": at, **row} for at, row in enumerate(SOME)]), frame_of(right)
    )
    assert isinstance(links, frame_of)
    assert list(zip(links["left_id"], links["right_id"], strict=True)) == [
        (at + 20, f"r{at}") for at in range(40)
    ]
    assert list(links["left_street"]) == list(links["right_their street"])


def test_a_run_on_two_tables_does_not_merge_the_distinct_rows_of_one(linker, tmp_path):
    start = pwim_keras.train(left=LEFT, right=RIGHT, out=tmp_path / "run")
    links = pwim_keras.link(pd.DataFrame(LEFT), pd.DataFrame(RIGHT), matcher=start)
    found = {*zip(links.left_id, links.right_id, strict=True)}
    assert len(found & {tuple(each.values()) for each in MATCHES}) > 0.8 * len(MATCHES)
    for matcher in (start, linker):
        assert matcher.dedupe(LEFT).cluster.max() >= 0.97 * len(LEFT)


def test_the_command_claims_no_accuracy_and_its_run_is_an_ordinary_one(pwim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PEOPLE.to_csv("people.csv", index=False)
    said = pwim("dedupe", "people.csv", "--out", "a.csv", "--run", "run").err
    assert "doubtful" in said
    assert "Nothing has been labelled" in said
    fitted = pwim("fit", "--left", "people.csv", "--out", "other")
    report = (tmp_path / "other/report.html").read_text()
    assert not [
        word for word in ("F1", "precision") if word in said + fitted.out + fitted.err + report
    ]
    assert pwim("dedupe", "other", "--out", "b.csv", "people.csv").status == 0
    assert rows_of(tmp_path / "a.csv") == rows_of(tmp_path / "b.csv")
    assert f1(ENTITIES, pd.read_csv("a.csv")) > 0.95
    assert (
        "already been fitted" in pwim("dedupe", "people.csv", "--out", "a.csv", "--run", "run").err
    )
    PEOPLE[1:].to_csv("fewer.csv", index=False)
    for words, cause in (
        (["fewer.csv", "--run", "run"], "holds another run"),
        (["run"], "Give a table after it"),
        (["people.csv", "--out", "x.csv", "--merged", "x.csv"], "written twice"),
    ):
        result = pwim("dedupe", *words)
        assert (result.status, cause in result.err) == (2, True)


def test_labels_teach_what_the_rows_cannot_and_the_estimate_covers_the_truth(tmp_path):
    """Here a household is one entity."""
    groups = [
        [row, relative(row, other)]
        for row, other in zip(strangers(150), strangers(150, 1), strict=True)
    ]
    frame, entities = table(groups + with_duplicates(strangers(60, 3)))
    before = f1(entities, pwim_keras.dedupe(frame, run=tmp_path / "start"))
    asked = pwim_keras.Matcher.load(tmp_path / "start").suggest(frame)
    is_match = entities[asked.left] == entities[asked.right]
    labels = {
        "left_id": frame.id.to_numpy()[asked.left],
        "right_id": frame.id.to_numpy()[asked.right],
        "label": 1 * is_match,
    }
    matcher = pwim_keras.train(labels, left=frame, out=tmp_path / "run")
    cluster = matcher.dedupe(frame).cluster
    assert f1(entities, {"cluster": cluster}) >= max(before, 0.98)
    made, true = (np.triu(own[:, None] == own, 1) for own in (cluster, entities))
    estimate = runs.read_record(tmp_path / "run").estimate
    for name, whole in (("precision", made), ("recall", true)):
        assert estimate[name][1] <= (made & true).sum() / whole.sum() <= estimate[name][2] + 0.005
    assert estimate["precision"][1] > 0.8


def test_titles_made_of_common_words_are_linked_and_only_where_they_have_a_match():
    teams = [word(DICE) for _ in range(30)]
    seasons = [(year, team) for year in range(1990, 2020) for team in teams]
    right = pd.DataFrame(
        {"title": [f"{year} {team} football team season" for year, team in seasons]}
    )
    left = pd.DataFrame({"title": [f"{team} soccer club in {year}" for year, team in seasons[::7]]})
    links = pwim_keras.link(left, right)
    assert (links.right_id - 1 == 7 * (links.left_id - 1)).sum() > 0.95 * len(left)
    others = right.drop(right.index[::7]).reset_index(drop=True)
    assert len(pwim_keras.link(left, others)) < 0.05 * len(left)


def test_few_of_the_samples_clusters_hold_relatives_though_names_are_few_and_often_initials():
    grouped = pwim_keras.dedupe(pd.DataFrame(sample_people()))
    years = grouped.born.str.extract(r"(\d{4})")[0].groupby(grouped.cluster).nunique()
    assert (years > 1).sum() <= 0.05 * len(years)
    assert len(years) <= 300
