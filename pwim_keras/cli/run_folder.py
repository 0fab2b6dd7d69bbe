"""The RUN argument, opened before TensorFlow is imported, so that a wrong one fails at once."""

import argparse
from typing import TYPE_CHECKING

from pwim_keras.cli.startup import start_tensorflow

if TYPE_CHECKING:
    from pwim_keras.runs.scorer import Loaded


def add_run_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run_folder", metavar="RUN", help="a folder that `pwim fit` wrote")


def load_run(args: argparse.Namespace, folder: str | None = None) -> "Loaded":
    from pwim_keras.runs import open_run
    from pwim_keras.runs.scorer import Loaded

    run = open_run(folder or args.run_folder)
    if run.warning is not None:
        args.progress.warn(run.warning)
    return Loaded(run, None, lambda: start_tensorflow(args.verbose))
