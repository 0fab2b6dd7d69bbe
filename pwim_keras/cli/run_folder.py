"""The RUN argument, opened before TensorFlow is imported, so that a wrong one fails at once."""

import argparse
from typing import TYPE_CHECKING

from pwim_keras.cli.startup import start_tensorflow

if TYPE_CHECKING:
    from pwim_keras.inference.scorer import Scorer
    from pwim_keras.matcher import Matcher
    from pwim_keras.runs import Run


def add_run_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run_folder", metavar="RUN", help="a folder that `pwim fit` wrote")


def load_scorer(run: "Run", args: argparse.Namespace) -> "Scorer":
    start_tensorflow(args.verbose)
    from pwim_keras.inference.scorer import Scorer

    return Scorer.of_run(run)


def load_matcher(run: "Run", args: argparse.Namespace) -> "Matcher":
    scorer = load_scorer(run, args)
    from pwim_keras.matcher import Matcher

    return Matcher(run, scorer)
