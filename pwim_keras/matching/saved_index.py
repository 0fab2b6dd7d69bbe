"""A table's rows, n-grams and encodings, kept in a folder as one SQLite file.

Every change is one transaction, so a kill leaves the index as it was before or as it is after.
It does without WAL, which a read-only folder rules out, and a switch to which waits for no lock.
"""

import io
import json
import os
import shutil
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse

from pwim_keras.atomic import PARTIAL_SUFFIX, remove_stale
from pwim_keras.blocking.grams import COLUMNS
from pwim_keras.blocking.nearest import TO_LINK
from pwim_keras.blocking.pool import Pool
from pwim_keras.data.given import as_texts
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.sheets import Listing, Sheet
from pwim_keras.data.tables import read_sheets
from pwim_keras.errors import InputError, PwimError
from pwim_keras.matching import members
from pwim_keras.matching.members import Known
from pwim_keras.matching.pair_scores import Setup
from pwim_keras.matching.ranking import BEST, rank
from pwim_keras.progress import Progress
from pwim_keras.runs.scorer import Scorer
from pwim_keras.tables.spelling import plain
from pwim_keras.tables.table import ABSENT, Table, cell_text
from pwim_keras.wording import listed, option, quoted

FORMAT, FILE = 1, "index.sqlite"
_ROWS_AT_ONCE = 4096
_SCHEMA = """
CREATE TABLE about (json);
CREATE TABLE rows (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id UNIQUE, text, cells, grams, weights
);
CREATE TABLE states (number INTEGER PRIMARY KEY, data);
"""


def is_index(path: Any) -> bool:
    return isinstance(path, str | os.PathLike) and (Path(path) / FILE).is_file()


def connect(path: Path) -> tuple[sqlite3.Connection, dict[str, Any]]:
    """An index's database, and what that says about itself."""
    if not is_index(path):
        raise InputError(f"there is no index at {path}. `pwim index` makes one.")
    file = (path / FILE).absolute()
    with _explained(path):
        db = sqlite3.connect(file, 600, isolation_level=None, check_same_thread=False)
        # A change of up to this many pages stays in memory, so readers wait only for its commit.
        db.execute("PRAGMA cache_spill = 60000")
        about = json.loads(db.execute("SELECT json FROM about").fetchone()[0])
    if about["format"] > FORMAT:
        raise InputError(f"{path} was written by a newer pwim-keras. Upgrade pwim-keras.")
    return db, about


def stored_grams(columns: Sequence[bytes], weights: Sequence[bytes]) -> sparse.csr_matrix:
    cells = (
        np.frombuffer(b"".join(weights), "<f2").astype(np.float32),
        np.frombuffer(b"".join(columns), "<i4"),
        np.cumsum([0, *map(len, weights)]) // 2,
    )
    return sparse.csr_matrix(cells, (len(weights), COLUMNS))


