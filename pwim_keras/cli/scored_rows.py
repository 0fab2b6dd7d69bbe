"""What `score` and `query` share: their flags, and the user's rows with predictions added."""

import argparse
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pwim_keras.cli.read_flags import add_read_flags, add_table_flags, given_tables, read_options
from pwim_keras.cli.terminal import say, show
from pwim_keras.data.records import Field
from pwim_keras.data.rows import PairRows, open_rows
from pwim_keras.evaluation.predictions import Predictions
from pwim_keras.tables.writer import Writer, open_writer
from pwim_keras.wording import counted, cut_note

_SECONDS_BETWEEN_LINES = 15


def add_pair_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", nargs="?", help="pairs of texts, or - for standard input")
    add("--pair", nargs=2, metavar=("A", "B"), help="score these two texts instead")
    add("--out", metavar="FILE", help="its extension sets the format (default: standard output)")
    add_read_flags(parser, labels=False)
    add_table_flags(parser)


def show_one(predictions: Predictions, max_tokens: int | None = None) -> None:
    if predictions.cut[0]:
        say(cut_note(1, "pair", max_tokens))
    show(f"{predictions.score[0]:.6f} {predictions.label[0]}")


@contextmanager
def scored_rows(args: argparse.Namespace, fields: tuple[Field, ...]) -> Iterator["ScoredRows"]:
    options = read_options(args, fields)
    with (
        open_rows(args.file, options, given_tables(args, options)) as rows,
        open_writer(args.out, rows.table, ("score", "label")) as writer,
    ):
        yield ScoredRows(rows, writer)


class ScoredRows:
    def __init__(self, source: PairRows, writer: Writer) -> None:
        self._notes, self._notes_said = source.notes, 0
        self._say_notes()
        self.batches, self.count = source.batches, 0
        self._writer, self._cut, self._last_line = writer, 0, time.monotonic()

    def add(self, rows: Sequence[Any], predictions: Predictions) -> None:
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
