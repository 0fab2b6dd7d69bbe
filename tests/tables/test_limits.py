import gzip

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from pwim_keras.data import reader
from pwim_keras.data.reader import read_pairs
from pwim_keras.errors import InputError
from pwim_keras.tables import limits

HEADER = "text_a,text_b,label\n"


@pytest.fixture
def small_unpacking_limit(monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 2**20)


def test_cell_at_the_limit_is_read(save):
    text = "word " * (limits.MAX_CELL_CHARACTERS // 5)
    assert read_pairs(save(f"{HEADER}{text},short one,1\n")).text_a == [text]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: HEADER + "x" * 1_000_001 + ",b,1\n", "line 2 has a cell of more than 1,000,000"),
        (lambda: '{"text_a": "' + "x" * 1_000_001 + '", "text_b": "b", "label": 1}', "a cell of"),
        (lambda: HEADER + "x" * 16_000_001, "line 2 has more than 16,000,000 characters"),
        (lambda: HEADER + "x," * 2001, "line 2 has more than 2,000 columns"),
        (lambda: HEADER + 'a,"b\n' + "c,d,1\n" * 200_000, "line 2: a quoted cell is not closed"),
        (lambda: '{"text_a": ' + "[" * 100_000, "more than 64 deep"),
    ],
)
def test_file_past_a_limit_is_refused(save, content, cause):
    with pytest.raises(InputError, match=cause):
        read_pairs(save(content()), quoting="csv")


def test_brackets_inside_a_text_are_not_nesting(save):
    path = save('{"text_a": "' + "[" * 100 + '", "text_b": "b", "label": 1}')
    assert read_pairs(path).text_a == ["[" * 100]


def test_too_many_rows_are_refused(monkeypatch, tickets):
    monkeypatch.setattr(reader, "MAX_LABELLED_ROWS", 11)
    with pytest.raises(InputError, match="more than 11 rows"):
        read_pairs(tickets)


def test_gzip_of_one_byte_over_and_over_is_refused(save):
    with pytest.raises(InputError, match="more than 500 times its size"):
        read_pairs(save(gzip.compress(b"\n" * 20_000_000)))


@pytest.mark.usefixtures("small_unpacking_limit")
def test_gzip_that_unpacks_too_far_is_refused(save):
    with pytest.raises(InputError, match="unpacks to more than"):
        read_pairs(save(gzip.compress(b"a,b,1\n" * 1_000_000)))


@pytest.mark.usefixtures("small_unpacking_limit")
def test_one_long_text_shared_by_many_rows_counts_for_each(tmp_path):
    texts = ["long " * 6000] * 300
    pq.write_table(pa.table({"text_a": texts, "text_b": texts}), tmp_path / "pairs.parquet")
    with xlsxwriter.Workbook(tmp_path / "pairs.xlsx") as book:
        book.add_worksheet().write_column(0, 0, texts)
    for name in ("pairs.parquet", "pairs.xlsx"):
        with pytest.raises(InputError, match="unpacks to more than"):
            read_pairs(tmp_path / name)


def test_far_off_cell_of_a_sheet_is_refused_before_it_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ100000"] = "stray"
    book.save(tmp_path / "pairs.xlsx")
    with pytest.raises(InputError, match="100,000 rows by 702 columns"):
        read_pairs(tmp_path / "pairs.xlsx")
