import gzip
import json

import pandas as pd
import pytest
import xlsxwriter

from pwim_keras import InputError
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.tables import read_sheets
from pwim_keras.review.answers import Answers
from pwim_keras.review.history import History

ROWS = [{"id": f"p{n}", "name": name} for n, name in enumerate(["Al", "Bo", "Cy", "Di"])]
OLD = {"left_id": "p0", "right_id": "p1", "label": "yes", "note": "café"}
NEW = {"left_id": "p2", "right_id": "p3", "label": "no", "note": None}
CSV = "left_id,right_id,label,note\np0,p1,yes,café\n"


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def opened(path):
    return History(Answers(path, read_sheets(ROWS, None, ReadOptions())), lambda _: None)


def answer(path, label="no"):
    (history := opened(path)).label("An answer", {(2, 3): label}, history.state.version, True)


def json_lines(text):
    return list(map(json.loads, text.splitlines()))


@pytest.mark.parametrize(
    ("name", "text", "parse", "expected"),
    [
        ("l.json", compact([OLD]), json.loads, [OLD, NEW]),
        ("l.txt", compact([OLD]), json.loads, [OLD, NEW]),
        ("l.json", json.dumps([OLD], indent=2), json.loads, [OLD, NEW]),
        ("l.jsonl", compact(OLD), json_lines, [OLD, NEW]),
        ("l.json", f"{compact(OLD)}\n" * 2, json_lines, [OLD, OLD, NEW]),
        ("l.csv", "p0,p1,yes", str, "p0,p1,yes\np2,p3,no\n"),
        ("l.csv", "label;id_1;id_2;note", str, "label;id_1;id_2;note\nno;p2;p3;\n"),
        ("l.csv", CSV.replace(",", "\t"), str, f"{CSV}p2,p3,no,\n".replace(",", "\t")),
        ("l.csv", f"{CSV}\n,,,\n", str, f"{CSV}p2,p3,no,\n"),
        ("l.csv", "\n", str, "left_id,right_id,label\np2,p3,no\n"),
    ],
)
def test_a_file_keeps_its_format_and_its_earlier_labels(tmp_path, name, text, parse, expected):
    (path := tmp_path / name).write_text(text, "utf-8")
    answer(path)
    assert parse(path.read_text("utf-8")) == expected


def test_so_does_one_that_is_packed_or_in_another_encoding(tmp_path):
    (path := tmp_path / "l.json.gz").write_bytes(gzip.compress(compact([OLD]).encode()))
    answer(path)
    assert json.loads(gzip.decompress(path.read_bytes())) == [OLD, NEW]
    (path := tmp_path / "l.csv").write_text(CSV, "utf-16")
    answer(path)
    assert path.read_text("utf-8-sig") == f"{CSV}p2,p3,no,\n"


@pytest.mark.parametrize("suffix", ["csv", "json", "jsonl", "jsonl.gz", "xlsx", "parquet"])
def test_a_new_file_can_lose_its_last_label_and_get_another(tmp_path, suffix):
    for label in ("no", None, "yes", "unsure"):
        answer(path := tmp_path / f"l.{suffix}", label)
        assert opened(path).state.given == ({(2, 3): label} if label else {})


def titled(path):
    rows = [["May", "", "", ""], [""] * 4, [*OLD], [*OLD.values()]]
    pd.DataFrame(rows).to_excel(path, header=False, index=False)


def two_sheets(path):
    with pd.ExcelWriter(path) as book:
        for name in ("labels", "last year"):
            pd.DataFrame([OLD]).to_excel(book, sheet_name=name, index=False)


def workbook(change):
    def write(path):
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, OLD)
            sheet.write_row(1, 0, OLD.values())
            change(sheet)

    return write


def test_a_workbook_of_plain_values_is_extended(tmp_path):
    workbook(lambda sheet: sheet.write_string("D2", "<c r='A1'><f>"))(path := tmp_path / "l.xlsx")
    answer(path)
    assert opened(path).state.given == {(0, 1): "yes", (2, 3): "no"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("l.json", compact({"by": "Ann", "pairs": [OLD]})),
        ("l.json", compact({name: [cell] for name, cell in OLD.items()})),
        ("l.json", compact({"token": "x"})),
        ("l.jsonl", f"# checked twice\n{compact(OLD)}\n{compact(OLD)}\n"),
        ("l.csv", f"Проверено\n\n{CSV}"),
        ("l.csv", "name,street,town,phone"),
        ("l.txt", "hunter2"),
        ("l.xlsx", two_sheets),
        ("l.xlsx", titled),
        ("l.xlsx", workbook(lambda sheet: sheet.write_formula("D2", "=A2&B2", value="p0p1"))),
        ("l.xlsx", workbook(lambda sheet: sheet.write_comment("C2", "Asked by phone"))),
        ("l.parquet", pd.DataFrame([OLD | {"label": 1}]).to_parquet),
    ],
)
def test_a_file_that_would_lose_something_is_refused_at_the_start(tmp_path, name, content):
    path = tmp_path / name
    content(path) if callable(content) else path.write_text(content, "utf-8")
    before = path.read_bytes()
    with pytest.raises(InputError, match=name):
        opened(path)
    assert path.read_bytes() == before


def test_what_is_typed_into_the_file_meanwhile_is_not_lost(tmp_path):
    history = opened(path := tmp_path / "l.csv")
    path.write_text(text := f"Checked by Ann\n\n{CSV}", "utf-8")
    with pytest.raises(InputError, match="could not keep"):
        history.label("No", {(2, 3): "no"}, history.state.version, True)
    assert path.read_text("utf-8") == text


def test_a_row_that_link_left_unmatched_is_kept_and_is_no_label(tmp_path):
    (path := tmp_path / "links.csv").write_text(text := f"{CSV}p2,,no,alone\n", "utf-8")
    answer(path)
    assert opened(path).state.given == {(0, 1): "yes", (2, 3): "no"}
    assert path.read_text("utf-8") == f"{text}p2,p3,no,\n"
