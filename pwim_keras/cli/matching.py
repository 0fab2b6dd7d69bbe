"""What `rank` and `dedupe` share: a file of single texts, kept scores, and progress."""

import argparse
import time
from functools import cache
from pathlib import Path

from pwim_keras import runs
from pwim_keras.cli.read_flags import add_file_flags
from pwim_keras.cli.run_folder import load_scorer
from pwim_keras.cli.terminal import say
from pwim_keras.data.rows import TextBatch, TextRows
from pwim_keras.errors import InputError
from pwim_keras.progress import Progress, duration
from pwim_keras.retrieval.pair_scores import PairScorer

_SECONDS_BETWEEN_LINES = 10


def add_matching_flags(parser: argparse.ArgumentParser, shortlist: int) -> None:
    add = parser.add_argument
    add("--out", metavar="FILE", help="its extension sets the format (default: standard output)")
    add(
        "--shortlist",
        type=int,
        default=shortlist,
        metavar="N",
        help=f"candidates that the model scores for each text (default: {shortlist})",
    )
    add(
        "--scores",
        metavar="FILE",
        help="keeps the pair scores, to resume from (default: INPUT.pwim-scores beside --out)",
    )
    flags = parser.add_argument_group("reading files", "All are inferred unless given.")
    flags.add_argument("--column", metavar="COLUMN", help="the text: a name, or a number from 1")
    add_file_flags(flags)


def read_all(rows: TextRows) -> TextBatch:
    whole = TextBatch([], [])
    for batch in rows.batches(8192):
        whole.texts.extend(batch.texts)
        whole.rows.extend(batch.rows)
    for note in rows.notes:
        say(f"{rows.table.name}: {note}")
    return whole


def pair_scorer(args: argparse.Namespace, source: str) -> PairScorer:
    run, store = runs.open_run(args.run_folder), args.scores
    out = None if args.out in (None, "-") else Path(args.out)
    if store is None and out is not None and (out.is_file() or not out.exists()):
        store = out.with_name(f"{'stdin' if source == '-' else Path(source).name}.pwim-scores")
    if store is not None and out is not None and Path(store).resolve() == out.resolve():
        raise InputError(f"{out} cannot hold both the scores and the result. Give another --out.")
    return PairScorer(run, cache(lambda: load_scorer(run, args)), store, _Lines())


class _Lines(Progress):
    def __init__(self) -> None:
        self._stage, self._first, self._started, self._said = "", 0, 0.0, 0.0

    def note(self, message: str) -> None:
        say(message)

    def advance(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage != self._stage:
            self._stage, self._first, self._started, self._said = stage, done, now, now
        elif done == total:
            say(f"{stage}: {total:,}, in {duration(now - self._started)}.")
        elif now - self._said >= _SECONDS_BETWEEN_LINES:
            self._said = now
            left = (now - self._started) * (total - done) / (done - self._first)
            say(f"{stage}: {done:,} of {total:,}, about {duration(left)} left")
