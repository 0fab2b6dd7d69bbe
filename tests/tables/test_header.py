"""Tables that hold no pairs, and so are read with no hints."""

import pytest

from pwim_keras.tables.options import FileOptions
from pwim_keras.tables.sources import open_table


def read(path):
    with open_table(path, FileOptions()) as table:
        return table, [list(row) for _, row in table.rows]


@pytest.mark.parametrize("separator", ",|;\t")
@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("id name price", [["007", "Kettle, 1.5 l, red", "19.90"], ["008", 'Pan 9" steel', ""]]),
        ("D1 D2", [["0", "1"], ["017", "1234567890123456789"]]),
        ("ltable_id rtable_id label", [["0", "1", "0"], ["1", "1", "1"]]),
        ("shop depot", [["a17", "x-204"], ["b3", "x-9"]]),
        ("given_name city", [["Ann", "Leeds"], ["Bo", "York"]]),
        ("text category", [["Where is my card?", "card_late"], ["It ate my card.", "atm"]]),
    ],
)
def test_records_and_ids_keep_their_cells_with_a_header_or_without(save, header, rows, separator):
    table, found = read(save([header.split(), *rows], delimiter=separator))
    assert (table.columns, found) == (header.split(), rows)
    table, found = read(save(rows, delimiter=separator))
    assert (table.named, found) == (False, rows)


@pytest.mark.parametrize(
    "content", ["id,name\n1,Pan\n,\n\n2,Pot\n", '{"id": 1}\n{"id": 2}\n{}\n{}\n{"id": 3}\n']
)
def test_empty_rows_are_counted(save, content):
    assert read(save(content))[0].notes[-1] == "Passed over 2 empty rows: lines 3, 4."


def test_a_note_lists_only_the_first_lines(save):
    table, _ = read(save("id,name\n" + "1,Pan\n,\n" * 2000))
    assert table.notes[-1].endswith(
        "2,000 empty rows: lines 3, 5, 7, 9, 11, 13, 15, 17 and 1,992 more."
    )
