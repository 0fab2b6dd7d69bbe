"""The rows of a saved index that are nearest to one text, while other processes change it."""

import io
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pwim_keras.blocking.index import Index
from pwim_keras.data.records import Field
from pwim_keras.matching.members import Known, known, master_row
from pwim_keras.matching.saved_index import connect, stored_grams
from pwim_keras.runs import Arrays
from pwim_keras.runs.scorer import Grams


class Lookup:
    """It needs no run. Rows that are added go into a small second table of the search."""

    def __init__(self, path: str | Path, grams_from: Callable[[Arrays], Grams]) -> None:
        self._db, self.about = connect(Path(path))
        self._lock, self._version, facts = threading.Lock(), None, {}
        if self.about.get("by_fields"):
            (data,) = self._db.execute("SELECT data FROM facts").fetchone()
            facts = dict(np.load(io.BytesIO(data), allow_pickle=False))
        self._grams = grams_from(facts)
        self._rebuild()
        self.nearest("a", 1)  # so that the first call does not wait for a trace

    def close(self) -> None:
        self._db.close()

    def nearest(self, text: str, k: int) -> tuple[list[str], list[Known]]:
        """Their texts, and themselves with no score yet."""
        own = self._grams([text])
        with self._lock:
            self._catch_up()
            (_, found), _ = self._index.nearest(own, k + self._gone)
            query = "SELECT id, text, cells FROM rows WHERE number = ?"
            rows = [self._db.execute(query, (n,)).fetchone() for n in self._numbers[found].tolist()]
        rows = [row for row in rows if row][:k]
        return [row[1] for row in rows], [known(self.about, key, own) for key, _, own in rows]

    def with_master(self, found: Known, fields: tuple[Field, ...]) -> Known:
        with self._lock:
            return found._replace(master=master_row(self._db, self.about, fields, found.cluster))

    def _rebuild(self) -> None:
        self._numbers, found = self._after(0)
        self._index, self._built, self._gone = Index(found), len(self._numbers), 0

    def _catch_up(self) -> None:
        if (version := self._db.execute("PRAGMA data_version").fetchone()) == self._version:
            return
        numbers, found = self._after(int(self._numbers.max(initial=0)))
        self._numbers, self._version = np.r_[self._numbers, numbers], version
        self._index.extend(found)
        self._gone = (
            len(self._numbers) - self._db.execute("SELECT count(*) FROM rows").fetchone()[0]
        )
        self._gone = max(self._gone, 0)
        # By then, what is rare has changed, or removed rows get in the way.
        if len(self._numbers) > 2 * self._built or self._gone > 100 + self._built / 20:
            self._rebuild()

    def _after(self, number: int) -> tuple[np.ndarray, Any]:
        query = "SELECT number, grams, weights FROM rows WHERE number > ? ORDER BY number"
        rows: list[sqlite3.Row] = self._db.execute(query, (number,)).fetchall()
        numbers, columns, weights = list(zip(*rows, strict=True)) or [()] * 3
        return np.array(numbers, np.int64), stored_grams(columns, weights)
