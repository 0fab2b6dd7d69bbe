import pandas as pd
import pytest

from pwim_keras import InputError, Pairs, read_pairs
from pwim_keras.data.examples import read_examples
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.records import Field

A = """\
id,price,name,url
007,5.50,Red kettle K-2,http://a.example/1
7,,Blue mug large,http://a.example/2
x9,12,Green lamp L40,http://a.example/3
"""
B = """\
ID;Name;Price;colour
b1;kettle k2 in red;5,50;red
b2;lamp l40 green;N/A;green
"""
IDS = "left_id,right_id,label\n007,b1,yes\n7,b1,no\nx9,b2,yes\n"
LEFT = ["Red kettle K-2\x1f5.50", "Blue mug large\x1f", "Green lamp L40\x1f12"]
RIGHT = ["kettle k2 in red\x1f5,50"] * 2 + ["lamp l40 green\x1f"]


@pytest.fixture
def read(tmp_path):
    def read(ids=IDS, a=A, b=B, **options):
        for name, text in (("ids", ids), ("a", a), ("b", b)):
            (tmp_path / f"{name}.csv").write_text(text or "")
        tables = {"left": a and tmp_path / "a.csv", "right": b and tmp_path / "b.csv"}
        return read_pairs(tmp_path / "ids.csv", **tables, **options)

    return read


def test_id_pairs_are_looked_up_as_typed_and_the_main_text_comes_first(read):
    pairs = read()
    assert (pairs.text_a, pairs.text_b, pairs.labels.tolist()) == (LEFT, RIGHT, [1, 0, 1])
    assert pairs.fields == (Field("name", "Name"), Field("price", "Price"))


def test_one_table_serves_both_sides(read):
    assert read("id1,id2,label\n007,7,0\nx9,x9,1\n", b=None).text_b == LEFT[1:]


def test_columns_of_different_names_can_be_paired(read):
    pairs = read(b=B.replace("Name", "title"), fields=["name=title", "price"])
    assert (pairs.text_a, pairs.text_b) == (LEFT, RIGHT)


@pytest.mark.parametrize("form", ["left_{0},right_{0}", "{0}_1,{0}_2", "ltable_{0},rtable_{0}"])
def test_a_wide_file_gives_every_field_and_says_which(read, form):
    header = ",".join(form.format(name) for name in ("id", "name", "price"))
    rows = "1,2,Red kettle,kettle in red,5,6,1\n3,4,Blue mug,green lamp,7,,0\n"
    pairs = read(f"{header},label\n{rows}", None, None)
    assert pairs.text_b == ["kettle in red\x1f6", "green lamp\x1f"]
    assert "Fields: 'name', 'price'. Not used: 'id' (an id)." in " ".join(pairs.notes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ids": IDS + "8,b1,no\n"}, r"ids\.csv, line 5: .*a\.csv has no id '8'"),
        ({"a": A + "7,1,Another mug,\n"}, r"a\.csv, line 5 repeats the id '7' of line 3"),
        ({"b": B + ";A fork;1;\n"}, r"b\.csv, line 4 has no id"),
        ({"a": B, "b": A}, r"ids\.csv, line 2.*other way round"),
        ({"fields": ["name", "url"]}, r"b\.csv, above line 2, has no column 'url'"),
        ({"fields": ["name", "id"]}, "holds the ids"),
        ({"a": None, "b": None}, "pairs of ids, not texts.*left="),
    ],
)
def test_a_mistake_names_its_file_and_line(read, change, message):
    with pytest.raises(InputError, match=message):
        read(**change)


def test_swapped_tables_with_the_same_ids_are_told_by_their_texts():
    left = pd.DataFrame({"id": range(9), "name": [f"thing{n} kind{n}" for n in range(9)]})
    right, ids = left.assign(id=(left.id + 1) % 9), [(n, (n + 1) % 9, n % 2) for n in range(9)]
    assert len(read_pairs(ids, left=left, right=right)) == 9
    with pytest.raises(InputError, match="other way round"):
        read_pairs(ids, left=right, right=left)


def test_pairs_of_unequal_columns_are_refused():
    with pytest.raises(InputError, match="2"):
        Pairs(["a", "b"], ["c"], [1, 0])


def test_categories_are_one_whatever_their_case_and_rows_without_one_are_counted(tmp_path):
    rows = ["card lost,Cards", "no card yet, cards ", "send money,Transfer", "hello there,"]
    (tmp_path / "e.csv").write_text("\n".join(["message,queue", *rows]))
    examples = read_examples(tmp_path / "e.csv", ReadOptions())
    assert examples.numbers.tolist() == [0, 0, 1]
    assert "line 5" in examples.notes[-1]
