import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest

from pwim_keras import InputError
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.tables import read_sheets
from pwim_keras.matching import saved_index
from pwim_keras.matching.saved_index import SavedIndex
from pwim_keras.progress import Quiet
from tests.tiny import LEFT, RIGHT, TEST


def answers(linker, candidates, ids):
    found = linker.rank_many(LEFT[:10], candidates, 3)
    return [(ids[each.position], round(each.score, 4)) for own in found for each in own]


def test_rows_that_were_added_replaced_and_removed_give_what_a_list_of_them_gives(linker, tmp_path):
    changed = RIGHT[0] | {"name": LEFT[0]["name"]}
    with linker.index(tmp_path / "i", RIGHT[:60]) as index, linker.index(tmp_path / "i") as other:
        assert answers(linker, other, other.ids)
        index.add([*RIGHT[60:], changed])
        index.remove([row["id"] for row in RIGHT[1:30]])
        rows = [*RIGHT[30:], changed]
        expected = answers(linker, rows, [row["id"] for row in rows])
        assert answers(linker, index, index.ids) == answers(linker, other, other.ids) == expected


def test_mistakes_change_nothing(linker, matcher, tmp_path):
    with linker.index(tmp_path / "i", RIGHT[:9]) as index:
        for mistake, message in (
            (lambda: index.remove([RIGHT[0]["id"], "absent"]), "no id 'absent'"),
            (lambda: index.add([RIGHT[20], RIGHT[20]]), "repeats the id"),
            (lambda: linker.index(tmp_path / "i", RIGHT), "exists already"),
            (lambda: matcher.index(tmp_path / "i"), "another model"),
            (lambda: matcher.rank("a", index), "another model"),
        ):
            with pytest.raises(InputError, match=message):
                mistake()
        assert index.ids == [row["id"] for row in RIGHT[:9]]


def test_a_newer_or_a_damaged_index_is_refused(matcher, tmp_path, monkeypatch):
    matcher.index(tmp_path / "i", TEST.text_a).close()
    monkeypatch.setattr(saved_index, "FORMAT", 0)
    with pytest.raises(InputError, match="Upgrade"):
        matcher.index(tmp_path / "i")
    (tmp_path / "i" / saved_index.FILE).write_bytes(b"not a database" * 99)
    with pytest.raises(InputError, match="damaged"):
        matcher.index(tmp_path / "i")


ROWS = [
    {"id": "S1", "text": "my password is otterlamp42", "email": "kim@example.org"},
    {"id": "S2", "text": "no sound on my tv", "email": "al@example.org"},
]


@pytest.fixture
def index(matcher, tmp_path):
    with SavedIndex.create(
        matcher._scorer,
        read_sheets(ROWS, None, ReadOptions(), "text").left,
        tmp_path / "i",
        Quiet(),
    ) as index:
        yield index


def test_rows_that_lack_a_column_are_refused_rather_than_blanking_it(index):
    lacking, new = {"id": "S2", "text": "no sound at all"}, ROWS[0] | {"id": "S3"}
    for rows in ([lacking], [new, lacking]):
        with pytest.raises(InputError, match="lacks the column 'email'"):
            index.add(rows)
    assert (index.ids, index._cells(1)) == (["S1", "S2"], [*ROWS[1].values()])
    index.add([new, lacking | {"id": "S4"}, lacking | {"email": ""}])
    assert (index.ids, index._cells(3)) == (["S1", "S3", "S4", "S2"], [*lacking.values(), ""])


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])  # as a killed earlier release left it
def test_a_removed_row_is_in_no_file_whatever_sqlite_was_built_with(index, matcher, mode):
    index._db.executescript(f"PRAGMA secure_delete = OFF; PRAGMA journal_mode = {mode}")
    with matcher.index(index.path) as reader:
        index.add([ROWS[0] | {"id": "S3"}])
        assert len(reader) == 3
        index.remove(["S1", "S3"])
        assert not any(b"otterlamp42" in file.read_bytes() for file in index.path.iterdir())


def test_nobody_waits_while_rows_are_encoded_and_no_reader_while_they_are_written(
    index, matcher, monkeypatch
):
    seen, states = [], matcher._scorer.graph.states

    def count(begin):
        with closing(sqlite3.connect(index.path / saved_index.FILE, 0)) as db:
            seen.append(db.execute(begin).execute("SELECT count(*) FROM rows").fetchone()[0])

    monkeypatch.setattr(
        matcher._scorer.graph, "states", lambda texts: count("BEGIN EXCLUSIVE") or states(texts)
    )
    index._db.execute("PRAGMA cache_size = 1")  # so that the change outgrows the cache
    index._db.set_trace_callback(lambda sql: sql.startswith("UPDATE") and count("BEGIN"))
    index.add([ROWS[0] | {"id": number} for number in range(300)])
    assert (seen, len(index)) == ([2, 2], 302)
    # It is one file, and never in WAL mode, so a read-only folder will do and nobody switches it.
    assert [file.read_bytes()[18] for file in index.path.iterdir()] == [1]


def test_a_change_waits_for_another_that_is_under_way(index):
    with (
        closing(sqlite3.connect(index.path / saved_index.FILE)) as other,
        ThreadPoolExecutor(1) as pool,
    ):
        other.execute("BEGIN IMMEDIATE")
        removal = pool.submit(index.remove, ["S1"])
        assert wait([removal], 0.1).not_done
        other.rollback()
        removal.result()
    assert index.ids == ["S2"]


def test_making_an_index_removes_what_a_killed_attempt_left(matcher, tmp_path):
    with subprocess.Popen([sys.executable, "-c", ""]) as dead:
        (tmp_path / f".i.{dead.pid}.partial").mkdir()
    matcher.index(tmp_path / "i", TEST.text_a).close()
    assert [path.name for path in tmp_path.iterdir()] == ["i"]


KILLED = """
import os, sys, pwim_keras
index = pwim_keras.Matcher.load(sys.argv[1]).index(sys.argv[2])
index._db.executescript("PRAGMA cache_size = 1; PRAGMA cache_spill = 1")
index._db.set_trace_callback(lambda sql: sql.startswith("UPDATE") and os.kill(os.getpid(), 9))
index.add([f"ticket {n} is new" for n in range(1000)])
"""


@pytest.mark.slow
def test_a_kill_while_adding_leaves_the_index_as_it_was(matcher, run_folder, tmp_path):
    folder = tmp_path / "i"
    matcher.index(folder, TEST.text_a).close()
    size = (folder / saved_index.FILE).stat().st_size
    assert subprocess.run([sys.executable, "-c", KILLED, run_folder, folder]).returncode == -9
    assert (folder / saved_index.FILE).stat().st_size > size  # the change is half written
    with matcher.index(folder) as index:
        assert len(index) == len(TEST)
        assert matcher.rank(TEST.text_a[7], index, 1)[0].position == 7
