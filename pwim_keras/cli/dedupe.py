"""`pwim dedupe`."""

import argparse
from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from pwim_keras.api import grouped
from pwim_keras.cli.deciding import add_deciding_flags, add_optional_run, begin, say_doubt
from pwim_keras.cli.known import known_families, say_figures
from pwim_keras.cli.matching import add_matching_flags
from pwim_keras.cli.terminal import say
from pwim_keras.data.records import shown
from pwim_keras.errors import InputError
from pwim_keras.evaluation import known
from pwim_keras.matching.grouping import DOUBTFUL, Clusters, clusters
from pwim_keras.matching.lasting import read_previous
from pwim_keras.matching.merging import preference
from pwim_keras.tables.writer import open_writer
from pwim_keras.wording import counted, listed, quoted

_LARGEST = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_optional_run(parser)
    add = parser.add_argument
    add("file", metavar="FILE", help="a table or one text a line, or - for standard input")
    add(
        "--threshold",
        type=float,
        metavar="N",
        help="the least mean score between two groups that merge (default: the run's)",
    )
    add("--previous", metavar="LAST_OUTPUT", help="keep the cluster numbers of this earlier result")
    add("--merged", metavar="FILE", help="also write one row for each cluster")
    add("--prefer", metavar="COLUMN", help="take its values from the rows that are highest here")
    add_deciding_flags(parser)
    add_matching_flags(parser, "100, or 25 for the model of fields")


def run(args: argparse.Namespace) -> None:
    if args.prefer is not None and args.merged is None:
        raise InputError("--prefer needs --merged. Add that.")
    side, _, rules, setup_of = begin(args, args.file)
    sheet, families = side.sheet, known_families(args, side, side)
    assert sheet is not None
    previous = None if args.previous is None else read_previous(args.previous, sheet)
    preference(sheet, args.prefer)  # so that a wrong column costs no time
    with ExitStack() as stack:
        names = grouped.ADDED + grouped.ADDED_LATER * (previous is not None)
        writer = stack.enter_context(open_writer(args.out, sheet.table, names))
        merged = args.merged and stack.enter_context(grouped.merged_writer(args.merged, sheet))
        setup = setup_of()
        say(f"{len(sheet):,} rows, {len(side.pool):,} of them distinct.")
        if args.threshold is None and "within" in setup.scorer.record.thresholds:
            say(
                "This run learned from two tables, so within one it is strict, at "
                f"{setup.threshold(None, within=True):.3f}. Without RUN, this table gets its own."
            )
        with setup.scoring(side.pool, side.pool) as scoring:
            before = None if previous is None else previous.unchanged
            found = clusters(scoring, args.threshold, args.shortlist, rules, before)
        added = grouped.added_columns(found, sheet.texts, previous)
        grouped.write_grouped(writer, sheet, added)
        if merged:
            grouped.write_merged(merged, sheet, added["cluster"], args.prefer)
    _summarise(found, sheet.texts)
    if previous is not None:
        say("\n".join(previous.changes(added["cluster"])))
    say_doubt(args, setup, found.doubt > DOUBTFUL if previous is None else None, "row")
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
