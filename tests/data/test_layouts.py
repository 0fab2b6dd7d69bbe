"""Records and labels as other tools and libraries keep them."""

import json

import pandas as pd
import polars as pl
import pytest

from pwim_keras import InputError, read_pairs
from pwim_keras.data.examples import read_examples
from pwim_keras.data.given import as_texts
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.records import Field
from pwim_keras.data.rows import open_rows
from pwim_keras.data.tables import read_sheets

NORTH = "id,name\n1,red kettle\n2,blue mug\n3,green lamp\n"
SOUTH = "id,name\n1,lamp in green\n2,kettle in red\n3,mug in blue\n"
RIGHT = [("red kettle", "kettle in red", 1), ("blue mug", "lamp in green", 0)]


@pytest.fixture
def tables(save):
    return {"left": save(NORTH, "north.csv"), "right": save(SOUTH, "south.csv")}


@pytest.mark.parametrize(
    "names", ["ltable_id,rtable_id", "id1,id2", "source_id,target_id", "item_id_a,item_id_b"]
)
def test_ids_of_clusters_are_not_taken_for_the_ids_of_rows(save, triples, tables, names):
    pairs = save(f"cluster_id_left,cluster_id_right,{names},label\n3,3,1,2,1\n1,2,2,1,0\n")
    assert triples(pairs, **tables) == RIGHT


@pytest.mark.parametrize(
    "names", ["left_id,right_id,id_1,id_2", "left_shop_id,right_shop_id,item_id_a,item_id_b"]
)
def test_two_pairs_of_columns_that_fit_equally_are_refused(save, tables, names):
    with pytest.raises(InputError, match="cannot tell which two columns hold the ids"):
        read_pairs(save(f"{names},label\n3,3,1,2,1\n1,2,2,1,0\n"), **tables)


def test_each_id_is_looked_up_in_the_table_named_beside_it(save, triples, tables):
    header = "source_dataset_l,unique_id_l,source_dataset_r,unique_id_r,clerical_match_score\n"
    text = header + "south,2,north,1,1\nnorth,2,south,1,0\n"
    assert triples(save(text), **tables) == RIGHT
    with pytest.raises(InputError, match="line 4 pairs a row of 'north' with one of 'north'"):
        read_pairs(save(text + "north,1,north,2,0\n"), **tables)
    frames = {side: pd.read_csv(path) for side, path in tables.items()}
    with pytest.raises(InputError, match=r"line 3 .* column source_dataset"):
        read_pairs(save(text), **frames)
    frames["left"]["source_dataset"] = "north"
    assert triples(save(text), **frames) == RIGHT


@pytest.mark.parametrize("name", [None, "id", "sku"])
def test_the_index_of_a_frame_holds_its_ids(triples, name):
    frame = pd.DataFrame({"name": ["mug", "lamp", "kettle"]}, pd.Index([2, 3, 1], name=name))
    expected = [("kettle", "mug", 1), ("kettle", "lamp", 0)]
    for table in (frame, frame["name"]):
        assert triples([(1, 2, 1), (1, 3, 0)], left=table) == expected
    assert read_sheets(frame).left.ids == [2, 3, 1]


def test_ids_that_pandas_saved_as_floats_are_found(save, triples, tables):
    assert triples(save("left_id,right_id,label\n1,2.0,1\n2,1.0,0\n"), **tables) == RIGHT


def test_a_run_on_records_refuses_other_columns_but_takes_plain_texts(save):
    options = ReadOptions(trained=(Field("name", "name"), Field("price", "price")))
    other = save("id,code,blurb\n1,K-1,steel and quick\n2,K-2,steel and quick\n")
    with pytest.raises(InputError, match=r"none of the fields.*'name', 'price'.*column="):
        read_sheets(other, None, options)
    assert read_sheets(other, None, options, "code").left.texts == ["K-1", "K-2"]
    texts = save("id,title\n1,red kettle\n2,blue mug\n")
    assert read_sheets(texts, None, options).left.texts == ["red kettle", "blue mug"]
    wide = save("left_code,left_blurb,right_code,right_blurb\nK-1,all steel,K-2,all steel\n")
    with pytest.raises(InputError, match="none of the fields"), open_rows(wide, options):
        pass


PEOPLE = [
    {"id": 1, "who": {"given": "Ida", "family": "Berg"}, "tel": ["555 01", "555 02"], "homes": []},
    {"id": 2, "who": {"given": "Tom"}, "tel": [], "homes": [{"town": "Hull"}, {"town": "Ely"}]},
]
PARTS = ["who.given", "who.family", "tel", "homes.town"]
RECORDS = ["Ida\x1fBerg\x1f555 01, 555 02\x1f", "Tom\x1f\x1f\x1fHull, Ely"]


