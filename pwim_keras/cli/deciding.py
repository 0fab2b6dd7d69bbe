"""What `dedupe` and `link` share: a run that is given or fitted, and the user's own decisions."""

import argparse
import shlex
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pwim_keras import runs
from pwim_keras.api.case import Case
from pwim_keras.api.decisions import Decisions
from pwim_keras.api.fitting import fit
from pwim_keras.api.journal import Journal
from pwim_keras.cli.matching import Side, read_sides, read_tables, setup_of
from pwim_keras.cli.read_flags import read_options
from pwim_keras.cli.run_folder import load_run
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.cli.terminal import say
from pwim_keras.errors import InputError
from pwim_keras.matching.pair_scores import Setup
from pwim_keras.matching.saved_index import is_index
from pwim_keras.wording import counted, option


def add_keeping_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--run", dest="keep", metavar="DIR", help="keep the fitted run here")


def add_deciding_flags(parser: argparse.ArgumentParser, labels: bool = True) -> None:
    add = parser.add_argument_group("your own decisions", "These always hold.").add_argument
    if labels:
        add("--labels", metavar="FILE", help="left_id, right_id and label; a new run learns them")
    for flag, meaning in (
        ("--same", "rows with an equal value here, or in all of A+B, are one entity"),
        ("--apart", "rows that differ here never are"),
        ("--unique-in", "no two rows of an entity share a value here, such as their source"),
    ):
        add(flag, action="append", default=[], metavar="COLUMN", help=f"{meaning}; can be repeated")


def decisions_of(args: argparse.Namespace) -> Decisions:
    return Decisions(labels=args.labels, same=args.same, apart=args.apart, unique_in=args.unique_in)


def begin(
    args: argparse.Namespace, files: list[str], right: str | None = None
) -> tuple[Side, Side, Case | None, Callable[[], Setup]]:
    """Reads and checks everything. The last result fits a run, if none was given."""
    if (Path(left := files[0]) / runs.RECORD).is_file():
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
        return *read_sides(args, setup, left, right), None, lambda: setup
    if setup is None and args.threshold is not None and not 0 <= args.threshold <= 1:
        raise InputError(f"--threshold is {args.threshold:g}, but scores go from 0 to 1.")
    tables = read_tables(args, scorer, files, right, () if scorer else args.unique_in)
    case = Case.of(tables, decisions, read_options(args), args.progress)
    first = Side(case.rows.left, tables.left)
    second = first if tables.is_single else Side(case.rows.right, tables.right)
    if setup is not None:
        return first, second, case, lambda: setup
    if args.threshold is None and (own := Journal.beside(args.labels).threshold):
        args.threshold = own
        say(f"The threshold is {own:g}, as it was set on the page for {args.labels}.")
    job = case.job(args.keep)

    def fitted() -> Setup:
        start_tensorflow(args.verbose)
        return Setup(fit(job, args.progress), args.progress, args.scores, args.cascade, args.ray)

    return first, second, case, fitted


def say_doubt(
    args: argparse.Namespace,
    setup: Setup,
    files: list[str],
    noun: str,
    is_doubtful: np.ndarray,
    movable: int,
) -> None:
    """`movable` counts what would change if answers moved the level a good way."""
    record, doubtful = setup.scorer.record, int(is_doubtful.sum())
    if record.task.yes_no and len(is_doubtful):
        say(f"{counted(len(is_doubtful) - doubtful, noun)} sure, and {doubtful:,} doubtful.")
    if record.guessed and not (args.matches or args.cluster_column or args.labels):
        words = ["pwim", "review", *files, *["--dedupe"] * (noun == "row" and len(files) == 2)]
        for name in ("fields", "same", "apart", "unique_in"):
            words += [
                w for own in getattr(args, name) or () for w in shlex.split(option(name, own))
            ]
        say(
            "Nothing has been labelled, so nobody knows how right this is. Ten answers could "
            f"change {f'about {counted(movable, noun)}' if movable else 'little'}, and would "
            f"measure it: {shlex.join(words)} --labels labels.csv"
        )
