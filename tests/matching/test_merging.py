from random import Random

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pwim_keras
from pwim_keras import InputError
from tests.people import PEOPLE, strangers, word
from tests.tiny import rows_of


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["Smith", "Smtih", "smith", "Smith"], "Smith"),
        (["J.", "J", "John"], "John"),
        (["Smith", "Smith", "Smithh"], "Smith"),
        (["unknown", "unknown", "N/A", "?", "Leeds"], "Leeds"),
        (["Lindon", "London", "Londn"], "London"),
        (["unknown", ""], "unknown"),
        (["Blank", "Blank", "Blnak"], "Blank"),
        (["A+", "A-", "A+"], "A+"),
        (["✓", ""], "✓"),
        (["Nan", ""], "Nan"),
    ],
)
def test_a_field_takes_its_most_agreed_on_most_complete_value(values, expected):
    for own in (values, values[::-1]):
        merged = pwim_keras.merge(pl.DataFrame({"name": own, "cluster": [7] * len(own)}))
        assert merged.to_dicts() == [{"cluster": 7, "cluster_size": len(own), "name": expected}]


def test_prefer_takes_each_value_from_the_newest_row_that_has_one():
    rows = {
        "town": ["Bath", "Bath", "York", ""],
        "seen": ["30/01/2020", "", "02/03/2021", "01/04/2021"],
    }
    grouped = pd.DataFrame({**rows, "cluster": 1}, index=[9, 8, 7, 6])
    assert pwim_keras.merge(grouped).town.tolist() == ["Bath"]
    assert pwim_keras.merge(grouped, prefer="seen").iloc[0].tolist() == [1, 4, "York", "01/04/2021"]
    with pytest.raises(InputError, match="day or the month"):
        pwim_keras.merge(grouped[1:], prefer="seen")


def test_the_command_writes_the_rows_that_python_gives(pwim, fields_folder, fields, tmp_path):
    PEOPLE.to_csv(tmp_path / "people.csv", index=False)
    pwim("dedupe", fields_folder, tmp_path / "people.csv", "--merged", tmp_path / "merged.csv")
    expected = pwim_keras.merge(pwim_keras.dedupe(PEOPLE, matcher=fields))
    assert rows_of(tmp_path / "merged.csv") == expected.fillna("").astype(str).to_dict("records")
    assert list(expected) == ["cluster", "cluster_size", *PEOPLE.columns, "doubtful"]


@pytest.mark.parametrize("seed", range(5))
def test_every_merged_cell_is_one_of_its_clusters_and_is_empty_only_if_all_are(seed):
    random = np.random.default_rng(seed)
    answers = ["yes", "no", "none", "?", "", "N/A", "0", "-", "NULL"]
    frame = pd.DataFrame(
        {
            "id": [f"r{at}" for at in range(200)],
            "town": [random.choice(["Leeds", word(Random(at))]) for at in range(200)],
            "owed": [random.choice(["0.00", f"{at}.50"]) for at in range(200)],
            **{name: random.choice(answers, 200) for name in ("post", "mail", "text")},
            "cluster": random.integers(150, size=200),
            "cluster_size": 1,
            "representative": "",
            "score": 1.0,
            "added later": random.choice(["Blank", ""], 200),
        }
    )
    merged = pwim_keras.merge(frame).set_index("cluster")
    own = frame.drop(columns=["cluster_size", "representative", "score"]).set_index("cluster")
    assert list(merged) == ["cluster_size", *own]
    for name in own:
        for cluster, cells in own[name].groupby("cluster"):
            assert merged[name][cluster] in ({*cells} - {""} or {""})


def test_a_merged_row_has_the_id_of_the_row_that_gave_it_most():
    rows = {"id": [1, 2, 3], "name": ["Ann", "Ann Lee", "Ann Lee"], "town": ["", "York", ""]}
    assert pwim_keras.merge(pl.DataFrame({**rows, "cluster": [1] * 3})).row(0) == (
        *(1, 3),
        *(2, "Ann Lee", "York"),
    )


def test_an_address_comes_from_one_row_and_a_slip_is_still_outvoted():
    homes = [strangers(60, seed) for seed in (0, 1)]
    rows = [
        {
            "cluster": at,
            "name": old["name"][turn == 0 :],
            "street": home["street"],
            "town": home["town"],
        }
        for at, (old, new) in enumerate(zip(*homes, strict=True))
        for turn, home in enumerate([old, old, *[new if at % 2 else old] * 2])
    ]
    frame = pd.DataFrame(rows)[["name", "street", "town", "cluster"]]
    merged = pwim_keras.merge(frame)
    assert merged.name.tolist() == [own["name"] for own in homes[0]]
    assert len(merged.merge(frame.drop_duplicates(), on=[*frame])) == 60


@pytest.mark.parametrize(
    ("cells", "rule", "expected"),
    [
        (["$1,200.50", "(200.25)", "", "n/a", "3"], "sum", 1003.25),
        (["1.200", "0,50 €", "1.000,25"], "sum", 2200.75),
        (["9", "10", "unknown"], "max", "10"),
        (["31/01/2020", "01/02/2019"], "min", "01/02/2019"),
        (["Bo", "Bo Young", "not available"], "longest", "Bo Young"),
        (["b", "a", "b", ""], "all", "a; b"),
    ],
)
def test_a_rule_works_a_value_out_from_all_the_rows(cells, rule, expected):
    merged = pwim_keras.merge(pd.DataFrame({"x": cells, "cluster": 1}), take={"x": rule})
    assert merged.x.tolist() == [expected]
