"""Parse the command line, run one command, and turn errors into exit statuses."""

import argparse
import importlib
import os
import shlex
import sys
from collections.abc import Sequence
from typing import NoReturn

from pwim_keras.cli.terminal import say
from pwim_keras.errors import InputError, PwimError
from pwim_keras.version import __version__
from pwim_keras.wording import spelling_options

# Each is a module in this package with `add_arguments(parser)` and `run(args)`. Only the chosen
# one is imported, and it imports TensorFlow only once its input has been checked.
COMMANDS = {
    "fit": "train a model on labelled pairs",
    "inspect": "show how a file is read, and what would hurt training",
    "evaluate": "measure a trained run on labelled pairs",
    "score": "add a score and a label to every pair of a file",
    "explain": "show which words of a pair match, and what each does to the score",
    "neighbours": "list the words that a run finds nearest to some words",
    "rank": "find the candidates that match a query best",
    "dedupe": "group the texts of a file that say the same thing",
    "export": "write a run as the next version of a SavedModel for TF Serving",
    "serve": "answer gRPC and REST calls for an export, on this machine",
    "query": "score pairs on a TF Serving server, over gRPC",
    "tune": "search for better settings with KerasTuner",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def _flag(name: str, value: object) -> str:
    """The flag for a keyword of the Python API."""
    flag = {"skip_labels": "skip-label"}.get(name, name.replace("_", "-"))
    if value is None or isinstance(value, bool):
        return f"--no-{flag}" if value is False else f"--{flag}"
    text = shlex.quote(",".join(map(str, value)) if isinstance(value, list) else str(value))
    return f"--{flag}{'=' if text.startswith('-') else ' '}{text}"


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="pwim", description="Train and use sentence-pair models.")
    parser.add_argument("--version", action="version", version=f"pwim-keras {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        # An abbreviation would stop working as soon as a later version added a similar flag.
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv and argv[0] == name:
            module = importlib.import_module(f"pwim_keras.cli.{name}")
            module.add_arguments(command)
            command.add_argument(
                "--verbose", action="store_true", help="show TensorFlow's own log and tracebacks"
            )
            command.set_defaults(run=module.run)
    return parser.parse_args(argv or ["--help"])


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0 when done, 2 for wrong input, and 1 for any other failure."""
    verbose = False
    try:
        args = _parse(sys.argv[1:] if argv is None else argv)
        verbose = args.verbose
        with spelling_options(_flag):
            args.run(args)
    except BrokenPipeError:
        # `pwim score ... | head`. Python would complain again when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        say("pwim: interrupted")
        return 1
    except (PwimError, OSError) as error:
        if verbose:
            raise
        say(f"pwim: error: {error}")
        return 2 if isinstance(error, InputError) else 1
    return 0
