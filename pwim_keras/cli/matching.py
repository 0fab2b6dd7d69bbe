"""What `rank`, `link`, `dedupe` and `suggest` share: their flags, their tables and their setup."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pwim_keras.blocking.pool import Pool
from pwim_keras.cli.read_flags import add_file_flags, add_record_flags, read_options
from pwim_keras.cli.run_folder import load_run
from pwim_keras.data.several import named, read_several
from pwim_keras.data.sheets import Listing, Sheet
from pwim_keras.data.tables import Tables, read_sheets
from pwim_keras.errors import InputError
from pwim_keras.matching.pair_scores import Setup
from pwim_keras.matching.saved_index import SavedIndex, is_index
from pwim_keras.runs.scorer import Scorer
from pwim_keras.tables.database import is_database
from pwim_keras.tables.table import Row, Table


class Side(NamedTuple):
    """A table's texts and its rows. A saved index has no `sheet`."""

    pool: Pool
    sheet: Sheet | None
    saved: SavedIndex | None = None

    @property
    def table(self) -> Table:
        return self.listing().table if self.sheet is None else self.sheet.table

    @property
    def row(self) -> Callable[[int], Row]:
        """Unlike `listing`, it does not insist on sound ids."""
        return self.listing().row if self.sheet is None else self.sheet.rows.__getitem__

    def listing(self) -> Listing:
        source = self.saved if self.sheet is None else self.sheet
        assert source is not None
        return source.listing()


def add_matching_flags(parser: argparse.ArgumentParser, shortlist: int | str | None) -> None:
    """A `shortlist` in words leaves the number to the job."""
    add = parser.add_argument
    add("--out", metavar="FILE", help="its extension sets the format (default: standard output)")
    if shortlist is not None:
        add(
            "--shortlist",
            type=int,
            default=shortlist if isinstance(shortlist, int) else None,
            metavar="N",
            help=f"candidates for each row (default: {shortlist})",
        )
        add(
            "--scores",
            metavar="FILE",
            help="keeps the pair scores, to resume from (with RUN: INPUT.pwim-scores by --out)",
        )
        add(
            "--cascade",
            action=argparse.BooleanOptionalAction,
            default=True,
            help="let a cheap stage skip the clear non-matches of a large job (default: on)",
        )
        add("--ray", metavar="ADDRESS", help="work on this Ray cluster, or `local`")
        known = parser.add_argument_group("measuring the result").add_mutually_exclusive_group()
        known.add_argument("--matches", metavar="FILE", help="pairs of ids that are known to match")
        known.add_argument(
            "--cluster-column", metavar="COLUMN", help="a column that is equal for rows that match"
        )
    add_reading_flags(parser)


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("reading files", "All are inferred unless given.")
    flags.add_argument("--column", metavar="COLUMN", help="the text: a name, or a number from 1")
    add_file_flags(flags)
    add_record_flags(parser)


def setup_of(args: argparse.Namespace, source: str, scorer: Scorer | None = None) -> Setup:
    store = args.scores
    out = None if args.out in (None, "-") or is_database(args.out) else Path(args.out)
    if store is None and out is not None and (out.is_file() or not out.exists()):
        name = "stdin" if source == "-" else out.name if is_database(source) else Path(source).name
        store = out.with_name(f"{name}.pwim-scores")
    if store is not None and out is not None and Path(store).resolve() == out.resolve():
        raise InputError(f"{out} cannot hold both the scores and the result. Give another --out.")
    return Setup(scorer or load_run(args), args.progress, store, args.cascade, args.ray)


def read_tables(
    args: argparse.Namespace,
    scorer: Scorer | None,
    left: Any,
    right: Any = None,
    unread: Sequence[str] = (),
) -> Tables:
    """`left` may be a list of files, to be read as one table."""
    if left == right == "-":
        raise InputError("standard input can be only one of the two tables.")
    options = read_options(args, None if scorer is None else scorer.fields)
    barred = getattr(args, "cluster_column", None)
    if isinstance(left, list) and len(left) > 1:
        options = replace(options, fields=options.fields or (args.column,) * bool(args.column))
        tables = read_several(named(left), options, [*unread, barred or ""])
    else:
        left = left[0] if isinstance(left, list) else left
        tables = read_sheets(left, right, options, args.column, barred=barred, unread=unread)
    args.progress.tell(tables.notes)
    return tables


def read_sides(
    args: argparse.Namespace, setup: Setup, left: Any, right: Any = None
) -> tuple[Side, Side]:
    """One table as both sides, or two, of which the right may be a saved index."""
    index = SavedIndex(setup.scorer, right, args.progress) if is_index(right) else None
    tables = read_tables(args, setup.scorer, left, None if index is not None else right)
    first = Side(Pool(tables.left.texts), tables.left)
    if index is not None:
        return first, Side(index.pool(), None, index)
    return first, first if tables.is_single else Side(Pool(tables.right.texts), tables.right)


def side_of(tables: Tables, args: argparse.Namespace) -> Side:
    args.progress.tell(tables.notes)
    return Side(Pool(tables.left.texts), tables.left)
