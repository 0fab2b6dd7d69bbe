"""`pwim index`."""

import argparse

from pwim_keras.cli.matching import add_reading_flags
from pwim_keras.cli.read_flags import read_options
from pwim_keras.cli.run_folder import add_run_argument, load_run
from pwim_keras.cli.terminal import say
from pwim_keras.data.tables import read_sheets
from pwim_keras.errors import InputError
from pwim_keras.matching.saved_index import SavedIndex
from pwim_keras.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    add = parser.add_argument
    add(
        "file",
        metavar="FILE",
        nargs="?",
        help="a table or one text a line, or - for standard input",
    )
    add("--out", metavar="DIR", required=True, help="the index's folder")
    change = parser.add_mutually_exclusive_group().add_argument
    change("--add", action="store_true", help="add FILE to the index; a known id's row is replaced")
    change("--remove", nargs="+", metavar="ID", help="remove the rows with these ids instead")
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> None:
    if (args.file is None) == (args.remove is None):
        raise InputError("give either a FILE of rows or --remove with ids.")
    scorer = load_run(args)
    options = read_options(args, scorer.fields)
    if args.add or args.remove:
        index = SavedIndex(scorer, args.out, args.progress)
    else:
        tables = read_sheets(args.file, None, options, args.column)
        args.progress.tell(tables.notes)
        index = SavedIndex.create(scorer, tables.left, args.out, args.progress)
    with index:
        if args.add:
            index.add(index.read(args.file, options, args.column))
        if args.remove:
            index.remove(args.remove)
        say(f"{args.out} holds {counted(len(index), 'row')}.")
