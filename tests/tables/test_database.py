"""Against real databases. PostgreSQL is a server of the test's own, on a socket in its folder."""

import datetime
import os
import re
import shutil
import subprocess
import sys
import tempfile
from decimal import Decimal
from pathlib import Path
from urllib.parse import quote

import pyarrow.parquet as pq
import pytest

from pwim_keras import InputError
from pwim_keras.tables.database import Place
from pwim_keras.tables.memory import read_memory
from pwim_keras.tables.options import FileOptions
from pwim_keras.tables.sources import open_table
from pwim_keras.tables.table import cell_text
from pwim_keras.tables.writer import open_writer
from tests.people import ENTITIES, PEOPLE, f1

PASSWORD = "otter@lamp/4#2"
ODD = 'Robert"); DROP TABLE x; -- %s :a'
COLUMNS = {
    "select": [1, None, 2**40],
    ODD: ["'; --", "é\n", None],
    "Price": [1.5, 2, None],
    "day": [datetime.date(1850, 1, 2), None, datetime.date(2020, 3, 4)],
}


@pytest.fixture(scope="module")
def postgres():
    debian = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    if not (initdb := shutil.which("initdb", path=f"{os.environ['PATH']}{os.pathsep}{debian}")):
        pytest.skip("needs PostgreSQL")
    user = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        Path(folder, "password").write_text(PASSWORD)
        control = [Path(initdb).with_name("pg_ctl"), "-D", f"{folder}/data", "-s", "-w"]
        for command in (
            [
                initdb,
                "-D",
                "data",
                "-U",
                "ann",
                "-A",
                "password",
                "--pwfile=password",
                "-N",
                "-E",
                "UTF8",
            ],
            [*control, "-l", "log", "-o", f"-k {folder} -c listen_addresses=''", "start"],
        ):
            subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL, **user)
        yield f"postgresql://ann:{PASSWORD}@/postgres?host={folder}"
        subprocess.run([*control, "-m", "immediate", "stop"], check=True, cwd=folder, **user)


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def database(request, tmp_path):
    if request.param == "postgresql":
        return request.getfixturevalue("postgres")
    return f"{request.param}:///{tmp_path}/some.db"


def write(address, columns, fail=False):
    table = read_memory(columns)
    with open_writer(address, table) as writer:
        writer.write([row for _, row in table.rows])
        assert not fail


def read(address):
    with open_table(address, FileOptions()) as table:
        return dict(
            zip(table.columns, zip(*(row for _, row in table.rows), strict=True), strict=True)
        )


def test_any_name_and_value_comes_back(database):
    write(address := f"{database}#{quote(ODD)}", COLUMNS)
    found = read(address)
    assert list(found) == list(COLUMNS)
    for name, values in COLUMNS.items():
        assert list(map(cell_text, found[name])) == list(map(cell_text, values))
    assert found["select"][2] == 2**40


def test_a_table_is_replaced_only_when_asked_and_only_by_a_whole_one(database):
    write(f"{database}#kept", {"a": [1]})
    with pytest.raises(InputError, match="if_exists=replace"):
        write(f"{database}#kept", {"a": [2]})
    replacing = f"{database}{'&' if '?' in database else '?'}if_exists=replace#kept"
    with pytest.raises(AssertionError):
        write(replacing, {"a": [3]}, fail=True)
    assert read(f"{database}#kept") == {"a": (1,)}
    write(replacing, {"b": [4]})
    assert read(f"{database}#kept") == {"b": (4,)}


