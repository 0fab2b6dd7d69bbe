"""Every change that the page makes, so that each can be seen and taken back."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import replace

from pwim_keras.api.journal import Entry, Journal, Key
from pwim_keras.errors import InputError
from pwim_keras.review.answers import Answers, Pair, State
from pwim_keras.tables.table import cell_text

Labels = Mapping[Pair, str | None]
_REMEMBERED = 200


class History:
    """Rows are numbered through both tables, and known outside by their source and id.

    Args:
        check: Raises if a state contradicts itself.
    """

    def __init__(self, answers: Answers, check: Callable[[State], object]) -> None:
        self.answers, self._check, self._lock = answers, check, threading.RLock()
        tables, self._shown = answers.tables, dict[str, State]()
        self.offset = 0 if tables.is_single else len(tables.left)
        sides = (
            [("", tables.left)]
            if tables.is_single
            else [("left", tables.left), ("right", tables.right)]
        )
        self.keys: list[Key] = [
            (cell_text(own[0]) if sheet.origin else side, cell_text(own[-1]))
            for side, sheet in sides
            for own in sheet.keys
        ]
        self._row_of, self._stamp = {key: row for row, key in enumerate(self.keys)}, object()
        self.refresh()

    def has(self, key: Key) -> bool:
        return key in self._row_of

    def row(self, key: Key) -> int:
        if key not in self._row_of:
            raise InputError(f"there is no row {key[1]!r} any more. Reload the page.")
        return self._row_of[key]

    def pair(self, a: int, b: int) -> Pair:
        a, b = sorted((a, b))
        if a == b or (self.offset and not a < self.offset <= b):
            raise InputError("a label needs two rows; of two tables, one from each.")
        return a, b - self.offset

    def keys_of(self, pair: Pair) -> tuple[Key, Key]:
        return self.keys[pair[0]], self.keys[pair[1] + self.offset]

    def refresh(self) -> None:
        with self._lock:
            if (stamp := self.answers.stamp()) != self._stamp:
                self.answers.read()
                journal = Journal.beside(self.answers.path)
                self._check(state := self.answers.state({}, journal.threshold))
                self.journal, self.state, self._stamp = journal, state, stamp
                self._shown = dict([*self._shown.items()][-_REMEMBERED:]) | {state.version: state}

    def supposing(self, labels: Labels) -> State:
        with self._lock:
            return self.answers.state(labels, self.state.threshold)

    def require(self, version: str, only: Labels | None = None) -> None:
        """That what the user saw still holds: all of it, or `only` these pairs' labels."""
        seen = self._shown[version].given if version in self._shown else {}
        if version != self.state.version and (
            only is None or any(seen.get(pair) != self.state.given.get(pair) for pair in only)
        ):
            raise InputError("this was changed elsewhere after it was shown. Look at it again.")

    def label(self, what: str, labels: Labels, version: str, is_answer: bool) -> int:
        """They are in the file when this returns. Returns the entry's number."""
        with self._lock, self.answers.lock:
            self.refresh()
            self.require(version, labels if is_answer else None)
            before = self.state.given
            steps = [(*self.keys_of(pair), before.get(pair), own) for pair, own in labels.items()]
            return self._apply(labels, Entry(what=what, labels=steps))

    def set_threshold(self, threshold: float | None, version: str) -> int:
        with self._lock, self.answers.lock:
            self.refresh()
            self.require(version)
            steps, self.journal.threshold = (self.journal.threshold, threshold), threshold
            what = "Threshold " + ("left to the model" if threshold is None else f"{threshold:g}")
            return self._apply({}, Entry(what=what, thresholds=steps))

    def undo(self, number: int) -> None:
        with self._lock, self.answers.lock:
            self.refresh()
            entry = self.journal.entries[number] if number < len(self.journal.entries) else None
            if entry is None or entry.is_undone:
                raise InputError("that has been undone already.")
            steps = {self.pair(self.row(a), self.row(b)): own for a, b, *own in entry.labels}
            is_changed = any(self.state.given.get(pair) != own[1] for pair, own in steps.items())
            if is_changed or (entry.thresholds and entry.thresholds[1] != self.state.threshold):
                raise InputError("a later step changed this again. Undo that one first.")
            self._check(self.supposing(labels := {pair: own[0] for pair, own in steps.items()}))
            entry.is_undone = True
            self.journal.threshold = (entry.thresholds or [self.journal.threshold])[0]
            self._apply(labels, None)

    def confirm(self, pair: Pair) -> None:
        with self._lock, self.answers.lock:
            self.refresh()
            self.journal.meant.append(self.keys_of(pair))
            self._apply({}, None)

    def _apply(self, labels: Labels, entry: Entry | None) -> int:
        self._stamp = object()  # so that the files are read again, whatever happens
        self._check(replace(self.supposing(labels), threshold=self.journal.threshold))
        self.answers.write(labels)
        self.journal.entries += [entry] if entry else []
        self.journal.write(self.answers.path)
        self.refresh()
        return len(self.journal.entries) - 1
