from random import Random

import pandas as pd
import pytest

from pwim_keras import InputError
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.several import named, read_several
from pwim_keras.data.tables import read_sheets
from tests.people import EXPORTS, strangers

OPTIONS = ReadOptions(offered=())
LINED_UP = [
    {"crm": "first_name+last_name", "shop": "Full Name", "news": "Name"},
    {"crm": "email", "shop": "E-mail", "news": "Email Address"},
    {"crm": "phone", "shop": "Mobile"},
    {"crm": "street+town", "shop": "Shipping Address"},
]


def shared(tables):
    return [dict(each.sources) for each in tables.fields if len(each.sources) > 1]


def in_order(fields):
    return sorted(sorted(each.items()) for each in fields)


@pytest.mark.parametrize("seed", range(3))
def test_columns_are_lined_up_whatever_their_names_and_order(seed):
    chance, tables, names = Random(seed), {}, {}
    for source in chance.sample([*EXPORTS], 3):
        first, *rest = EXPORTS[source].columns
        names[source] = {
            f"c{at}": n for at, n in enumerate([first, *chance.sample(rest, len(rest))])
        }
        tables[source] = EXPORTS[source][[*names[source].values()]].set_axis(
            [*names[source]], axis=1
        )
    found = read_several(tables, OPTIONS)
    assert in_order(
        {source: "+".join(names[source][c] for c in own.split("+")) for source, own in each.items()}
        for each in shared(found)
    ) == in_order(LINED_UP)
    assert {"crm:1001", "shop:1001", "news:1"} <= {*found.left.ids}


def test_link_lines_up_too_and_a_stated_field_joins_columns():
    found = read_sheets(EXPORTS["crm"], EXPORTS["shop"], OPTIONS)
    assert [*map(str, found.fields)] == [f"{own['crm']}={own['shop']}" for own in LINED_UP]
    stated = ReadOptions(fields=["last_name+first_name=Full Name"])
    crm = EXPORTS["crm"].iloc[0]
    for tables in (
        read_sheets(EXPORTS["crm"], EXPORTS["shop"], stated),
        read_several({name: EXPORTS[name] for name in ("crm", "shop")}, stated),
    ):
        assert tables.left.texts[0] == f"{crm.last_name} {crm.first_name}"


def test_two_phone_columns_are_one_field():
    people = pd.DataFrame(strangers(80)).assign(mobile=[own["phone"] for own in strangers(80, 1)])
    one = people[["name"]].assign(tel=people.phone.where(people.index % 2 == 0, people.mobile))
    found = shared(read_several({"both": people, "one": one}, OPTIONS))
    assert [sorted(own["both"].split("|")) for own in found] == [["name"], ["mobile", "phone"]]


def test_tables_with_nothing_in_common_and_files_with_one_stem_are_refused():
    prices = pd.DataFrame({"net": [at * 1.25 for at in range(50)], "tax": [7, 19] * 25})
    with pytest.raises(InputError, match=r"prices .* has nothing in common"):
        read_several({**EXPORTS, "prices": prices}, OPTIONS)
    with pytest.raises(InputError, match="both be the source 'crm'"):
        named(["old/crm.csv", "new/crm.xlsx"])
