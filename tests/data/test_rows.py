import json
import tracemalloc

import pytest

from pwim_keras.data.options import ReadOptions
from pwim_keras.data.rows import open_rows, read_unlabelled
from pwim_keras.data.tables import read_sheets
from pwim_keras.errors import InputError


@pytest.mark.parametrize("header", [[], [("text_a", "text_b")], [("New", "Old")]])
def test_unlabelled_pairs_come_in_batches_and_none_is_left_out(save, tickets, header):
    rows = [[a, b] for a, b, _ in tickets] + [["Total", ""]]
    with open_rows(save(header + rows)) as opened:
        batches = list(opened.batches(5))
    assert [len(batch.rows) for batch in batches] == [5, 5, 3]
    assert [row for batch in batches for row in batch.rows] == rows
    assert batches[1].text_a == [a for a, _ in rows[5:10]]
    assert batches[1].text_b == [b for _, b in rows[5:10]]


@pytest.mark.parametrize(
    "line",
    [
        "{0} is first,{0} is next",
        json.dumps({"s1": "{0} is", "s2": "{0}"})[1:-1].join(["{{", "}}"]),
    ],
)
def test_memory_does_not_grow_with_the_rows(save, line):
    def peak(count):
        path = save("".join(line.format(f"Text {n} " * 100) + "\n" for n in range(count)))
        tracemalloc.start()
        with open_rows(path) as opened:
            assert sum(len(batch.rows) for batch in opened.batches(100)) == count
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(6000) < 1.3 * peak(1500)


PLAIN = ReadOptions(offered=(), trained=())


def texts(source, column=None, **options):
    return read_sheets(source, None, ReadOptions(**options, trained=()), column).left.texts


def test_plain_lines_are_not_split_at_their_commas(save):
    lines = ["Hello, is it down?", '"Sync" fails, again', "Well, it costs 1,000 now"]
    assert texts(save("\n\n".join(lines), "list.txt")) == texts(lines) == lines


def test_single_column_of_a_spreadsheet_loses_its_header_and_quoting(save):
    lines = ["Hello, is it down?", 'The 5" disk\nbroke', "Plain one"]
    assert texts(save([["Text"], *[[line] for line in lines]])) == lines


def test_text_column_of_a_table_is_found_or_asked_for(save, tickets):
    subjects = [a for a, _, _ in tickets]
    assert texts(save([("Nr", "Subject"), *enumerate(subjects)])) == subjects
    path = save([("Subject", "Body", "Open"), *tickets])
    with pytest.raises(InputError, match=r"column= from 'Subject'.*'Body'"):
        texts(path)
    assert texts(path, "subject") == subjects


def test_texts_are_reached_by_a_path_and_the_rows_stay_the_users_own():
    rows = [{"id": 7, "data": {"old": "It broke", "new": "It is broken"}}]
    with open_rows(rows, ReadOptions(text_a="data.old", text_b="data.new")) as opened:
        [batch] = opened.batches(5)
    assert (batch.text_a, batch.text_b) == (["It broke"], ["It is broken"])
    assert (opened.columns, batch.rows) == (["id", "data"], [list(rows[0].values())])


def test_messages_advise_only_the_options_that_the_caller_has(save, tickets):
    with pytest.raises(InputError, match=r"unlabelled_column= from 'Subject'"):
        read_unlabelled(save([("Subject", "Body", "Open"), *tickets]), PLAIN)
    with pytest.raises(InputError, match=r"Repair the quotes there\.$"):
        read_unlabelled(save('text\n"It broke\nAgain\n'), PLAIN)
    found, notes = read_unlabelled(
        save("Remarks\nCafé is closed today\n", encoding="cp1252"), PLAIN
    )
    assert found == ["Remarks", "Café is closed today"]
    assert "=" not in "".join(notes[1:])
