import pandas as pd
import polars as pl
import pytest

import pwim_keras
from pwim_keras import InputError
from tests.people import PEOPLE
from tests.tiny import rows_of


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["Smith", "Smtih", "smith", "Smith"], "Smith"),
        (["J.", "J", "John"], "John"),
        (["Smith", "Smith", "Smithh"], "Smith"),
        (["unknown", "unknown", "N/A", "?", "Leeds"], "Leeds"),
        (["Lindon", "London", "Londn"], "London"),
        (["unknown", ""], None),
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
    assert list(expected) == ["cluster", "cluster_size", *PEOPLE.columns[1:]]
