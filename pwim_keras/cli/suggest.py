"""`pwim suggest`."""

import argparse
from pathlib import Path

import numpy as np

from pwim_keras.api.side_by_side import SideBySide
from pwim_keras.cli.matching import add_matching_flags, read_sides
from pwim_keras.cli.read_flags import read_options
from pwim_keras.cli.run_folder import add_run_argument, load_run
from pwim_keras.cli.terminal import say
from pwim_keras.data.matches import read_matches
from pwim_keras.data.tables import Tables
from pwim_keras.errors import InputError
from pwim_keras.matching.pair_scores import Setup
from pwim_keras.matching.suggesting import suggest
from pwim_keras.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    add = parser.add_argument
    add("left", metavar="A", help="a table")
    add("right", metavar="B", nargs="?", help="a second table (default: pairs within the first)")
    add("--count", type=int, default=100, metavar="N", help="pairs to write (default: 100)")
    add(
        "--skip",
        metavar="FILE",
        action="append",
        default=[],
        help="id pairs that are labelled already; can be repeated",
    )
    add_matching_flags(parser, None)


def run(args: argparse.Namespace) -> None:
    if args.out not in (None, "-") and Path(args.out).is_file():
        raise InputError(f"{args.out} exists, and may hold your labels. Give another --out.")
    setup = Setup(load_run(args), args.progress)
    left, right = read_sides(args, setup, args.left, args.right)
    if left.sheet is None or right.sheet is None:
        raise InputError("labels belong to files. Give the table itself, not its index.")
    tables = Tables(left.sheet, right.sheet)
    listed = [read_matches(file, read_options(args), tables) for file in args.skip]
    done = [pairs for each in listed for pairs in (each.labelled, each.passed)]
    sheet = SideBySide(left.listing(), right.listing(), (left.sheet.read, right.sheet.read))
    with sheet.writing(args.out) as writer:
        skip = np.hstack([np.zeros((2, 0), int), *done])
        # A run that has not learned these labels asks on from them all the same.
        since = [
            ((a, b), is_match)
            for each in listed * (not setup.scorer.record.answers)
            for a, b, is_match in zip(*each.labelled.tolist(), each.is_match, strict=True)
        ]
        pairs = suggest(setup, left.pool, right.pool, args.count, skip, since)
        rows = zip(pairs.left.tolist(), pairs.right.tolist(), strict=True)
        sheet.write(writer, ((a, b, None, None) for a, b in rows))
    say(
        f"Wrote {counted(len(pairs), 'pair')}, the most useful first. Put yes or no under label, "
        "for as many as you like, and give the file to `pwim dedupe` or `pwim link` as --labels, "
        "or to `pwim fit` as --train."
    )
