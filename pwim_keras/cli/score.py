"""`pwim score`."""

import argparse
from collections import deque
from collections.abc import Iterator

from pwim_keras.cli.read_flags import typed_pair
from pwim_keras.cli.run_folder import add_run_argument, load_run
from pwim_keras.cli.scored_rows import add_pair_flags, scored_rows, show_one
from pwim_keras.errors import InputError
from pwim_keras.runs.scorer import Scorer
from pwim_keras.tables.table import Row

_ROWS_AT_ONCE = 8192


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    add_pair_flags(parser)
    parser.add_argument("--ray", metavar="ADDRESS", help="work on this Ray cluster, or `local`")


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
        show_one(scorer.predict(([a], [b])), scorer.max_tokens)


def _score_file(scorer: Scorer, args: argparse.Namespace) -> None:
    from pwim_keras.execution.workers import workers_at

    with scored_rows(args, scorer.fields) as scored, workers_at(args.ray) as workers:
        waiting = deque[list[Row]]()

        def blocks() -> Iterator[tuple[list[str], list[str]]]:
            for batch in scored.batches(_ROWS_AT_ONCE):
                waiting.append(batch.rows)
                yield batch.text_a, batch.text_b

        for predictions in workers.map(type(scorer).predict, scorer, blocks()):
            scored.add(waiting.popleft(), predictions)
    scored.report(scorer.max_tokens)
