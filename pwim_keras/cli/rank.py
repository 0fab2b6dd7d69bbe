"""`pwim rank`."""

import argparse

from pwim_keras.cli.matching import add_matching_flags, pair_scorer, read_all
from pwim_keras.cli.read_flags import read_options
from pwim_keras.cli.run_folder import add_run_argument
from pwim_keras.cli.terminal import say
from pwim_keras.data.rows import open_texts
from pwim_keras.errors import InputError
from pwim_keras.retrieval.ranking import BEST, SHORTLIST, rank
from pwim_keras.tables.options import ReadOptions
from pwim_keras.tables.writer import open_writer
from pwim_keras.wording import listed

_COLUMNS = ("query_row", "query", "rank", "score")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    asked = parser.add_mutually_exclusive_group(required=True).add_argument
    asked("--query", metavar="TEXT", help="the text to find matches for")
    asked("--queries", metavar="FILE", help="a file of such texts")
    add = parser.add_argument
    add("--query-column", metavar="COLUMN", help="the text in --queries (default: inferred)")
    add("--candidates", metavar="FILE", required=True, help="a table or one text a line")
    add("--k", type=int, default=BEST, metavar="N", help=f"matches a query (default: {BEST})")
    add_matching_flags(parser, SHORTLIST)


def run(args: argparse.Namespace) -> None:
    if args.queries == args.candidates == "-":
        raise InputError("standard input can be only one of --queries and --candidates.")
    if args.query is not None and not args.query.strip():
        raise InputError("--query is blank. Give the text to find matches for.")
    scorer = pair_scorer(args, args.candidates)
    with open_texts(args.candidates, read_options(args), args.column) as source:
        queries = [args.query]
        if args.queries is not None:
            options = ReadOptions(encoding=args.encoding)
            with open_texts(args.queries, options, args.query_column, "--query-column") as asked:
                queries = read_all(asked).texts
                source.table.paths += asked.table.paths  # so that --out cannot replace either
        with open_writer(args.out, source, _COLUMNS) as writer:
            batch = read_all(source)
            results = rank(scorer, queries, batch.texts, args.k, args.shortlist)
            for row, (query, matches) in enumerate(zip(queries, results, strict=True), start=1):
                count, scores = len(matches), [match.score for match in matches]
                writer.write(
                    [batch.rows[match.position] for match in matches],
                    [[row] * count, [query] * count, range(1, count + 1), scores],
                )
    if empty := sum(not matches for matches in results):
        say(f"No candidate shares any spelling with {empty:,} of the {len(queries):,} queries.")
    say(f"Added the columns {listed(writer.added_names)}.")
