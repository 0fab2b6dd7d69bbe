"""`pwim rank`."""

import argparse
from dataclasses import replace

import numpy as np

from pwim_keras.blocking.nearest import TO_RANK
from pwim_keras.blocking.pool import Pool
from pwim_keras.cli.known import known_families, say_figures
from pwim_keras.cli.matching import Side, add_matching_flags, setup_of, side_of
from pwim_keras.cli.read_flags import read_options, typed
from pwim_keras.cli.run_folder import add_run_argument
from pwim_keras.cli.terminal import say
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.records import Field, shown
from pwim_keras.data.tables import read_sheets
from pwim_keras.errors import InputError
from pwim_keras.evaluation import known
from pwim_keras.matching.pair_scores import Setup
from pwim_keras.matching.ranking import BEST, rank
from pwim_keras.matching.saved_index import SavedIndex, is_index
from pwim_keras.tables.writer import open_writer
from pwim_keras.wording import listed

_COLUMNS = ("query_row", "query", "rank", "score")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    asked = parser.add_mutually_exclusive_group(required=True).add_argument
    asked("--query", metavar="TEXT", help="the text, or JSON record, to find matches for")
    asked("--queries", metavar="FILE", help="a file of such texts or records")
    add = parser.add_argument
    add("--query-column", metavar="COLUMN", help="the text in --queries (default: inferred)")
    add(
        "--candidates",
        metavar="FILE",
        required=True,
        help="a table, one text a line, or a folder from `pwim index`",
    )
    add("--k", type=int, default=BEST, metavar="N", help=f"matches a query (default: {BEST})")
    least = parser.add_mutually_exclusive_group().add_argument
    least(
        "--threshold",
        type=float,
        metavar="N",
        help="the least score of a match; a query with none gets an empty row",
    )
    least(
        "--abstain",
        action="store_true",
        help='the same, at the run\'s threshold for "none of these"',
    )
    add_matching_flags(parser, TO_RANK)


def run(args: argparse.Namespace) -> None:
    if args.queries == args.candidates == "-":
        raise InputError("standard input can be only one of --queries and --candidates.")
    if args.query is not None and not args.query.strip():
        raise InputError("--query is blank. Give the text to find matches for.")
    setup = setup_of(args, args.candidates)
    asked, offered = _sides(args, setup)
    families = known_families(args, asked, offered)
    least = setup.abstaining() if args.abstain else args.threshold
    table, row_of = offered.table, offered.row
    own = asked.sheet
    others = (
        [at for at in range(len(own.table.columns)) if [at] != own.read] if own is not None else []
    )
    added = [*_COLUMNS, *(f"query_{asked.table.columns[at]}" for at in others)]
    index = offered.saved if offered.saved is not None and offered.saved.has_masters else None
    added += ["master"] * (index is not None)
    with open_writer(args.out, table, added) as writer:
        results, found = rank(setup, asked.pool, offered.pool, args.k, args.shortlist, least)
        for row, matches in enumerate(results):
            cells = [own.rows[row][at] for at in others] if own is not None else []
            lines: list[tuple] = [
                (row_of(each.position), place, each.score) for place, each in enumerate(matches, 1)
            ]
            lines = lines or [([None] * len(table.columns), None, None)]
            values = [[row + 1, shown(asked.pool.rows[row]), *line[1:], *cells] for line in lines]
            if index is not None:
                masters = [index.known(each.position).master for each in matches] or [None]
                values = [[*own, master] for own, master in zip(values, masters, strict=True)]
            writer.write([line[0] for line in lines], list(zip(*values, strict=True)))
    if empty := sum(not matches for matches in results):
        why = "shares any spelling with" if least is None else f"reaches {least:.3f} for"
        say(f"No candidate {why} {empty:,} of the {len(results):,} queries.")
    say(f"Added the columns {listed(writer.added_names)}.")
    if families is not None:
        answers = np.array([matches[0].position if matches else -1 for matches in results])
        reached = (
            known.found_by_row(families, (asked.pool.of_row, offered.pool.of_row), found.pairs) > 0
        )
        recall = reached.sum() / max(np.isin(*families).sum(), 1)
        say_figures(known.routing_figures(families, answers) | {"candidate recall": recall})


def _sides(args: argparse.Namespace, setup: Setup) -> tuple[Side, Side]:
    """The two files are read apart, since the flags that say how are for the candidates."""
    fields, barred = setup.scorer.fields, args.cluster_column
    options = read_options(args, tuple(replace(f, left=f.right, right=f.left) for f in fields))
    stated, ids = list(map(Field.parse, options.fields)), Field.parse(options.id or "")
    if is_index(args.candidates):
        index = SavedIndex(setup.scorer, args.candidates, args.progress)
        offered = Side(index.pool(), None, index)
    else:
        options = replace(
            options, fields=tuple(each.right for each in stated), id=ids.right or None
        )
        offered = side_of(
            read_sheets(args.candidates, None, options, args.column, barred=barred), args
        )
    if args.queries is None:
        return Side(Pool([typed(args.query, fields)]), None), offered
    own = ReadOptions(
        encoding=args.encoding,
        offered=("encoding",),
        trained=fields,
        fields=tuple(each.left for each in stated),
        id=ids.left if "=" in (args.id or "") else None,
    )
    tables = read_sheets(
        args.queries, None, own, args.query_column, column_option="query_column", barred=barred
    )
    return side_of(tables, args), offered
