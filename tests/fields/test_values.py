"""How the model of fields reads and compares values."""

import doctest
import json
import shutil
from datetime import date
from pathlib import Path

import keras
import numpy as np
import phonenumbers
import pytest
import tensorflow as tf
from anyascii import anyascii
from babel.dates import format_date
from numpy.testing import assert_allclose

from pwim_keras import Matcher
from pwim_keras.data.records import record_of_cells
from pwim_keras.fields import judge, spelling_vector
from pwim_keras.fields.canonical import canonical
from pwim_keras.fields.facts import Facts
from pwim_keras.fields.kinds import KINDS, columns_of, kind_of, mixes_scripts
from pwim_keras.fields.respellings import Reading
from tests.people import PEOPLE

ROWS = PEOPLE.drop(columns="id").to_dict("records")
TEXTS = [record_of_cells(row.values()) for row in ROWS]


def read(kind, *values, reading=Reading.RESPELT):
    facts = Facts.blank(1).learned(kinds=[KINDS.index(kind)], day_first=[1], reading=[reading])
    texts, _ = canonical(tf.constant(values), tf.zeros(len(values), tf.int32), facts)
    return [text.decode() for text in texts.numpy()]


@pytest.mark.parametrize(
    ("kind", "same", "other"),
    [
        (
            "date",
            ["1984-03-07", "07/03/1984", "7 Mar 1984", "March 7th, 1984", "19840307", "7.3.84"],
            "1984-07-03",
        ),
        ("phone", ["+44 20 7946 0958", "(020) 7946-0958", "02079460958 x12"], "020 7946 0959"),
        ("code", ["SW1A 1AA", "sw1a1aa", "SW1A-1AA"], "SW1A 1AB"),
        ("code", ["02134", "2134", "2134.0"], "21340"),
        ("amount", ["$1,200.50", "1.200,5 €", "1200.5"], "120.05"),
        ("name", ["Zoë O'Brien", "ZOE  OBRIEN", "zoe o’brien"], "Zoe Brien"),
        ("name", ["2.5 mg", "2,5MG"], "25 mg"),
        ("name", ["1/2 inch", '1/2"'], "12 inch"),
        ("name", ["C++"], "C#"),
        ("name", ["S21+", "s21 Plus"], "S21"),
        ("category", ["A+"], "A-"),
        ("name", ["4pk", "Pack of 4", "4-pack"], "14 pack"),
        ("name", ["1L", "1000ml", "1 litre", "1.0 l"], "100ml"),
        ("name", ["0.5 kg", "500 g"], "0.5 lb"),
        ("name", ["Fund III", "fund 3"], "Fund II"),
        ("code", ["2.5mg"], "25mg"),
        ("code", ["١٢٣٤٥", "12345"], "12346"),
        ("amount", ["(500.00)", "-500", "-$500.00", "500-"], "500.00"),
        ("amount", ["1.5k", "1,500"], "1.5M"),
        ("amount", ["1.500 €", "1500 EUR"], "1.5"),
        ("amount", ["5 kg", "5kg"], "5 lb"),
        ("coordinate", ["33.87 S", "-33.87"], "33.87° N"),
        ("date", ["7. März 2024", "2024年3月7日", "2024-03-07"], "7. Mai 2024"),
        (
            "date",
            ["2024-03-07 1:00 PM", "2024-03-07 13:00", "2024-03-07 1 pm"],
            "2024-03-07 1:00 AM",
        ),
        ("phone", ["212-555-0142", "+1 (212) 555 0142", "1-212-555-0142"], "312-555-0142"),
    ],
)
def test_a_value_written_another_way_is_the_same_value(kind, same, other):
    *found, last = read(kind, *same, other)
    assert len(set(found)) == 1
    assert last not in found


def test_months_of_any_language_are_read_as_babel_writes_them():
    days = [date(2024, month, 17) for month in range(1, 13)]
    for language in ("de", "fr", "es", "it", "pt", "nl", "pl", "ru", "el", "tr", "zh", "ja", "ko"):
        written = [format_date(day, "long", language) for day in days]
        assert kind_of([each.lower() for each in written]) == "date", written
        assert read("date", *written) == read("date", *map(str, days)), written


def test_a_phone_is_its_national_number_as_phonenumbers_has_it():
    forms = phonenumbers.PhoneNumberFormat
    for region in ("US", "GB", "DE", "FR", "IN", "BR", "JP", "AU", "NG", "PT", "FI", "AE", "CN"):
        number = phonenumbers.example_number(region)
        own = [forms.E164, forms.INTERNATIONAL, forms.NATIONAL]
        written = [phonenumbers.format_number(number, form) for form in own]
        assert read("phone", *written) == [str(number.national_number)] * 3, written


