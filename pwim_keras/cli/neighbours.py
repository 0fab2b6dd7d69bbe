"""`pwim neighbours`."""

import argparse
import json

from pwim_keras.cli.run_folder import add_run_argument, load_run
from pwim_keras.cli.terminal import show, show_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    add = parser.add_argument
    add("words", metavar="WORD", nargs="+", help="seen in training or not")
    add("--beside", metavar="RUN", action="append", default=[], help="add a run; can be repeated")
    add("--k", type=int, default=10, metavar="N", help="neighbours of each word (default: 10)")
    add("--json", action="store_true", help="print JSON instead of tables")


def run(args: argparse.Namespace) -> None:
    from pwim_keras.api.matcher import Matcher

    opened = {folder: load_run(args, folder) for folder in (args.run_folder, *args.beside)}
    found = {
        folder: Matcher(each).neighbours(args.words, args.k) for folder, each in opened.items()
    }
    if args.json:
        print(json.dumps(found))
        return
    for number, word in enumerate(dict.fromkeys(args.words)):
        columns = [[f"{near} {cosine:.2f}" for near, cosine in of[word]] for of in found.values()]
        if number:
            show("")
        show_table(
            [word, *found],
            (
                [str(row + 1), *(cells[row] if row < len(cells) else "" for cells in columns)]
                for row in range(max(map(len, columns)))
            ),
        )