def test_a_command_reads_and_writes_tables_and_shows_no_password(database, pwim, tmp_path):
    write(people := f"{database}#people", PEOPLE)
    replacing = f"{database}{'&' if '?' in database else '?'}if_exists=replace#people"
    results = [
        pwim("dedupe", people, "--out", f"{database}#grouped", "--run", tmp_path / "run"),
        pwim("dedupe", tmp_path / "run", people, "--out", tmp_path / "grouped.csv"),
        pwim("dedupe", people, "--out", replacing),
        pwim("dedupe", f"{database}#nobody"),
        pwim("dedupe", database),
        pwim("dedupe", "run", people, people),
    ]
    assert [result.status for result in results] == [0, 0, 2, 2, 2, 2]
    assert f1(ENTITIES, read(f"{database}#grouped")) > 0.95
    written = [f"{path} {path.read_bytes()}" for path in tmp_path.rglob("*") if path.is_file()]
    everything = "".join([*written, *(each.err + each.out for each in results)])
    assert not any(part in everything for part in ("otter", "lamp/", "lamp%"))


def test_reading_makes_no_database(tmp_path):
    with pytest.raises(InputError, match="no database"):
        read(f"sqlite:///{tmp_path}/typo.db#people")
    assert not list(tmp_path.iterdir())


def execute(database, *statements):
    with Place(f"{database}#any").transaction(writes=True) as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


def replacing(database, table):
    return f"{database}{'&' if '?' in database else '?'}if_exists=replace#{table}"


def test_the_table_that_is_read_is_spared_however_it_is_named_or_reached(database, pwim):
    write(f"{database}#source", {"name": ["Ann Lee", "Bo Ek"]})
    execute(
        database,
        "CREATE VIEW near AS SELECT * FROM source",
        "CREATE VIEW far AS SELECT * FROM near",
    )
    schema = "public" if database.startswith("postgres") else "main"
    for source, out in [
        ("source", f"{schema}.source"),
        (f"{schema}.source", "source"),
        ("far", "source"),
    ]:
        done = pwim("dedupe", f"{database}#{source}", "--out", replacing(database, out))
        assert (done.status, "is being read" in done.err) == (2, True)
    assert read(f"{database}#source") == {"name": ("Ann Lee", "Bo Ek")}
    if not database.startswith("sqlite"):
        execute(database, "CREATE SCHEMA clean", "CREATE TABLE clean.source (name TEXT)")
        assert not Place(f"{database}#clean.source").holds_rows_of(Place(f"{database}#far"))


def test_replacing_a_table_keeps_what_depends_on_it_or_is_refused(database):
    execute(
        database,
        "CREATE TABLE result (code INTEGER, note TEXT, earlier INTEGER)",
        "CREATE UNIQUE INDEX by_code ON result (code)",
        "CREATE VIEW report AS SELECT code FROM result",
        "INSERT INTO result VALUES (1, 'old', 1)",
    )
    address, others = replacing(database, "result"), {"note": ["a", "b"], "earlier": [None, None]}
    write(address, {"code": ["1", "2"], **others})
    assert read(f"{database}#report") == {"code": (1, 2)}
    for columns, cause in [
        ({"code": [3, 3], **others}, "(?i)unique|duplicate"),
        ({"code": ["007", "8"], **others}, "'code' would change some values"),
        ({"code": [3]}, "would lose .*by_code.*report"),
    ]:
        with pytest.raises(InputError, match=cause):
            write(address, columns)
    assert read(address) == {"code": (1, 2), "note": ("a", "b"), "earlier": (None, None)}


def test_a_table_that_is_kept_takes_times_and_truth_values(database):
    execute(database, "CREATE TABLE visits (seen TIMESTAMP NOT NULL, paid BOOLEAN)")
    seen = datetime.datetime(2020, 3, 4, 5, 6)
    write(replacing(database, "visits"), {"seen": [seen], "paid": [True]})
    found = read(f"{database}#visits")
    assert (datetime.datetime.fromisoformat(str(found["seen"][0])), found["paid"]) == (seen, (1,))


