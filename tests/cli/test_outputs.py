import csv
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    stored = Path(__file__).parents[1] / "stored" / "format-2"
    for name in ("records", "index"):
        shutil.copytree(stored / name, tmp_path / name)
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("id,name,details,price\n1,Red kettle,steel,20\n")
    (tmp_path / "ids.csv").write_text("left_id,right_id\n1,1\n")
    (tmp_path / "alias.png").symlink_to("records/weights.npz")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "score records ids.csv --left a.csv --right b.csv --out a.csv",
        "score records ids.csv --left a.csv --right b.csv --out index/../b.csv",
        "score records ids.csv --left a.csv --out records/run.json",
        "query ids.csv --left a.csv --server unused --model m --out a.csv",
        "explain records one two --out alias.png",
        "dedupe records a.csv --out records/vocabulary.json",
        "link records a.csv b.csv --matches ids.csv --out ids.csv",
        "link records a.csv index --out index/index.sqlite",
        "fit --left a.csv --init records --overwrite --out records",
    ],
)
def test_no_command_writes_over_what_it_reads(pwim, tmp_path, command):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before, done = contents(), pwim(*command.split())
    assert (done.status, "being read. Give --out" in done.err) == (2, True)
    assert contents() == before


def test_nor_over_the_file_behind_standard_input():
    command = [sys.executable, "-m", "pwim_keras", "dedupe", "records", "-", "--out", "a.csv"]
    with Path("a.csv").open() as file:
        done = subprocess.run(command, stdin=file, capture_output=True, text=True)
    assert (done.returncode, "a.csv is being read" in done.stderr) == (2, True)


def test_a_column_named_id_makes_way_for_the_ids(pwim):
    Path("a.csv").write_text("sku,id,name,details,price\nK-9,old,Red kettle,steel,20\n")
    done = pwim("link", "records", "a.csv", "b.csv", "--id", "sku=id", "--threshold", 0)
    (row,) = csv.DictReader(done.out.splitlines())
    assert (row["left_id"], row["left_own_id"], row["right_id"]) == ("K-9", "old", "1")
