"""What `dedupe` and `link` share: a run that is given or fitted, and the user's own decisions."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pwim_keras import runs
from pwim_keras.api.case import Case
from pwim_keras.api.decisions import Decisions
from pwim_keras.api.fitting import fit
from pwim_keras.cli.matching import Side, read_sides, read_tables, setup_of
from pwim_keras.cli.read_flags import read_options
from pwim_keras.cli.run_folder import load_run
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.cli.terminal import say
from pwim_keras.errors import InputError
from pwim_keras.matching.pair_scores import Setup
from pwim_keras.matching.rules import Rules
from pwim_keras.matching.saved_index import is_index
from pwim_keras.reporting.advice import UNMEASURED
from pwim_keras.wording import counted


def add_optional_run(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run_folder", metavar="RUN", nargs="?", help="a run (default: fit one to these rows)")
    add("--run", dest="keep", metavar="DIR", help="keep the run that is fitted in this folder")


def add_deciding_flags(parser: argparse.ArgumentParser, labels: bool = True) -> None:
    add = parser.add_argument_group("your own decisions", "These always hold.").add_argument
    if labels:
        add("--labels", metavar="FILE", help="left_id, right_id and label; a new run learns them")
    for flag, meaning in (
        ("--same", "rows with an equal value here are one entity"),
        ("--apart", "rows that differ here never are"),
        ("--unique-in", "no two rows of an entity share a value here, such as their source"),
    ):
        add(flag, action="append", default=[], metavar="COLUMN", help=f"{meaning}; can be repeated")


def decisions_of(args: argparse.Namespace) -> Decisions:
    return Decisions(labels=args.labels, same=args.same, apart=args.apart, unique_in=args.unique_in)


def begin(
    args: argparse.Namespace, left: str, right: str | None = None
) -> tuple[Side, Side, Rules, Callable[[], Setup]]:
    """Reads and checks everything. The last result fits a run, if none was given."""
    if (Path(left) / runs.RECORD).is_file():
        raise InputError(f"{left} is a run. Give {'two tables' if right else 'a table'} after it.")
    if args.run_folder is not None and args.keep is not None:
        raise InputError("--run keeps a new run, and RUN uses one. Leave out one of them.")
    decisions = decisions_of(args)
    scorer = None if args.run_folder is None else load_run(args)
    setup = None if scorer is None else setup_of(args, left, scorer)
    if is_index(right):
        if setup is None or decisions:
            raise InputError(
                f"{right} is an index, which needs its own RUN and takes no decisions."
            )
        return *read_sides(args, setup, left, right), Rules(), lambda: setup
    if setup is None and args.threshold is not None and not 0 <= args.threshold <= 1:
        raise InputError(f"--threshold is {args.threshold:g}, but scores go from 0 to 1.")
    tables = read_tables(args, scorer, left, right, () if scorer else args.unique_in)
    case = Case.of(tables, decisions, read_options(args), args.progress)
    first = Side(case.rows.left, tables.left)
    second = first if tables.is_single else Side(case.rows.right, tables.right)
    if setup is not None:
        return first, second, case.rules, lambda: setup
    job = case.job(args.keep)

    def fitted() -> Setup:
        start_tensorflow(args.verbose)
        return Setup(fit(job, args.progress), args.progress, args.scores, args.cascade, args.ray)

    return first, second, case.rules, fitted


def say_doubt(
    args: argparse.Namespace, setup: Setup, is_doubtful: np.ndarray | None, noun: str
) -> None:
    record = setup.scorer.record
    if record.task.yes_no and is_doubtful is not None and len(is_doubtful):
        doubtful = int(is_doubtful.sum())
        sure = counted(len(is_doubtful) - doubtful, noun)
        say(f"By their scores: {sure} sure, and {doubtful:,} doubtful.")
    if record.guessed and not (args.matches or args.cluster_column or args.labels):
        say(UNMEASURED)
