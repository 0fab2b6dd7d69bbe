"""Tables of records: which rows and columns they are read to."""

import pytest

from pwim_keras import InputError, read_pairs
from pwim_keras.data.examples import read_examples
from pwim_keras.data.matches import read_matches
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.tables import read_sheets


def read(path):
    sheet = read_sheets(path, None, ReadOptions()).left
    return sheet.table.header, [list(row) for row in sheet.rows]


def fields(*sources):
    return list(map(str, read_sheets(*sources).fields))


@pytest.mark.parametrize("title", ["", "Members, as of May\n\n"])
@pytest.mark.parametrize(
    ("separator", "inner"),
    [(",", "|"), (",", "\t"), (",", ";"), (";", ","), ("\t", ","), (";", "|")],
)
def test_a_separator_inside_every_row_s_cells_is_not_the_file_s(save, title, separator, inner):
    rows = [[f"Ida Berg {n}", inner.join(["gold", "post", "fax"]), "Lund"] for n in range(30)]
    text = "".join(separator.join(row) + "\n" for row in [["who", "tags", "town"], *rows])
    assert read(save(f"{title}{text}".replace("who", "name"))) == (["name", "tags", "town"], rows)


@pytest.mark.parametrize("separator", ";\t|")
def test_decimal_commas_and_prose_divide_no_file_without_a_header(save, separator):
    rows = [["Berg, Ida", f"{n},5"] for n in range(9)]
    assert read(save("".join(separator.join(row) + "\n" for row in rows))) == (None, rows)


def test_one_column_of_lists_stays_one_and_amounts_are_no_thousands(save):
    assert read(save("name\nElm|Ash\nOak|Fir\n")) == (["name"], [["Elm|Ash"], ["Oak|Fir"]])
    assert read(save("Kunde,Betrag\nElm,120\nOak,340\n"))[1] == [["Elm", "120"], ["Oak", "340"]]


@pytest.mark.parametrize("name", ["label", "Quality", "score", "match", "representative"])
def test_only_a_file_of_pairs_has_a_label_column(save, pwim, name):
    rows = [(n, f"Blue Hour {n}", f"Ida Berg {n}", f"Label no. {n % 8}") for n in range(40)]
    path = save([("id", "title", "artist", name), *rows])
    assert fields(path) == ["title", "artist", name]
    assert f"Fields: 'title', 'artist', '{name}'" in pwim("inspect", path).err


def test_answers_are_no_fields():
    pairs = {"text_a": ["It broke", "Hi all"], "text_b": ["It is broken", "Bye"], "label": [1, 0]}
    assert fields(pairs) == ["text_a", "text_b"]
    added = {"cluster": [1, 2], "cluster_size": [1, 1], "representative": "ab", "score": [1, 0]}
    assert fields({"name": ["Ida", "Tom"], **added, "representative": ["Ida", "Tom"]}) == ["name"]
    coded = {"text": ["card lost", "send money"], "label": [0, 1], "name": ["cards", "transfer"]}
    assert read_examples(coded, ReadOptions(label="name")).texts == coded["text"]


def test_each_half_of_a_wide_file_may_have_a_field_named_label():
    row = {
        "left_title": "Blue Hour",
        "left_label": "Elm",
        "right_title": "Blue",
        "right_label": "Oak",
    }
    assert read_pairs([{**row, "label": 1}]).text_b == ["Blue\x1fOak"]


def test_numbers_alone_and_equal_rows_are_records(save):
    numbers = save([("id", "born", "region"), *[(n, 1950 + n, n % 3) for n in range(12)]])
    assert fields(numbers) == fields(numbers, numbers) == ["born", "region"]
    equal = save([("id", "name", "town"), *[(n, "Ida Berg", "Lund") for n in range(12)]])
    assert read_sheets(equal).left.texts == ["Ida Berg\x1fLund"] * 12


def test_tables_with_nothing_to_compare_are_refused_in_their_own_terms():
    links = {"site": [f"https://a.test/{n}" for n in range(12)], "country": ["SE"] * 12}
    with pytest.raises(InputError, match=r"no column to compare rows by: 'site' \(links\)"):
        read_sheets(links)
    with pytest.raises(InputError, match="Pair some up"):
        read_sheets({"name": ["Ida Berg"], "age": [3]}, {"who": ["Tom Ash"], "age": [3]})


