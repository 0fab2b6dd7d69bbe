"""`pwim score`."""

import argparse
from typing import TYPE_CHECKING

from pwim_keras.cli.read_flags import add_read_flags, read_options
from pwim_keras.cli.run_folder import add_run_argument, load_matcher
from pwim_keras.cli.scored_rows import COLUMNS, ScoredRows
from pwim_keras.cli.terminal import say, show
from pwim_keras.data.rows import open_rows
from pwim_keras.errors import InputError
from pwim_keras.tables.writer import open_writer
from pwim_keras.wording import cut_note

if TYPE_CHECKING:
    from pwim_keras.runs import Run

_ROWS_AT_ONCE = 2048


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    add = parser.add_argument
    add("file", metavar="FILE", nargs="?", help="pairs of texts, or - for standard input")
    add("--pair", nargs=2, metavar=("A", "B"), help="score these two texts instead")
    add("--out", metavar="FILE", help="its extension sets the format (default: standard output)")
    add_read_flags(parser, labels=False)


def run(args: argparse.Namespace) -> None:
    from pwim_keras.runs import open_run

    if (args.file is None) == (args.pair is None):
        raise InputError("give either a FILE of pairs or --pair A B.")
    if args.pair is not None and args.out is not None:
        raise InputError("--out goes with a FILE. With --pair, the score is printed.")
    opened = open_run(args.run_folder)
    if args.pair is None:
        _score_file(opened, args)
        return
    matcher = load_matcher(opened, args)
    predictions = matcher.predict(args.pair[:1], args.pair[1:])
    if predictions.cut[0]:
        say(cut_note(1, "pair", matcher.config.max_tokens))
    show(f"{predictions.score[0]:.6f} {predictions.label[0]}")


def _score_file(opened: "Run", args: argparse.Namespace) -> None:
    with (
        open_rows(args.file, read_options(args)) as rows,
        open_writer(args.out, rows, COLUMNS) as writer,
    ):
        scored, matcher = ScoredRows(rows, writer), load_matcher(opened, args)
        for batch in rows.batches(_ROWS_AT_ONCE):
            scored.add(batch.rows, matcher.predict(batch.text_a, batch.text_b))
    scored.report(matcher.config.max_tokens)