class SavedIndex(ExitStack):
    """Candidates that are ready for `Matcher.rank` and `Matcher.link`, from `Matcher.index`.

    It notices what other processes add and remove. A `Match.position` is a position in `ids`.
    """

    def __init__(self, scorer: Scorer, path: str | Path, progress: Progress | None = None) -> None:
        super().__init__()
        self.path, self._scorer, self._progress = Path(path), scorer, progress or Progress()
        self._lock, self._version = threading.RLock(), None
        self._db, self._about = connect(self.path)
        self.callback(self._db.close)
        self._check(scorer)

    @classmethod
    def create(cls, scorer: Scorer, sheet: Sheet, path: str | Path, progress: Progress) -> Self:
        path = Path(path)
        remove_stale(path)
        if path.exists() and not (path.is_dir() and not any(path.iterdir())):
            cure = f", or add to it with {option('add', True)}" if is_index(path) else ""
            raise InputError(f"{path} exists already. Give a new folder{cure}.")
        columns, id_column = sheet.table.columns, sheet.id_column
        facts: dict[str, Any] = scorer.blocking_facts()
        about = {"format": FORMAT, "model": scorer.digest(), "run": str(scorer.run.path)}
        about |= {"columns": columns, "id": None if id_column is None else columns[id_column]}
        about |= {"read": [columns[at] if at < len(columns) else None for at in sheet.read]}
        about |= {"fields": len(scorer.fields), "by_fields": bool(facts)}
        about |= {"has_members": any(name.endswith("cluster_size") for name in columns)}
        staging = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
        try:
            staging.mkdir(parents=True)
            db = sqlite3.connect(staging / FILE, isolation_level=None)
            db.executescript(_SCHEMA + members.SCHEMA)
            db.execute("INSERT INTO about VALUES (?)", (json.dumps(about),))
            if facts:  # a server has no run, and has to read a query alike
                np.savez(stored := io.BytesIO(), **facts)
                db.execute("CREATE TABLE facts AS SELECT ? AS data", (stored.getvalue(),))
            db.close()
            with cls(scorer, staging, progress) as index:
                index.add(sheet)
            staging.replace(path)
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"cannot write {path}: {error}.") from None
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        return cls(scorer, path, progress)

    @property
    def ids(self) -> list[str]:
        """As typed. Rows that came without ids are numbered from 1, and no number is used twice."""
        self.pool()
        return self._ids

    def __len__(self) -> int:
        with self._transaction():
            return int(self._db.execute("SELECT count(*) FROM rows").fetchone()[0])

    def add(self, rows: Any) -> None:
        """Add a file, a data frame, or a list of dicts or texts. A known id's row is replaced."""
        sheet = rows if isinstance(rows, Sheet) else self.read(rows)
        # Encoded first, into a file with no name, so that nobody waits for it.
        with closing(sqlite3.connect("")) as encoded, _explained(self.path):
            encoded.execute("CREATE TABLE new (id, text, cells, grams, weights, states)")
            encoded.executemany("INSERT INTO new VALUES (?, ?, ?, ?, ?, ?)", self._encoded(sheet))
            with self._change():
                for *row, states in encoded.execute("SELECT * FROM new"):
                    self._delete(row[0])
                    added = self._db.execute("INSERT INTO rows VALUES (NULL, ?, ?, ?, ?, ?)", row)
                    self._db.execute("INSERT INTO states VALUES (?, ?)", (added.lastrowid, states))
                    if self._about.get("has_members"):
                        own = added.lastrowid, members.known(self._about, "", row[2]).cluster
                        self._db.execute("INSERT INTO members VALUES (?, ?)", own)
                self._db.execute("UPDATE rows SET id = CAST(number AS TEXT) WHERE id IS NULL")

    def _encoded(self, sheet: Sheet) -> Iterator[tuple[Any, ...]]:
        columns = self._columns_in(sheet)
        ids = [None] * len(sheet) if self._about["id"] is None else list(sheet.row_of)
        for start in range(0, len(sheet), _ROWS_AT_ONCE):
            self._progress.advance("Encoding rows", start, len(sheet))
            texts = sheet.texts[start : start + _ROWS_AT_ONCE]
            found, states = self._scorer.grams(texts), self._scorer.graph.states(texts)
            for at, text in enumerate(texts):
                own = slice(*found.indptr[at : at + 2])
                yield (
                    ids[start + at],
                    text,
                    self._stored(ids[start + at], [sheet.rows[start + at][c] for c in columns]),
                    found.indices[own].astype("<i4").tobytes(),
                    found.data[own].astype("<f2").tobytes(),
                    states[at].astype("<f4").tobytes(),
                )
        self._progress.advance("Encoding rows", len(sheet), len(sheet))

    def _columns_in(self, sheet: Sheet) -> list[int]:
        """Where the sheet has each of the index's columns. It has to have those and no others."""
        own, given = self._about["columns"], sheet.table.columns
        if given == own or len(given) == len(own) == 1:
            return list(range(len(own)))
        places = {plain(name): at for at, name in enumerate(given)}
        if extra := [name for name in given if plain(name) not in map(plain, own)]:
            raise InputError(
                f"{self.path} has no column {quoted(extra[0])}, only {listed(map(quoted, own))}. "
                "Rename it or leave it out."
            )
        if lacking := [name for name in own if plain(name) not in places]:
            raise self._lacks(sheet.table.name, lacking[0])
        return [places[plain(name)] for name in own]

    def _stored(self, key: str | None, cells: list[Any]) -> str:
        """One JSON object or dict may lack a column, unless the row it replaces has a value."""
        if any(cell is ABSENT for cell in cells):
            with self._transaction():
                old = self._db.execute("SELECT cells FROM rows WHERE id = ?", (key,)).fetchone()
            for at, before in enumerate(json.loads(old[0]) if old else ()):
                if cells[at] is ABSENT and before not in (None, ""):
                    raise self._lacks(f"the row {key!r}", self._about["columns"][at])
        return json.dumps([None if cell is ABSENT else cell for cell in cells], default=cell_text)

    def _lacks(self, what: str, column: str) -> InputError:
        return InputError(
            f"{what} lacks the column {quoted(column)} of {self.path}, so nothing was added. A row "
            "is replaced whole: give every column, with empty cells where they are meant."
        )

    def remove(self, ids: Iterable[Any]) -> None:
        """Remove the rows with these ids. If any is unknown, none is removed."""
        if isinstance(ids, str):
            raise InputError("ids is one string. Give a list of ids, even for one.")
        keys = dict.fromkeys(cell_text(each).strip() for each in ids)
        with self._change():
            for key in keys:
                if not self._delete(key):
                    raise InputError(
                        f"{self.path} has no id {quoted(key)}, so nothing was removed."
                    )

    def read(
        self, source: Any, options: ReadOptions | None = None, column: str | None = None
    ) -> Sheet:
        """Rows to add, with their ids where the index's first rows had them."""
        options = replace(
            options or ReadOptions(offered=()), trained=self._scorer.fields, id=self._about["id"]
        )
        sheet, names = Sheet(source, options, options.id), self._about["read"]
        # The columns that the first rows were read from, which the user may have had to name.
        if (
            column is None
            and not options.fields
            and len(sheet.table.columns) > 1
            and names
            and None not in names
        ):
            options = replace(options, fields=tuple(names), trained=None)
        return read_sheets(sheet, None, options, column).left

    def lookup(self, row: Any, k: int = BEST, threshold: float | None = None) -> list[Known]:
        """The rows that match a text or a dict, best first, as `Client.lookup` gives them."""
        given = row.to_dict() if hasattr(row, "to_dict") else row
        asked = Pool(as_texts([given], "row", self._scorer.fields))
        least = self._scorer.decision.threshold if threshold is None else threshold
        with self._lock:
            (found,), _ = rank(Setup(self._scorer), asked, self.pool(), k, TO_LINK, least)
            return [self.known(each.position)._replace(score=each.score) for each in found]

    def known(self, position: int) -> Known:
        """A row of the last `pool`."""
        query = "SELECT cells FROM rows WHERE number = ?"
        (cells,) = self._fetch(query, [self._numbers[position]])
        found = members.known(self._about, self._ids[position], cells)
        with self._transaction():
            master = members.master_row(self._db, self._about, self._scorer.fields, found.cluster)
        return found._replace(master=master)

    @property
    def has_masters(self) -> bool:
        return bool(self._about.get("has_members"))

    def pool_for(self, scorer: Scorer) -> Pool:
        if scorer is not self._scorer or scorer.is_lent:
            self._check(scorer)
        return self.pool()

    def _check(self, scorer: Scorer) -> None:
        if self._about["model"] != scorer.digest():
            raise InputError(
                f"{self.path} holds the encodings of another model, {self._about['run']}. Use that "
                "run, or make a new index with this one."
            )

    def pool(self) -> Pool:
        """The rows as they are now."""
        with self._transaction():
            self._db.execute("SELECT 1 FROM about").fetchone()  # a version is of the last read
            if (version := self._db.execute("PRAGMA data_version").fetchone()) != self._version:
                query = "SELECT number, id, text, grams, weights FROM rows ORDER BY number"
                numbers, ids, texts, columns, weights = (
                    list(zip(*self._db.execute(query), strict=True)) or [()] * 5
                )
                found = stored_grams(columns, weights)
                self._pool = Pool(
                    texts, found, lambda rows: self._states([numbers[row] for row in rows])
                )
                self._numbers, self._ids, self._version = numbers, list(ids), version
            return self._pool

    def listing(self) -> Listing:
        """The rows of the last `pool`, for writing results."""
        table = Table(str(self.path), "delimited", self._about["columns"], iter(()), unit="row")
        table.paths = (self.path / FILE,)
        name = self._about["id"]
        return Listing(
            table, None if name is None else table.columns.index(name), self._ids, self._cells
        )

    def _cells(self, row: int) -> list[Any]:
        return json.loads(
            self._fetch("SELECT cells FROM rows WHERE number = ?", [self._numbers[row]])[0]
        )

    def _states(self, numbers: Sequence[int]) -> list[np.ndarray]:
        found = self._fetch("SELECT data FROM states WHERE number = ?", numbers)
        width = self._scorer.graph.state_width
        return [np.frombuffer(data, "<f4").reshape(-1, width) for data in found]

    def _fetch(self, query: str, numbers: Sequence[int]) -> list[Any]:
        with self._transaction():
            found = [self._db.execute(query, (number,)).fetchone() for number in numbers]
        if None in found:
            raise PwimError(f"rows were removed from {self.path} while it was in use. Try again.")
        return [value for (value,) in found]

    def _delete(self, key: str | None) -> bool:
        self._db.execute(
            "DELETE FROM states WHERE number = (SELECT number FROM rows WHERE id = ?)", (key,)
        )
        if self._about.get("has_members"):
            query = "DELETE FROM members WHERE number = (SELECT number FROM rows WHERE id = ?)"
            self._db.execute(query, (key,))
        return self._db.execute("DELETE FROM rows WHERE id = ?", (key,)).rowcount > 0

    @contextmanager
    def _change(self) -> Iterator[None]:
        """A transaction that leaves no trace of deleted rows."""
        with self._lock, _explained(self.path):
            self._db.execute("PRAGMA secure_delete = ON")
            with self._transaction("IMMEDIATE"):
                yield
            self._version = None  # SQLite counts only the changes of others
            with suppress(sqlite3.OperationalError):  # an earlier release may have left WAL on
                self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def _transaction(self, kind: str = "DEFERRED") -> Iterator[None]:
        with self._lock, _explained(self.path):
            self._db.execute(f"BEGIN {kind}")
            with self._db:  # commits, or rolls back on any exception
                yield


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise PwimError(f"cannot use {path} ({error}). Nothing in it has changed.") from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} is damaged or closed ({error}). Make it again.") from None
