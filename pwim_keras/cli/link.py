"""`pwim link`."""

import argparse

from pwim_keras.api.doubts import write_doubts
from pwim_keras.api.results import write_links
from pwim_keras.api.side_by_side import SideBySide
from pwim_keras.blocking.nearest import TO_LINK
from pwim_keras.cli.deciding import add_deciding_flags, add_keeping_flag, begin, say_doubt
from pwim_keras.cli.known import known_families, say_figures
from pwim_keras.cli.matching import add_matching_flags
from pwim_keras.cli.terminal import say
from pwim_keras.evaluation import known
from pwim_keras.matching.linking import links_of
from pwim_keras.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run_folder", metavar="RUN", nargs="?", help="a run (default: fit one to these rows)")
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
        help="the most links for a left row (default: its best, if rows seldom have more, else "
        "any)",
    )
    add(
        "--keep-unmatched",
        choices=("left", "right", "both"),
        help="also write these tables' rows that got no link",
    )
    add_keeping_flag(parser)
    add_deciding_flags(parser)
    add_matching_flags(parser, TO_LINK)


def run(args: argparse.Namespace) -> None:
    left, right, case, setup_of = begin(args, [args.left], args.right)
    sheet, families = SideBySide(left.listing(), right.listing()), known_families(args, left, right)
    with sheet.writing(args.out) as writer:
        setup = setup_of()
        with setup.scoring(left.pool, right.pool) as scoring:
            how = args.threshold, args.one_to_one, args.k, args.shortlist
            links = links_of(scoring, *how, case.rules if case else None)
            alone = write_links(writer, sheet, links, args.keep_unmatched)
            movable = int(links.doubtful.sum()) + len(links.near_misses())
            if case is not None:
                write_doubts(writer, case.tables, links)
    say(
        f"{counted(len(links), 'link')}. {counted(len(alone[0]), 'left row')} and "
        f"{counted(len(alone[1]), 'right row')} have none."
    )
    say_doubt(args, setup, [args.left, args.right], "link", links.doubtful, movable)
    if families is not None and links._deciding is not None:
        found = known.found_by_row(
            families, (left.pool.of_row, right.pool.of_row), links._deciding.found.pairs
        )
        recall = found.sum() / max(known.true_pairs(families), 1)
        say_figures(
            known.link_figures(families, links.left, links.right) | {"candidate recall": recall}
        )
