"""Writing a user's rows back with predictions, for `score` and `query` alike."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pwim_keras.cli.terminal import say
from pwim_keras.data.writer import Writer

if TYPE_CHECKING:
    from pwim_keras.evaluation.predictions import Predictions

COLUMNS = ("score", "label")
_SECONDS_BETWEEN_LINES = 15


class ScoredRows:
    def __init__(self, writer: Writer) -> None:
        self.count = 0
        self._writer, self._cut, self._last_line = writer, 0, time.monotonic()

    def add(self, rows: Sequence[Any], predictions: "Predictions") -> None:
        # Through `str`, a float32 is written with the fewest digits that identify it.
        scores = [float(str(score)) for score in predictions.score]
        self._writer.write(rows, [scores, predictions.label])
        self.count += len(rows)
        self._cut += int(predictions.cut.sum())
        if time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            say(f"{self.count:,} rows so far")

    def report(self) -> None:
        say(f"Scored {self.count:,} rows, in the columns {' and '.join(self._writer.added_names)}.")
        if self._cut:
            say(f"{self._cut:,} pairs were cut, because a text is longer than the model reads.")
