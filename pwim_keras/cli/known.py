"""Measuring `rank`, `link` and `dedupe` against the matches or clusters that the user knows."""

import argparse
from collections.abc import Mapping

from pwim_keras.cli.matching import Side
from pwim_keras.cli.read_flags import read_options
from pwim_keras.cli.terminal import say
from pwim_keras.data.examples import category_key
from pwim_keras.data.matches import read_matches
from pwim_keras.data.tables import Tables
from pwim_keras.errors import InputError
from pwim_keras.evaluation.known import Families, families_of_matches, families_of_names
from pwim_keras.evaluation.metrics import title


def known_families(args: argparse.Namespace, left: Side, right: Side) -> Families | None:
    """Read before the job starts, so that a wrong file costs no time."""
    if args.matches is None and args.cluster_column is None:
        return None
    if left.sheet is None or right.sheet is None:
        raise InputError("a result is measured against files. Give those, not a query or an index.")
    if args.matches is not None:
        listed = read_matches(args.matches, read_options(args), Tables(left.sheet, right.sheet))
        args.progress.tell(listed.notes)
        return families_of_matches(
            listed.matches, len(left.sheet), None if left is right else len(right.sheet)
        )
    names = [
        list(
            map(
                category_key,
                sheet.column(sheet.chooser.find(args.cluster_column, "cluster_column")),
            )
        )
        for sheet in (left.sheet, right.sheet)
    ]
    return (
        families_of_names(*names)
        if left is not right
        else (families_of_names(names[0], [])[0],) * 2
    )


def say_figures(figures: Mapping[str, float]) -> None:
    shown = ", ".join(f"{title(name)} {value:.3f}" for name, value in figures.items())
    say(f"Against what is known, taken as complete: {shown}.")