def test_nested_records_are_read_by_their_parts_and_kept_whole(save):
    file = save("\n".join(map(json.dumps, PEOPLE)), "people.jsonl")
    for source in (file, pd.DataFrame(PEOPLE), pl.DataFrame(PEOPLE).lazy()):
        tables = read_sheets(source)
        assert (list(map(str, tables.fields)), tables.left.texts) == (PARTS, RECORDS)
        assert tables.left.rows[0][2:] == [["555 01", "555 02"], []]
    assert as_texts(PEOPLE, "people", tables.fields) == RECORDS
    stated = read_sheets(file, None, ReadOptions(fields=("who.family", "tel.1")))
    assert stated.left.texts == ["Berg\x1f555 02", "\x1f"]


def test_a_column_of_objects_and_texts_loses_neither():
    rows = [{"who": {"given": "Ida", "family": "Berg"}, "n": 1}, {"who": "Tom Ash", "n": 2}]
    assert read_sheets(rows).left.texts == ["Ida, Berg\x1f1", "Tom Ash\x1f2"]


def test_nested_details_do_not_compete_with_a_plain_text():
    rows = [{"body": "no sound", "meta": {"via": "web form"}, "tags": ["tv set", "sound"]}]
    assert read_sheets(rows, None, ReadOptions(trained=())).left.texts == ["no sound"]


def test_a_pair_may_be_two_objects():
    a, b = {"name": "Ida Berg", "tel": ["555 01"]}, {"name": "Tom Ash", "tel": ["555 02"]}
    pairs = read_pairs([{"left": a, "right": a, "label": 1}, {"left": a, "right": b, "label": 0}])
    assert pairs.text_b == ["Ida Berg\x1f555 01", "Tom Ash\x1f555 02"]


@pytest.mark.parametrize("wrap", [list, lambda pair: {"__class__": "tuple", "__value__": pair}])
def test_training_file_of_the_dedupe_library(save, triples, wrap):
    a, b, c = ({"site": name, "zip": None} for name in ("Elm Farm", "Elm Farm Ltd", "Oak Mill"))
    a["zip"] = b["zip"] = "4410"
    file = save(json.dumps({"distinct": [wrap([a, c])], "match": [wrap([a, b])]}), "t.json")
    assert triples(file) == [
        ("Elm Farm\x1f4410", "Oak Mill\x1f", 0),
        ("Elm Farm\x1f4410", "Elm Farm Ltd\x1f4410", 1),
    ]


STACKED = """\
7,1,a1,Ida Berg,Lund
7,1,a2,I Berg,Lund
7,1,a3,Ida Bergh,Lund
n8,0,a1,Ida Berg,Lund
n8,0,b1,Tom Ash,Hull
"""


@pytest.mark.parametrize("names", ["z_cluster,z_isMatch", "cluster_id,label"])
def test_rows_that_share_a_labelled_cluster_are_pairs(save, triples, names):
    a, b, c = (f"{name}\x1fLund" for name in ("Ida Berg", "I Berg", "Ida Bergh"))
    expected = [(a, b, 1), (a, c, 1), (b, c, 1), (a, "Tom Ash\x1fHull", 0)]
    assert triples(save(f"{names},id,name,town\n{STACKED}")) == expected


def test_labelled_clusters_are_never_read_as_something_else(save):
    with pytest.raises(InputError, match="first line such as z_cluster,z_isMatch"):
        read_pairs(save(STACKED))
    text = f"z_cluster,z_isMatch,id,name,town\n{STACKED}"
    with pytest.raises(InputError, match="holds labelled pairs"):
        read_examples(save(text), ReadOptions())
    with pytest.raises(InputError, match="line 5: the cluster 'n8' needs"):
        read_pairs(save(text + "n8,1,b2,Tom Ashe,Hull\n"))
    unsure = read_pairs(save(text + "9,2,b1,Tom Ash,Hull\n9,2,b2,T Ash,Ely\n"))
    assert (len(unsure), unsure.notes[-1]) == (4, "Left out 1 unlabelled row: line 7.")


def test_phone_numbers_are_not_the_main_text():
    rows = [{"tel": "0113 555 01", "who": "Ida Berg"}, {"tel": "0113 555 02", "who": "Tom Ash"}]
    assert list(map(str, read_sheets(rows).fields)) == ["who", "tel"]
