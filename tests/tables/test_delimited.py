import csv

import pytest

from pwim_keras.data.reader import read_pairs
from pwim_keras.errors import InputError

HEADER = ("sentence1", "sentence2", "label")


def unquoted(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("header", [[HEADER], []])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_separator_and_line_ending_are_found_whatever_the_extension(
    save, triples, tickets, header, separator, ending
):
    assert triples(save(header + tickets, delimiter=separator, lineterminator=ending)) == tickets


def test_mixed_line_endings_lose_no_row(save, triples, tickets):
    endings = ["\n", "\r\n", "\r", "\n"] * 3
    lines = [f"{a}\t{b}\t{n}{end}" for (a, b, n), end in zip(tickets, endings, strict=True)]
    assert triples(save("".join(lines))) == tickets


def test_carriage_return_inside_a_text_does_not_split_its_row(save, triples, tickets):
    tickets[6] = ("The app\rcrashes", "Crash at\rlaunch", 1)
    assert triples(save(unquoted(tickets))) == tickets


@pytest.mark.parametrize("separator", ",\t")
def test_quoted_cells_may_span_lines(save, triples, tickets, separator):
    tickets[1] = ("Hello,\n\nit broke.\r\nThanks", 'She said "no"\tand left', 0)
    assert triples(save([HEADER, *tickets], delimiter=separator)) == tickets


@pytest.mark.parametrize(
    "texts",
    [
        ['"We are ready, he said', "It is done"],
        ['"We are ready, he said', 'and so it ends"'],  # valid CSV that would merge three rows
        ['"Wholly quoted"', "It is done"],
    ],
)
def test_tab_separated_quotes_may_be_ordinary_characters(save, triples, tickets, texts):
    rows = [row for row in tickets if not row[0].startswith('"')]
    rows[4:7] = [(texts[0], "A reply", 1), ("In between", "A reply", 0), (texts[1], "A reply", 1)]
    assert triples(save(unquoted([HEADER, *rows]))) == rows


def test_lone_quotation_in_a_tab_separated_file_keeps_its_quotes(save, triples):
    rows = [('"We are ready."', "They are set", 1), ("It is done", "Hello all", 0)]
    assert triples(save(unquoted(rows))) == rows


def test_backslash_escapes_are_recognised(save, triples, tickets):
    dialect = {"doublequote": False, "escapechar": "\\", "quoting": csv.QUOTE_ALL}
    assert triples(save([HEADER, *tickets], **dialect)) == tickets


def test_space_after_every_separator_is_not_part_of_the_text(save, triples):
    path = save('text_a, text_b, label\nIt broke, "Well, it is broken", 1\nIt works, Hi all, 0\n')
    assert triples(path) == [("It broke", "Well, it is broken", 1), ("It works", "Hi all", 0)]


def test_excel_separator_hint_is_obeyed(save, triples):
    assert triples(save("sep=^\ntext_a^text_b^label\na, b^c; d^1\n")) == [("a, b", "c; d", 1)]


def test_titles_blank_rows_trailing_separators_and_totals_are_passed_over(save, triples, tickets):
    rows = [["Ticket export"], ["Printed", "2024-05-01"], [], HEADER, *tickets[:5], ["", "", ""]]
    rows += [HEADER, *tickets[5:], ["Total", "", 6]]
    path = save([[*row, "", ""] for row in rows])
    assert triples(path) == tickets
    notes = "\n".join(read_pairs(path).notes)
    assert "2 title rows: lines 1, 2" in notes
    assert "repeated: line 11" in notes
    assert "1 total row: line 19" in notes


def test_optional_extra_fields_are_accepted_and_reported(save, triples, tickets):
    rows = [HEADER, *tickets[:3], (*tickets[3], "checked"), *tickets[4:]]
    assert triples(save(rows)) == tickets
    assert "More than the usual 3 cells: line 5." in read_pairs(save(rows)).notes


def test_row_names_without_a_header_cell_do_not_shift_the_columns(save, triples, tickets):
    rows = [HEADER, *[(number, *row) for number, row in enumerate(tickets, 1)]]
    assert triples(save(rows, delimiter="\t")) == tickets


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,It broke,Well, it is broken", "line 3 .* unquoted ','"),
        ('1,"It broke,It is broken', "line 3: a quoted cell is not closed"),
        ('1,"It broke,It is broken\n0,Hi all",Bye now', "line 3: .* look like rows of their own"),
    ],
)
def test_damaged_rows_are_refused_by_line(save, row, cause):
    good = '0,"Hello, world","Fine, thanks"\n'
    with pytest.raises(InputError, match=cause):
        read_pairs(save(f"label,text_a,text_b\n{good}{row}\n{good}{good}"))


def test_unquoted_decimal_comma_is_not_cut_to_a_whole_number(save):
    with pytest.raises(InputError, match=r"line 2 .* unquoted ','"):
        read_pairs(save("text_a,text_b,score\nIt broke,It is broken,4,5\nHi all,Bye now,1\n"))


def test_odd_label_in_the_first_row_is_not_taken_for_a_header(save, tickets):
    with pytest.raises(InputError, match=r"line 1 could be a header.*header=False"):
        read_pairs(save([(*tickets[0][:2], "unsure"), *tickets[1:]]))


def test_entailment_in_the_first_row_is_a_label_and_not_a_name(save):
    rows = [("It broke", "It is broken", "entailment"), ("It broke", "Hello all", "neutral")]
    assert read_pairs(save(rows)).labels.tolist() == [0, 1]


def test_flags_override_the_dialect(save, triples):
    path = save('"a b":"c d":1\n"e f":"g h":0\n')
    assert triples(path, separator=":", quoting="none", header=True) == [('"e f"', '"g h"', 0)]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_line_numbers_count_the_lines_within_cells_far_into_a_file(save, ending):
    rows = [
        HEADER,
        *[(f"Dear all,{ending}it broke", "It is broken", 1), ("Hi all", "Bye", 0)] * 2000,
    ]
    path = save([*rows, [], ("One more", "And another", "maybe")], lineterminator=ending)
    with pytest.raises(InputError, match="line 6003: the label 'maybe'"):
        read_pairs(path)


def test_tabs_and_lines_within_a_quoted_cell_are_not_silently_taken_for_rows(save, tickets):
    rows = [HEADER, *tickets[:2], ("a\tb\tc\nd\te", "Pasted cells", 0)]
    with pytest.raises(InputError, match=r"line 4: .* look like rows of their own"):
        read_pairs(save(rows, delimiter="\t"))
