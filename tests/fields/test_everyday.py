"""Tables whose rows are alike by design."""

import random
from itertools import product

import numpy as np
import pandas as pd
import pytest

import pwim_keras
from tests.people import ENTITIES, PEOPLE, f1, strangers, table, with_duplicates, word

DICE, NOTES = random.Random(5), random.Random(6)
STEMS = [word(DICE) for _ in range(12)]


def twice(rows, rewritten, every=5):
    return [[row, rewritten(row)][: 1 + (at % every == 0)] for at, row in enumerate(rows)]


def flats(streets, houses=(3, 7)):
    return [
        {"address": f"Flat {flat}, {house} {street} Street"}
        for street, house, flat in product(streets, houses, range(1, 9))
    ]


def abbreviated(row):
    return {"address": row["address"].upper().replace(",", "").replace("STREET", "ST")}


def busy(row):
    day = f"202{DICE.randrange(5)}-0{DICE.randint(1, 9)}-1{DICE.randrange(10)}"
    own = {f"tag {at}": DICE.choice(STEMS[at : at + 5]) for at in range(6)}
    return row | own | {"seen": day, "owed": f"{DICE.random() * 900:.2f}", "call": word(DICE, 4)}


def very_busy(row):
    makers = (
        lambda: word(NOTES),
        lambda: f"20{NOTES.randrange(10, 25)}-0{NOTES.randint(1, 9)}-1{NOTES.randrange(10)}",
        lambda: str(NOTES.randrange(10**5)),
        lambda: " ".join(NOTES.sample(STEMS, 4)),
        lambda: NOTES.choice(STEMS[:3]),
    )
    return {f"note {at}": makers[at % 5]() for at in range(30)} | row


def contacts():
    dice = random.Random(8)
    for at, row in enumerate(strangers(150)):
        first, last = row["name"].lower().split()
        own = {"name": row["name"], "phone": f"0161 {dice.randrange(10**6, 10**7)}"}
        users = [f"{first}.{last}", f"{first}.{last}" if at % 3 else f"{last[0]}{first}{at}"]
        yield [
            own | {"email": f"{users[0]}@example.org", "street": row["street"]},
            own | {"email": f"{users[1]}@example.org", "street": ""},
        ][: 1 + at % 2]


TABLES = {
    "volumes": twice(
        [{"title": f"The {stem} Chronicles, Book {n}"} for stem, n in product(STEMS, range(1, 13))],
        lambda row: {"title": row["title"].replace("The ", "").replace(", Book", " - book")},
    ),
    "tins": twice(
        [
            {"item": f"{stem} wall paint {colour} {size}"}
            for stem, colour, size in product(
                STEMS, ("white", "sage", "ochre"), ("1L", "2.5L", "25L")
            )
        ],
        lambda row: {"item": row["item"].replace("1L", "1000 ml").replace("5L", "5 litres")},
    ),
    "a CRM's own columns": [[*map(busy, own)] for own in with_duplicates(strangers(120))],
    "thirty idle columns": [[*map(very_busy, own)] for own in with_duplicates(strangers(120))],
    "a second e-mail address": [*contacts()],
}


def machines(batches=14):
    dice = random.Random(2)
    for batch in range(batches):
        own = {"model": f"{STEMS[batch % 5]} Book {batch % 3 + 4}00", "site": dice.choice(STEMS)}
        own |= {"bought": f"2021-0{batch % 9 + 1}-1{batch % 7}", "order": f"PO-{batch * 37 + 410}"}
        for _ in range(dice.randint(6, 18)):
            serial = "".join(dice.choices("ABCDEFGHJK0123456789", k=8))
            yield own | {"serial": serial, "user": f"{word(dice, 2)} {word(dice)}"}


TABLES["machines that were bought together"] = twice(
    [*machines()], lambda row: row | {"serial": row["serial"].lower(), "order": ""}
)


@pytest.mark.parametrize("name", TABLES)
def test_siblings_stay_apart_and_duplicates_meet(name):
    frame, entities = table(TABLES[name])
    assert f1(entities, pwim_keras.dedupe(frame)) >= 0.95


