"""`pwim link`."""

import argparse

import numpy as np

from pwim_keras.cli.known import known_families, say_figures
from pwim_keras.cli.matching import add_matching_flags, read_sides, setup_of
from pwim_keras.cli.run_folder import add_run_argument
from pwim_keras.cli.side_by_side import SideBySide
from pwim_keras.cli.terminal import say
from pwim_keras.evaluation import known
from pwim_keras.retrieval.linking import SHORTLIST, link
from pwim_keras.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    add = parser.add_argument
    add("left", metavar="A", help="the left table")
    add("right", metavar="B", help="the right table, or a folder from `pwim index`")
    add(
        "--threshold",
        type=float,
        metavar="N",
        help="the least score of a link (default: the run's)",
    )
    limit = parser.add_mutually_exclusive_group().add_argument
    limit("--one-to-one", action="store_true", help="use no row twice")
    limit(
        "--k",
        type=int,
        metavar="N",
        help="the most links for a left row (default: 1 if the run's labels seldom had more, else "
        "any)",
    )
    add(
        "--keep-unmatched",
        choices=("left", "right", "both"),
        help="also write these tables' rows that got no link",
    )
    add_matching_flags(parser, SHORTLIST)


def run(args: argparse.Namespace) -> None:
    setup = setup_of(args, args.left)
    left, right = read_sides(args, setup, args.left, args.right)
    sheet, families = (
        SideBySide(left.listing(), right.listing(), ["score"]),
        known_families(args, left, right),
    )
    with sheet.writing(args.out, args.matches) as writer:
        links = link(
            setup, left.pool, right.pool, args.threshold, args.one_to_one, args.k, args.shortlist
        )
        alone = [
            np.setdiff1d(np.arange(len(side.pool.rows)), rows)
            for side, rows in ((left, links.left), (right, links.right))
        ]
        pairs = list(zip(links.left.tolist(), links.right.tolist(), links.score, strict=True))
        if args.keep_unmatched in ("left", "both"):
            pairs = sorted(
                pairs + [(row, -1, None) for row in alone[0].tolist()], key=lambda pair: pair[0]
            )
        if args.keep_unmatched in ("right", "both"):
            pairs += [(-1, row, None) for row in alone[1].tolist()]
        sheet.write(writer, pairs)
    say(
        f"{counted(len(links), 'link')}. {counted(len(alone[0]), 'left row')} and "
        f"{counted(len(alone[1]), 'right row')} have none."
    )
    if families is not None and links._found is not None:
        found = known.found_by_row(
            families, (left.pool.of_row, right.pool.of_row), links._found.pairs
        )
        recall = found.sum() / max(known.true_pairs(families), 1)
        say_figures(
            known.link_figures(families, links.left, links.right) | {"candidate recall": recall}
        )
