"""Writing a user's rows back with predictions, for `score` and `query` alike."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pwim_keras.cli.terminal import say
from pwim_keras.data.rows import PairRows
from pwim_keras.tables.writer import Writer
from pwim_keras.wording import counted, cut_note

if TYPE_CHECKING:
    from pwim_keras.evaluation.predictions import Predictions

COLUMNS = ("score", "label")
_SECONDS_BETWEEN_LINES = 15


class ScoredRows:
    def __init__(self, source: PairRows, writer: Writer) -> None:
        self._notes, self._notes_said = source.notes, 0
        self._say_notes()
        self.count = 0
        self._writer, self._cut, self._last_line = writer, 0, time.monotonic()

    def add(self, rows: Sequence[Any], predictions: "Predictions") -> None:
        self._writer.write(rows, [predictions.score, predictions.label])
        self.count += len(rows)
        self._cut += int(predictions.cut.sum())
        if time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            say(f"{self.count:,} rows so far")

    def report(self, max_tokens: int | None = None) -> None:
        self._say_notes()  # reading on may have added some
        columns = " and ".join(self._writer.added_names)
        say(f"Scored {counted(self.count, 'row')}, in the columns {columns}.")
        if self._cut:
            say(cut_note(self._cut, "pair", max_tokens))

    def _say_notes(self) -> None:
        for note in self._notes[self._notes_said :]:
            say(note)
        self._notes_said = len(self._notes)
