"""The file that keeps a job's candidate pairs and their scores: an SQLite table of arrays."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pwim_keras.errors import InputError, PwimError
from pwim_keras.wording import option

_APPLICATION_ID = int.from_bytes(b"PWIM")


class ScoreStore:
    """Parts by job and name. Another model or other texts make another job in the same file."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, job: str, name: str) -> bytes | None:
        query = "SELECT data FROM parts WHERE job = ? AND name = ?"
        row = self._connection.execute(query, (job, name)).fetchone()
        return None if row is None else row[0]

    def starting(self, job: str, start: str) -> list[bytes]:
        query = "SELECT data FROM parts WHERE job = ? AND name GLOB ?"
        return [data for (data,) in self._connection.execute(query, (job, f"{start}*"))]

    def put(self, job: str, name: str, data: bytes) -> None:
        self._connection.execute("INSERT OR REPLACE INTO parts VALUES (?, ?, ?)", (job, name, data))


@contextmanager
def open_store(path: str | Path) -> Iterator[ScoreStore]:
    try:
        # An absolute path cannot be one of SQLite's special names.
        connection = sqlite3.connect(Path(path).absolute(), timeout=60, isolation_level=None)
    except sqlite3.Error as error:
        raise _unusable(path, error) from None
    with closing(connection):
        try:
            _claim(connection)
        except sqlite3.Error as error:
            raise _unusable(path, error) from None
        try:
            yield ScoreStore(connection)
        except sqlite3.Error as error:
            raise PwimError(
                f"cannot use {path} ({error}). Make room if the disk is full, or else delete it."
            ) from error


def _claim(connection: sqlite3.Connection) -> None:
    connection.execute("BEGIN IMMEDIATE")
    if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        if connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise sqlite3.DatabaseError("it is another program's database")
        connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        connection.execute("CREATE TABLE parts (job, name, data, PRIMARY KEY (job, name))")
    connection.execute("COMMIT")


def _unusable(path: str | Path | None, error: sqlite3.Error) -> InputError:
    return InputError(
        f"cannot keep scores in {path} ({error}). Give another file as {option('scores')}."
    )