def test_relatives_stay_apart_among_many_idle_columns_when_no_row_repeats():
    dice, rows = random.Random(4), []
    for home in strangers(60):
        last, phone = home["name"].split()[1], f"0161 {dice.randrange(10**6, 10**7)}"
        for first in (word(dice), word(dice)):
            own = {
                "first": first,
                "last": last,
                "email": f"{first}{dice.randrange(99)}@example.org",
            }
            rows.append(very_busy(own | {"street": home["street"], "phone": phone}))
    assert pwim_keras.dedupe(pd.DataFrame(rows)).cluster.is_unique


@pytest.mark.xfail(strict=True, reason="it mixes up like streets, and two numbers in either order")
def test_every_flat_of_some_houses_is_told_apart():
    frame, entities = table(twice(flats(STEMS), abbreviated))
    assert f1(entities, pwim_keras.dedupe(frame)) >= 0.95


def test_the_flats_of_one_house_stay_apart():
    frame, _ = table(twice(flats(STEMS, (23, 27)), abbreviated))
    flat = frame.address.str.extract(r"(\d+)")[0]
    assert flat.groupby(pwim_keras.dedupe(frame).cluster).nunique().max() == 1


def test_a_flat_whose_partner_is_absent_does_not_take_its_neighbour():
    left = pd.DataFrame(rows := flats(STEMS, (23, 27)))
    right = pd.DataFrame(
        [{"id": at + 1, **abbreviated(own)} for at, own in enumerate(rows) if at % 3]
    )
    links = pwim_keras.link(left, right)
    assert links.left_id.tolist() == links.right_id.tolist() == right.id.tolist()


def test_which_of_two_equal_rows_is_linked_does_not_depend_on_their_order():
    left = pd.DataFrame(
        [{"id": f"{c}{at}", **own} for at, own in enumerate(strangers(30)) for c in "ab"]
    )
    right = pd.DataFrame(strangers(30))
    one, other = (pwim_keras.link(own, right, one_to_one=True) for own in (left, left[::-1]))
    assert sorted(one.left_id) == sorted(other.left_id)


def test_strangers_whose_names_were_read_in_the_wrong_encoding_stay_apart():
    dice, people = random.Random(3), strangers(150)
    for row in people[::5]:
        for column in ("name", "street"):
            text = " ".join("".join(dice.choices("абвгдеиклмнопрст", k=7)) for _ in range(2))
            row[column] = text.encode().decode("latin-1")
    frame, entities = table(with_duplicates(people, 7))
    assert f1(entities, pwim_keras.dedupe(frame)) >= 0.95


def test_two_strangers_of_one_town_stay_apart():
    rows = {"name": ["Peter Hall", "Susan Wood"], "town": ["Derby"] * 2, "land": ["England"] * 2}
    assert pwim_keras.dedupe(pd.DataFrame(rows)).cluster.tolist() == [1, 2]


@pytest.mark.parametrize("right_ones", [0, 4, 19])
def test_a_wrong_yes_joins_two_entities_at_most_and_is_named(right_ones, caplog):
    pairs = [PEOPLE.id[at == ENTITIES].tolist()[:2] for at in range(4, 80, 4)]
    labels = [
        (*own, 1) if at % 2 else (own[0], pairs[at - 1][0], 0) for at, own in enumerate(pairs)
    ]
    a, b = (PEOPLE.id[at == ENTITIES].iloc[0] for at in (0, 2))
    given = pd.DataFrame(
        [*labels[:right_ones], (a, b, 1)], columns=["left_id", "right_id", "label"]
    )
    with caplog.at_level("INFO", "pwim_keras"):
        grouped = pwim_keras.dedupe(PEOPLE, labels=given)
    others = ~np.isin(ENTITIES, (0, 2))
    assert f1(ENTITIES[others], grouped[others]) >= f1(
        ENTITIES[others], pwim_keras.dedupe(PEOPLE)[others]
    )
    assert f"ids '{a}' and '{b}': yes" in caplog.text
