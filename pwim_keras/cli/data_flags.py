"""The flags that say what to train on, and where."""

import argparse
from typing import Any

from pwim_keras.api.plan import Request
from pwim_keras.api.sources import FILES, Sources
from pwim_keras.cli.config_flags import config_settings
from pwim_keras.cli.read_flags import add_read_flags, add_table_flags, read_options
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.data.corpora import CORPORA
from pwim_keras.runs.claims import Options


def add_data_flags(parser: argparse.ArgumentParser, *, test: bool = True) -> None:
    add = parser.add_argument_group(
        "data", "With --left and no labels, it learns from the rows alone."
    ).add_argument
    add(
        "--train", metavar="FILE", help="labelled pairs of texts or records, or with --left, of ids"
    )
    add(
        "--matches",
        metavar="FILE",
        help="with --left: only the pairs of ids that are known to match",
    )
    add("--examples", metavar="FILE", help="texts or records, each with a category or cluster id")
    add("--dev", metavar="FILE", help="labels that choose the epoch (default: some are held out)")
    if test:
        add("--test", metavar="FILE", help="labels to measure the finished model on")
    add(
        "--unlabelled",
        metavar="FILE",
        help="single texts from the same source, to learn words from",
    )
    add("--unlabelled-column", metavar="COLUMN", help="the text in that file (default: inferred)")
    add("--corpus", choices=CORPORA, help="a public corpus instead of these files")
    add("--data-dir", metavar="DIR", help="where corpora are, or are downloaded to")
    add_read_flags(parser)
    add_table_flags(parser)


def request_of(args: argparse.Namespace, options: Options) -> Request:
    names = (*FILES, "unlabelled", "unlabelled_column", "corpus", "data_dir")
    return Request(
        sources=Sources(
            **{name: getattr(args, name, None) for name in names}, read=read_options(args)
        ),
        out=args.out,
        preset=args.preset,
        config=args.config,
        settings=config_settings(args),
        init=getattr(args, "init", None),
        options=options,
        before_tensorflow=lambda: start_tensorflow(args.verbose),
    )


def add_device_flags(group: Any) -> None:
    add = group.add_argument
    add("--devices", metavar="LIST", help="such as gpu:0,gpu:1 or cpu (default: every GPU)")
    add("--memory-growth", action="store_true", help="take GPU memory as needed, not all at once")


def devices(args: argparse.Namespace) -> tuple[str, ...]:
    return tuple(args.devices.split(",")) if args.devices else ()