def test_a_field_that_mixes_scripts_is_read_as_anyascii_writes_it():
    names = ["Иван Петров", "김민수", "Γιώργος", "王小明", "محمد"]
    assert mixes_scripts([*names, "Ann Lee"])
    assert not mixes_scripts(names)
    assert read("name", *names, reading=Reading.ROMANISED) == read("name", *map(anyascii, names))


@pytest.mark.parametrize(
    ("kind", "form"),
    [
        ("e-mail", "user{0}@example.org"),
        ("coordinate", "51.{0:04}"),
        ("name", "12.{0:04} 55.{0:04}"),
        ("name", "51.{0:04}, 0.{0:04}"),
        ("amount", "${0}.99"),
        ("code", "AB-{0}"),
        ("code", "978-0-306-{0:05}-7"),
        ("code", "192.168.{1}.{2}"),
        ("date", "0{1}/2{1}/19{2}"),
        ("phone", "(555) 010-{0:04}"),
        ("category", "kind {1}x"),
        ("free text", "a remark that goes on for longer than any name would, number {0}"),
    ],
)
def test_a_kind_is_judged_from_the_values(kind, form):
    (column,) = columns_of([[form.format(37 * n, n % 4 + 1, 10 + n % 80)] for n in range(200)])
    assert (column.kind, column.day_first) == (kind, kind != "date")


def test_names_that_programs_use_for_nothing_stay_names():
    assert record_of_cells(["Nan", "Na", "Null", "NaN", "NULL"]).split("\x1f") == [
        "Nan",
        "Na",
        "Null",
        "",
        "",
    ]


def test_a_score_depends_on_its_pair_alone_and_not_on_their_order(fields):
    a, b = TEXTS[:40], TEXTS[20:60]
    logits = fields._scorer.graph.logits
    together = logits(a, b)[0]
    assert_allclose(logits(b, a)[0], together, atol=1e-3)
    assert_allclose(
        [logits([x], [y])[0][0] for x, y in zip(a, b, strict=True)], together, atol=1e-3
    )


def test_a_rare_value_counts_for_more_and_a_clash_counts_against(fields):
    row = next(row for row in ROWS if all(row.values()))
    name = {"name": row["name"]}
    rare, common, missing, clash = (
        fields.explain(row, name | more).fields
        for more in ({"phone": row["phone"]}, {"town": row["town"]}, {}, {"born": "2001-02-03"})
    )
    assert rare[4].effect > common[3].effect > 0 > clash[1].effect
    assert [each.name for each in missing] == list(row)
    assert missing[0].effect > 5 * abs(missing[1].effect)


def test_text_that_was_not_read_gives_no_match(fields):
    a, b = (ROWS[0] | {"street": "x" * 5000 + end} for end in "ab")
    found = fields.predict([a, a], [b, a])
    assert (found.cut.tolist(), found.label.tolist()) == ([True, False], [0, 1])


def test_its_keras_model_takes_raw_strings_and_survives_saving(fields, tmp_path):
    fields.model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    a, b = TEXTS[:30], [TEXTS[0], *TEXTS[:29]]
    assert_allclose(loaded([tf.constant(a), tf.constant(b)])[:, 1], fields.score(a, b), atol=1e-5)


def test_the_shipped_network_knows_other_spellings(fields):
    def cosine(a, b):
        codes = [[*map(ord, word.ljust(20, "\0"))] for word in (a, b)]
        return float(np.prod(fields._scorer.graph.network.spelling(np.array(codes)), 0).sum())

    for word, same, other in (
        ("william", "bill", "walter"),
        ("ivanov", "иванов", "петров"),
        ("street", "st", "sweet"),
    ):
        assert cosine(word, same) > cosine(word, other) + 0.1


@pytest.mark.parametrize("module", [judge, spelling_vector])
def test_docstring_example_is_true(module):
    result = doctest.testmod(module, extraglobs={"np": np})
    assert (result.failed, result.attempted) == (0, 1)


def test_a_stored_run_and_its_index_answer_as_they_did(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "stored/fields-3", tmp_path / "stored")
    expected, matcher = (
        json.loads((folder / "expected.json").read_text("utf-8")),
        Matcher.load(folder / "run"),
    )
    assert_allclose(matcher.score(expected["a"], expected["b"]), expected["score"], atol=1e-4)
    with matcher.index(folder / "index") as index:
        found = {
            index.ids[each.position]: each.score
            for each in matcher.rank(expected["b"][0], index, 3)
        }
    assert found == pytest.approx(expected["ranked"], abs=1e-4)
