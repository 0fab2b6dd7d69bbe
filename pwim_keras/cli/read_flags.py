"""The flags that override the reader's guesses, the same for every command."""

import argparse
import json
from typing import get_args

from pwim_keras.data.given import as_texts
from pwim_keras.data.options import KEYWORDS, ReadOptions
from pwim_keras.data.reader import read_tables
from pwim_keras.data.records import Field
from pwim_keras.data.tables import Tables
from pwim_keras.data.task import TaskKind
from pwim_keras.errors import InputError
from pwim_keras.tables.delimited import SEPARATORS
from pwim_keras.tables.limits import check_json_depth
from pwim_keras.tables.options import Quoting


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


def add_table_flags(parser: argparse.ArgumentParser) -> None:
    """For a command whose files can hold pairs of ids."""
    add = parser.add_argument_group("tables of records").add_argument
    add("--left", metavar="TABLE", help="the table that the first id of each pair belongs to")
    add("--right", metavar="TABLE", help="that of the second id (default: the same table)")
    add_record_flags(parser)


def add_record_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "records", "All are inferred unless given. LEFT=RIGHT gives a column's name in each table."
    ).add_argument
    add(
        "--field",
        dest="fields",
        action="append",
        metavar="COLUMN",
        help="use this column, or A+B joined; repeat it for each, the main text first",
    )
    add("--id", metavar="COLUMN", help="a table's ids (default: else its rows' numbers from 1)")
    add("--left-id", metavar="COLUMN", help="in a file of id pairs, the first id")
    add("--right-id", metavar="COLUMN", help="in a file of id pairs, the second id")


def add_file_flags(flags: argparse._ArgumentGroup) -> None:
    add = flags.add_argument
    add("--encoding", metavar="NAME", help="such as utf-8, utf-16 or cp1252")
    add("--separator", type=_separator, metavar="CHARACTER", help="such as ';' or tab")
    add("--header", action=argparse.BooleanOptionalAction, help="whether a row names the columns")
    add("--quoting", choices=get_args(Quoting), help='with none, " is an ordinary character')
    add("--sheet", metavar="NAME", help="a workbook's sheet")


def read_options(args: argparse.Namespace, trained: tuple[Field, ...] | None = None) -> ReadOptions:
    given = {name: value for name in KEYWORDS if (value := getattr(args, name, None)) is not None}
    return ReadOptions(**given, trained=trained)


def given_tables(args: argparse.Namespace, options: ReadOptions) -> Tables | None:
    tables = read_tables(args.left, args.right, options)
    args.progress.tell(tables.notes if tables else ())
    return tables


def typed(text: str, fields: tuple[Field, ...], side: str = "left") -> str:
    """A text from the command line. To a run on records, one in braces is a record."""
    if not (fields and text.lstrip().startswith("{")):
        return text
    check_json_depth(f"the {side} record", text)
    try:
        return as_texts([json.loads(text)], f"the {side} record", fields, side)[0]
    except json.JSONDecodeError as error:
        raise InputError(
            f'the {side} record is not JSON ({error}). Write it as {{"name": "value"}}.'
        ) from None


def typed_pair(texts: list[str], fields: tuple[Field, ...]) -> tuple[str, str]:
    return typed(texts[0], fields), typed(texts[1], fields, "right")


def _separator(word: str) -> str:
    words = {name: character for character, name in SEPARATORS.items()}
    return (words | {"\\t": "\t", "space": " "}).get(word.lower(), word)
