"""Whatever table is written, in whatever dialect, is read back the same or refused with a cause."""

import csv
import io
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pwim_keras.data.options import ReadOptions
from pwim_keras.data.records import record_of_cells, shown
from pwim_keras.data.sheets import Sheet
from pwim_keras.errors import InputError
from pwim_keras.tables.memory import read_memory
from pwim_keras.tables.table import cell_texts
from pwim_keras.tables.writer import open_writer

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)

HEADER = ["text_a", "text_b", "label"]
WORDS = ["the", "printer", "broke", "again", "café", "密码", "😀", "NA", "007", "=1+1", "it's"]
MARKS = ['"', '""', ",", ", ", ";", "|", "\\", " ", "'", "#", "{", "\u2028", "\x0b", "\x85"]
BREAKS = ["\t", "\n", "\r\n", "\r"]


def tables(marks):
    piece = st.sampled_from([*(f"{word} " for word in WORDS), *marks])
    part = st.lists(piece, max_size=4).map("".join)
    text = st.builds("{}my old disk{}".format, part, part)
    return st.lists(st.tuples(text, text, st.integers(0, 1)), min_size=2, max_size=8)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("round-trip") / "pairs.txt"


def arranged(rows, header, place):
    rows = [HEADER, *rows] if header else rows
    return [[*row[:2][:place], row[2], *row[:2][place:]] for row in rows]


@seeded
@given(
    rows=tables(MARKS + BREAKS),
    header=st.booleans(),
    place=st.integers(0, 2),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_quoted_tables(path, triples, rows, header, place, separator, quoting, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(arranged(rows, header, place))
    path.write_bytes(text.getvalue().encode(encoding))
    try:
        read = triples(path)
    except InputError as error:
        read = str(error)
    assert read == rows or (isinstance(read, str) and re.search(r" [a-z_]+=", read))
    assert triples(path, separator=separator, quoting="csv", header=header) == rows


@seeded
@given(rows=tables(MARKS), header=st.booleans(), place=st.integers(0, 2))
def test_tab_separated_tables_with_quotes_as_typed(path, triples, rows, header, place):
    lines = ["\t".join(map(str, row)) + "\n" for row in arranged(rows, header, place)]
    path.write_bytes("".join(lines).encode())
    assert triples(path, quoting="none", header=header) == rows
    try:
        read = triples(path)
    except InputError as error:
        read = str(error)
    if isinstance(read, str):
        assert "quoting=" in read
    else:
        # A text that stands wholly in quotes is also what a CSV writer makes of its inside.
        for got, typed in zip(read, rows, strict=True):
            for cell, original in zip(got, typed, strict=True):
                assert original in (cell, '"' + str(cell).replace('"', '""') + '"')


@seeded
@given(
    rows=st.lists(
        st.tuples(st.text(), st.text().map("b{}".format), st.integers(0, 1)), min_size=1, max_size=5
    ),
    lines=st.booleans(),
    ascii=st.booleans(),
)
def test_json_with_any_text(path, triples, rows, lines, ascii):
    objects = [json.dumps(dict(zip(HEADER, row, strict=True)), ensure_ascii=ascii) for row in rows]
    path.write_bytes(("\n".join(objects) if lines else f"[{','.join(objects)}]").encode())
    assert triples(path) == rows


@seeded
@given(
    st.lists(
        st.sampled_from([*WORDS, *MARKS, *BREAKS, *HEADER, "0", "1", "[", "]", "}", ":", "\0"]).map(
            str.encode
        )
        | st.binary(max_size=2),
        max_size=40,
    )
)
def test_noise_is_read_or_refused_but_never_crashes(path, triples, pieces):
    path.write_bytes(b"".join(pieces))
    try:
        outcome = len(triples(path)) > 0
    except InputError as error:
        outcome = path.name in str(error) and str(error).isprintable()
    assert outcome


# What `dedupe`, `--merged`, `link`, `score` and `suggest` put around a user's names and cells.
SHAPES = [
    (
        lambda names: [*names, "cluster", "cluster_size", "representative", "score"],
        lambda n, row: [*row, n, 1, shown(record_of_cells(row)), 0.5],
    ),
    (lambda names: ["cluster", "cluster_size", *names], lambda n, row: [n, 1, *row]),
    (
        lambda names: ["left_id", "right_id", "score", *(f"left_own_{name}" for name in names)],
        lambda n, row: [n, *([n, 0.5] if n % 2 else [None, None]), *row],
    ),
    (lambda names: [*names, "score", "label"], lambda n, row: [*row, 0.5, n % 2]),
    (lambda names: ["label", *names, "left_id", "right_id"], lambda n, row: ["", *row, n, n]),
]
NAMES = ["id", "name", "Ort", "tags", "Preis, EUR", "a|b", "Feld M", "2024", "What went wrong?"]
CELLS = st.lists(
    st.sampled_from([*WORDS, *MARKS, *BREAKS, "Total", "```", "3,5", "120"]), max_size=3
)


@settings(seeded, max_examples=250, phases=["generate"], report_multiple_bugs=False)
@given(
    data=st.data(),
    shape=st.sampled_from(SHAPES),
    names=st.lists(st.sampled_from(NAMES), min_size=1, max_size=4, unique=True),
    count=st.sampled_from([1, 2, 3, 25]),
    separator=st.sampled_from(",;\t|"),
    suffix=st.sampled_from(
        [".csv", ".csv", ".tsv", ".txt", ".jsonl", ".json", ".xlsx", ".parquet"]
    ),
)
def test_what_a_command_writes_reads_back_equal(path, data, shape, names, count, separator, suffix):
    # A mark that every row has is what can pass for the separator.
    marks = [data.draw(st.sampled_from(["", "", "a|b", "a;b", "a\tb", "a,b"])) for _ in names]
    some = data.draw(st.lists(CELLS.map("".join), min_size=1, max_size=5))
    cells = [
        [mark + some[(n + at) % len(some)] for at, mark in enumerate(marks)] for n in range(count)
    ]
    columns, rows = shape[0](names), [shape[1](n, row) for n, row in enumerate(cells)]
    like = read_memory({name: [] for name in columns})
    like.separator = separator
    with open_writer(out := path.with_suffix(suffix), like) as writer:
        writer.write(rows)
    sheet = Sheet(out, ReadOptions())
    assert sheet.table.columns == columns
    assert list(map(cell_texts, sheet.rows)) == list(map(cell_texts, rows))
