"""`pwim export`."""

import argparse
import os

from pwim_keras.cli.run_folder import add_run_argument, load_run
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.cli.terminal import say, show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    parser.add_argument(
        "--to", metavar="DIR", required=True, help="the folder of versions that the server watches"
    )


def run(args: argparse.Namespace) -> None:
    opened = load_run(args).run
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"  # leave the GPUs to whoever is training
    start_tensorflow(args.verbose)
    from pwim_keras.serving.export import export

    say("Exporting and checking; this takes up to a minute.")
    result = export(opened, args.to, args.progress)
    gap = f"{result.difference:.1e}"
    say(f"Through TensorFlow's C++ loader the scores differ from the run's by at most {gap}.")
    show(str(result.path))
