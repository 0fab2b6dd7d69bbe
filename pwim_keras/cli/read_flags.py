"""The flags that override the reader's guesses, the same for every command."""

import argparse
from pathlib import Path
from typing import Any, get_args

from pwim_keras.cli.terminal import say
from pwim_keras.data.options import KEYWORDS, ReadOptions
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.reader import read_pairs
from pwim_keras.data.task import Task, TaskKind
from pwim_keras.tables.delimited import SEPARATORS
from pwim_keras.tables.options import Quoting
from pwim_keras.wording import counted


def add_read_flags(parser: argparse.ArgumentParser, *, labels: bool = True) -> None:
    flags = parser.add_argument_group(
        "reading files",
        "All are inferred unless given. A COLUMN is a name, a number from 1, or a path into nested "
        "JSON such as labels.score.",
    )
    add = flags.add_argument
    add("--text-a", metavar="COLUMN", help="the first text")
    add("--text-b", metavar="COLUMN", help="the second text")
    if labels:
        add("--label", metavar="COLUMN", help="the label")
        add("--group", metavar="COLUMN", help="for ranking, the question that a row belongs to")
        add("--task", choices=get_args(TaskKind), help="what the labels mean")
        add("--positive", metavar="LABEL", help="which of two labels means yes")
        add(
            "--skip-label",
            dest="skip_labels",
            action="append",
            metavar="LABEL",
            help="leave out the rows with this label; can be repeated",
        )
    add_file_flags(flags)


def add_file_flags(flags: argparse._ArgumentGroup) -> None:
    add = flags.add_argument
    add("--encoding", metavar="NAME", help="such as utf-8, utf-16 or cp1252")
    add("--separator", type=_separator, metavar="CHARACTER", help="such as ';' or tab")
    add("--header", action=argparse.BooleanOptionalAction, help="whether a row names the columns")
    add("--quoting", choices=get_args(Quoting), help='with none, " is an ordinary character')
    add("--sheet", metavar="NAME", help="a workbook's sheet")


def read_keywords(args: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in KEYWORDS if (value := getattr(args, name, None)) is not None}


def read_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(**read_keywords(args))


def read_labelled(path: str | Path, args: argparse.Namespace, like: Task | None = None) -> Pairs:
    """Read a file as the flags say, and tell the user how it was read."""
    pairs = read_pairs(path, like=like, **read_keywords(args))
    say(f"{pairs.source}: {counted(len(pairs), 'pair')}")
    for note in pairs.notes:
        say(f"  {note}")
    return pairs


def _separator(word: str) -> str:
    words = {name: character for character, name in SEPARATORS.items()}
    return (words | {"\\t": "\t", "space": " "}).get(word.lower(), word)
