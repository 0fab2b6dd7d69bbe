"""The RUN argument, opened before TensorFlow is imported, so that a wrong one fails at once."""

import argparse

from pwim_keras.api.engines import opened
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.runs import open_run
from pwim_keras.runs.scorer import Scorer


def add_run_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run_folder", metavar="RUN", help="a folder that `pwim fit` wrote")


def load_run(args: argparse.Namespace, folder: str | None = None) -> Scorer:
    run = open_run(folder or args.run_folder)
    if run.warning is not None:
        args.progress.warn(run.warning)
    return opened(run, lambda: start_tensorflow(args.verbose))