@pytest.mark.parametrize("file", ["list.csv", "list.txt"])
@pytest.mark.parametrize(
    "form", ["+4670123450{}", "070 123 45 0{}", "ida{}@lund.test", "2024-05-0{}"]
)
def test_a_word_above_numbers_or_addresses_is_their_header(save, file, form):
    rows = [[form.format(n)] for n in range(1, 6)]
    assert read(save([["Mobil"], *rows], file)) == (["Mobil"], rows)
    assert read(save([["sep=;"], ["Mobil"], *rows], file)) == (["Mobil"], rows)
    assert read(save(rows, file)) == (None, rows)


FIRMS = "name;town;sales\nElm Farm;Lund;1.200,50\nOak Mill;Hull;300\n"
NUMBERED = "id;name\n1;Elm Farm\n2;Oak Mill\n"


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (FIRMS + "Total;;1.500,50", "Passed over a row of totals: line 4."),
        (FIRMS + ";SUMME:;€ 1.500,50", "Passed over a row of totals: line 4."),
        (NUMBERED + "Total;2", "Passed over a row of totals: line 4."),
        (FIRMS + "Total;;900", "Kept 'Total' on line 4"),
        (FIRMS + "Total;;", "Kept 'Total' on line 4"),
        (FIRMS + "Total;Paris;1.500,50", "Read as"),
        (NUMBERED + "3;Total", "Read as"),
    ],
)
def test_a_row_of_totals_is_passed_over_but_never_a_firm_of_that_name(save, text, note):
    sheet = read_sheets(save(text)).left
    assert sheet.table.notes[-1].startswith(note)
    assert len(sheet) == (2 if note.startswith("Passed") else 3)


@pytest.mark.parametrize("lines", [["name,town", "Ida,Lund", "Tom,Hull"], ["name", "Ida", "Tom"]])
def test_the_fences_of_markdown_are_no_rows(save, lines):
    header, *rows = [line.split(",") for line in lines]
    path = save("\n".join(["```csv", *lines, "```"]))
    assert read(path) == (header, rows)
    assert "Markdown around the table: lines 1, 5" in " ".join(read_sheets(path).notes)


def test_nor_is_the_rule_of_a_markdown_table(save):
    path = save("| name | town |\n|---|:---|\n| Ida | Lund |\n| Tom | Hull |\n")
    assert [text.split() for text in read_sheets(path).left.texts] == [
        ["Ida", "Lund"],
        ["Tom", "Hull"],
    ]


def test_rows_that_link_left_unmatched_are_no_labels(save):
    left, right = ({"id": [f"{side}{n}" for n in (1, 2)], "name": ["Elm", "Oak"]} for side in "ab")
    text = (
        "left_id,right_id,left_name,right_name,label\na1,b1,Elm,Elm,yes\na2,,Oak,,no\n,b2,,Oak,\n"
    )
    listed = read_matches(save(text), ReadOptions(), read_sheets(left, right))
    assert listed.labelled.tolist() == [[0], [0]]
    assert "  Left out 2 rows with only one id: lines 3, 4." in listed.notes
    assert read_pairs(save(text), left=left, right=right).text_b == ["Elm"]


@pytest.mark.parametrize(
    "text",
    [
        "name,town\nIda,Lund\nTom,Hull\n",
        "name,2023,2024\nElm,12,1990\nOak,7,31\n",
        "Kunde,Kanal,Ersatz,Jahr\nIda,phone,email,1990\nTom,post,fax,1987\n",
    ],
)
def test_the_header_is_the_first_row_whatever_words_and_years_the_rows_hold(save, text):
    header, *rows = [line.split(",") for line in text.splitlines()]
    assert read(save(text)) == (header, rows)


@pytest.mark.parametrize("cells", [["laptop", "phone", "radio"], ["K-12", "4410", "4411", "4412"]])
def test_a_value_that_is_a_little_unlike_the_rest_is_no_header(save, cells):
    assert read(save("\n".join(cells))) == (None, [[cell] for cell in cells])


def test_remarks_around_a_fenced_table_are_no_rows(save):
    text = "Here it is:\n```\nname,town\nIda,Lund\nTom,Hull\n```\nAsk me, if you need more.\n"
    assert read(save(text)) == (["name", "town"], [["Ida", "Lund"], ["Tom", "Hull"]])
