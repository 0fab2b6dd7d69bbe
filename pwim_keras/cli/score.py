"""`pwim score`."""

import argparse
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pwim_keras.cli.read_flags import (
    add_read_flags,
    add_table_flags,
    given_tables,
    read_options,
    typed_pair,
)
from pwim_keras.cli.run_folder import add_run_argument, load_run
from pwim_keras.cli.scored_rows import COLUMNS, ScoredRows
from pwim_keras.cli.terminal import say, show
from pwim_keras.data.rows import open_rows
from pwim_keras.errors import InputError
from pwim_keras.tables.table import Row
from pwim_keras.tables.writer import open_writer
from pwim_keras.wording import cut_note

if TYPE_CHECKING:
    from pwim_keras.runs.scorer import Scorer

_ROWS_AT_ONCE = 8192


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    add = parser.add_argument
    add("file", metavar="FILE", nargs="?", help="pairs of texts, or - for standard input")
    add("--pair", nargs=2, metavar=("A", "B"), help="score these two texts instead")
    add("--out", metavar="FILE", help="its extension sets the format (default: standard output)")
    add("--ray", metavar="ADDRESS", help="work on this Ray cluster, or `local`")
    add_read_flags(parser, labels=False)
    add_table_flags(parser)


def run(args: argparse.Namespace) -> None:
    if (args.file is None) == (args.pair is None):
        raise InputError("give either a FILE of pairs or --pair A B.")
    if args.pair is not None and args.out is not None:
        raise InputError("--out goes with a FILE. With --pair, the score is printed.")
    scorer = load_run(args)
    if args.pair is None:
        _score_file(scorer, args)
        return
    a, b = typed_pair(args.pair, scorer.fields)
    _ = scorer.graph  # which starts TensorFlow
    from pwim_keras.execution.runtime import untraced

    with untraced():
        predictions = scorer.predict(([a], [b]))
    if predictions.cut[0]:
        say(cut_note(1, "pair", scorer.max_tokens))
    show(f"{predictions.score[0]:.6f} {predictions.label[0]}")


def _score_file(scorer: "Scorer", args: argparse.Namespace) -> None:
    from pwim_keras.execution.workers import workers_at

    options = read_options(args, scorer.fields)
    with (
        open_rows(args.file, options, given_tables(args, options)) as rows,
        open_writer(args.out, rows.table, COLUMNS) as writer,
        workers_at(args.ray) as workers,
    ):
        scored, waiting = ScoredRows(rows, writer), deque[list[Row]]()

        def blocks() -> Iterator[tuple[list[str], list[str]]]:
            for batch in rows.batches(_ROWS_AT_ONCE):
                waiting.append(batch.rows)
                yield batch.text_a, batch.text_b

        for predictions in workers.map(type(scorer).predict, scorer, blocks()):
            scored.add(waiting.popleft(), predictions)
    scored.report(scorer.max_tokens)
