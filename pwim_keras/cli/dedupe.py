"""`pwim dedupe`."""

import argparse
from collections.abc import Sequence

import numpy as np

from pwim_keras.cli.matching import add_matching_flags, pair_scorer, read_all
from pwim_keras.cli.read_flags import read_options
from pwim_keras.cli.run_folder import add_run_argument
from pwim_keras.cli.terminal import say
from pwim_keras.data.rows import open_texts
from pwim_keras.retrieval.grouping import SHORTLIST, Clusters, dedupe
from pwim_keras.tables.writer import open_writer
from pwim_keras.wording import counted, listed, quoted

_COLUMNS = ("cluster", "cluster_size", "representative", "score")
_LARGEST = 5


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
    scorer = pair_scorer(args, args.file)
    with (
        open_texts(args.file, read_options(args), args.column) as source,
        open_writer(args.out, source, _COLUMNS) as writer,
    ):
        batch = read_all(source)
        found = dedupe(scorer, batch.texts, args.threshold, args.shortlist)
        representatives = [batch.texts[row] for row in found.representative]
        writer.write(batch.rows, [found.cluster, found.size, representatives, found.score])
    _summarise(found, batch.texts)
    say(f"Added the columns {listed(writer.added_names)}.")
    if scorer.store is not None:
        say(f"{scorer.store} keeps the pair scores, so another --threshold takes seconds.")


def _summarise(found: Clusters, texts: Sequence[str]) -> None:
    centres = np.unique(found.representative)
    groups = centres[found.size[centres] > 1]
    say(
        f"{counted(len(texts), 'row')} in {counted(len(centres), 'cluster')}; {len(groups):,} of "
        f"those hold more than one row{', and the largest are:' if len(groups) else '.'}"
    )
    for row in groups[np.argsort(-found.size[groups], kind="stable")][:_LARGEST]:
        say(f"{found.size[row]:>8,}  {quoted(texts[row], 80)}")
