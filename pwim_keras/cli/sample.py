"""`pwim sample`."""

import argparse
from pathlib import Path

from pwim_keras.cli.terminal import show
from pwim_keras.data.sample import write_samples


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a new or empty folder")


def run(args: argparse.Namespace) -> None:
    for path in write_samples(Path(args.folder)):
        show(str(path))
