"""`pwim dedupe`."""

import argparse
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pwim_keras.cli.known import known_families, say_figures
from pwim_keras.cli.matching import add_matching_flags, output_like, read_sides, setup_of
from pwim_keras.cli.run_folder import add_run_argument
from pwim_keras.cli.terminal import say
from pwim_keras.data.records import shown
from pwim_keras.evaluation import known
from pwim_keras.retrieval.grouping import SHORTLIST, Clusters, dedupe
from pwim_keras.tables.writer import open_writer
from pwim_keras.wording import counted, listed, quoted

_COLUMNS = ("cluster", "cluster_size", "representative", "score")
_LARGEST, _ROWS_AT_ONCE = 5, 8192


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    add = parser.add_argument
    add("file", metavar="FILE", help="a table or one text a line, or - for standard input")
    add(
        "--threshold",
        type=float,
        metavar="N",
        help="the least score with a cluster's representative (default: the run's threshold)",
    )
    add_matching_flags(parser, SHORTLIST)


def run(args: argparse.Namespace) -> None:
    setup = setup_of(args, args.file)
    side, _ = read_sides(args, setup, args.file)
    families, table, texts = known_families(args, side, side), side.table, side.pool.rows
    table = replace(table, paths=output_like(table, [], args.matches).paths)
    with open_writer(args.out, table, _COLUMNS) as writer:
        found = dedupe(setup, side.pool, args.threshold, args.shortlist)
        for rows in np.array_split(np.arange(len(texts)), len(texts) // _ROWS_AT_ONCE + 1):
            representatives = [shown(texts[row]) for row in found.representative[rows]]
            added = [found.cluster[rows], found.size[rows], representatives, found.score[rows]]
            writer.write(list(map(side.row, rows)), added)
    _summarise(found, texts)
    say(f"Added the columns {listed(writer.added_names)}.")
    if setup.store is not None:
        say(f"{setup.store} keeps the pair scores, so another --threshold takes less time.")
    if families is not None and found._found is not None:
        recall = known.candidate_recall_within(families[0], side.pool.of_row, found._found.pairs)
        say_figures(
            known.cluster_figures(families[0], found.cluster) | {"candidate recall": recall}
        )


def _summarise(found: Clusters, texts: Sequence[str]) -> None:
    centres = np.unique(found.representative)
    groups = centres[found.size[centres] > 1]
    say(
        f"{counted(len(texts), 'row')} in {counted(len(centres), 'cluster')}; {len(groups):,} of "
        f"those hold more than one row{', and the largest are:' if len(groups) else '.'}"
    )
    for row in groups[np.argsort(-found.size[groups], kind="stable")][:_LARGEST]:
        say(f"{found.size[row]:>8,}  {quoted(shown(texts[row]), 80)}")
