"""`pwim dedupe`."""

import argparse
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from pwim_keras.api import results
from pwim_keras.cli.deciding import add_deciding_flags, add_keeping_flag, begin, say_doubt
from pwim_keras.cli.known import known_families, say_figures
from pwim_keras.cli.matching import add_matching_flags
from pwim_keras.cli.terminal import say
from pwim_keras.data.records import shown
from pwim_keras.errors import InputError
from pwim_keras.evaluation import known
from pwim_keras.matching.deciding import DOUBTFUL
from pwim_keras.matching.grouping import Clusters, clusters
from pwim_keras.matching.lasting import read_previous
from pwim_keras.matching.master import Master
from pwim_keras.matching.preferences import RULES
from pwim_keras.tables.database import is_database
from pwim_keras.tables.writer import open_writer
from pwim_keras.wording import counted, listed, quoted

_LARGEST = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        metavar="FILE",
        nargs="+",
        help="tables, or one text a line, or - for standard input; first a RUN, to use that one",
    )
    add(
        "--threshold",
        type=float,
        metavar="N",
        help="the least mean score between two groups that merge (default: the run's)",
    )
    add("--previous", metavar="LAST_OUTPUT", help="keep the cluster numbers of this earlier result")
    add("--merged", metavar="FILE", help="also write one row for each cluster")
    add(
        "--prefer",
        action="append",
        metavar="COLUMN[=VALUE]",
        help="take its values from the rows that are highest here, or have this; can be repeated",
    )
    add(
        "--take",
        action="append",
        metavar="COLUMN=RULE",
        help=f"work out a merged value from all the rows: {listed(RULES)}; can be repeated",
    )
    add_keeping_flag(parser)
    add_deciding_flags(parser)
    add_matching_flags(parser, "100, or 25 for the model of fields")


def run(args: argparse.Namespace) -> None:
    if (args.prefer or args.take) and args.merged is None:
        raise InputError(f"--{'prefer' if args.prefer else 'take'} needs --merged. Add that.")
    first, *others = args.files
    is_folder = Path(first).is_dir() or not (Path(first).suffix or Path(first).exists())
    is_run = others and is_folder and first != "-" and not is_database(first)
    args.run_folder, files = (first, others) if is_run else (None, args.files)
    side, _, case, setup_of = begin(args, files)
    assert case is not None
    tables, sheet, families = case.tables, case.tables.left, known_families(args, side, side)
    previous = None if args.previous is None else read_previous(args.previous, sheet)
    master = Master(sheet, None, args.prefer, args.take) if args.merged else None
    with ExitStack() as stack:
        names = results.added_names(previous is not None)
        writer = stack.enter_context(open_writer(args.out, sheet.table, names))
        merged = master and stack.enter_context(results.merged_writer(args.merged, tables, master))
        setup = setup_of()
        say(f"{len(sheet):,} rows, {len(side.pool):,} of them distinct.")
        if args.threshold is None and "within" in setup.scorer.record.thresholds:
            say(
                "This run learned from two tables, so within one it is strict, at "
                f"{setup.threshold(None, within=True):.3f}. Without RUN, this table gets its own."
            )
        with setup.scoring(side.pool, side.pool) as scoring:
            before = None if previous is None else previous.unchanged
            found = clusters(scoring, args.threshold, args.shortlist, case.rules, before)
        added = results.added_columns(found, sheet.texts, previous)
        results.write_grouped(writer, tables, found, added)
        if master and merged:
            results.write_merged(merged, tables, master, found, added["cluster"])
    _summarise(found, sheet.texts)
    args.progress.tell(previous.changes(added["cluster"]) if previous else [])
    args.progress.tell(master.notes if master else [])
    say(f"Added the columns {listed(writer.added_names)}.")
    if setup.store is not None:
        say(f"{setup.store} keeps the pair scores, so another --threshold takes less time.")
    say_doubt(args, setup, files, "row", found.doubtful, int(np.sum(found.doubt >= DOUBTFUL)))
    if families is not None and found._deciding is not None:
        pairs = found._deciding.found.pairs
        recall = known.candidate_recall_within(families[0], side.pool.of_row, pairs)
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