def test_a_wrong_target_is_refused_before_any_row_is_made(database):
    execute(
        database,
        "CREATE TABLE parent (name TEXT PRIMARY KEY)",
        "CREATE TABLE child (name TEXT REFERENCES parent (name))",
        "CREATE VIEW shown AS SELECT * FROM child",
    )
    cases = [("parent", "name", "foreign key"), ("shown", "name", "is a view")]
    cases.append(("absent.fresh", "name", "absent"))
    if database.startswith("postgres"):
        cases += [("é" * 32, "name", "63 bytes"), ("fresh", "é" * 32, "63 bytes")]
    for table, column, cause in cases:
        with pytest.raises(InputError, match=cause):
            open_writer(replacing(database, table), read_memory({column: []})).__enter__()


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_a_job_that_fails_makes_no_database(tmp_path, engine):
    with pytest.raises(AssertionError):
        write(f"{engine}:///{tmp_path}/new.db#people", {"a": [1]}, fail=True)
    with pytest.raises(InputError, match="cannot write"):
        write(f"{engine}:///{tmp_path}/absent/new.db#people", {"a": [1]}, fail=True)
    assert not list(tmp_path.iterdir())


def test_rows_come_in_an_order_that_an_update_does_not_change(database):
    execute(
        database,
        "CREATE TABLE keyed (n INTEGER PRIMARY KEY, name TEXT)",
        "INSERT INTO keyed VALUES (2, 'c'), (9, 'b'), (10, 'a')",
        "UPDATE keyed SET name = 'd' WHERE n = 2",
        "CREATE VIEW loose AS SELECT n FROM keyed WHERE n > 2 UNION ALL SELECT 2",
        "CREATE VIEW by_name AS SELECT n FROM keyed ORDER BY name",
    )
    assert read(f"{database}#keyed")["n"] == read(f"{database}#loose")["n"] == (2, 9, 10)
    assert read(f"{database}#by_name")["n"] == (10, 9, 2)
    if not database.startswith("sqlite"):  # a table with the name of a view
        execute(database, "CREATE SCHEMA other")
        write(f"{database}#other.loose", {"n": [2, 1]})
        assert read(f"{database}#other.loose")["n"] == (2, 1)


def test_decimals_keep_every_digit(database, tmp_path):
    amounts = [Decimal("19.90"), Decimal("12345678901234567.89"), Decimal("1E-18"), None]
    write(f"{database}#amounts", {"owed": amounts})
    found = read(f"{database}#amounts")["owed"]
    assert [cell and Decimal(cell) for cell in found] == amounts
    assert type(found[0]) is (str if database.startswith("sqlite") else Decimal)
    with open_writer(tmp_path / "o.parquet", read_memory({"owed": []})) as writer:
        for amount in amounts:
            writer.write([[amount]])
    assert pq.read_table(tmp_path / "o.parquet")["owed"].to_pylist() == amounts


def test_duckdb_is_read_while_another_program_reads_it(tmp_path):
    write(address := f"duckdb:///{tmp_path}/some.db#people", {"a": [1]})
    script = "import duckdb, sys; db = duckdb.connect(sys.argv[1], True); print(); input()"
    command = [sys.executable, "-uc", script, tmp_path / "some.db"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        assert read(address) == {"a": (1,)}
        other.communicate(b"\n")


@pytest.mark.parametrize("password", ["sea@otter", "s@e:a/o?t#ter", "sea otter@", "42#otter"])
def test_no_part_of_a_password_is_shown(pwim, tmp_path, password):
    server = f"postgresql://ann:{password}@/crm?host={tmp_path}"  # where no server listens
    assert Place(f"{server}#people").url.password == password
    (file := tmp_path / "a.csv").write_text("id,name\n1,Ann\n")
    for arguments in (
        [f"{server}#people"],
        [server],
        [file, "--out", f"{server}#a", "--merged", f"{server}#a"],
        [file, "--out", f"mysql://ann:{password}@/crm#people"],
        [f"postgresql:///crm?host={tmp_path}&password={password.replace('#', '%23')}#people"],
    ):
        done = pwim("dedupe", *arguments)
        assert done.status == 2
        assert not re.search("sea|otter|o[?]t|#ter", done.err)
