"""Parse the command line, run one command, and turn errors into exit statuses."""

import argparse
import importlib
import logging
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NoReturn

from pwim_keras.cli.progress import Terminal
from pwim_keras.cli.sparing import spare_inputs
from pwim_keras.cli.startup import import_modules
from pwim_keras.cli.terminal import say
from pwim_keras.errors import InputError, PwimError
from pwim_keras.execution.interruption import handling
from pwim_keras.version import __version__
from pwim_keras.wording import spelling_options

# Each is a module in this package with `add_arguments(parser)` and `run(args)`. Only the chosen
# one is imported, and it imports TensorFlow only once its input has been checked.
COMMANDS = {
    "fit": "train a model on labelled pairs, matches, categories, or no labels",
    "inspect": "show how a file is read, and what would hurt training",
    "evaluate": "measure a trained run on labelled pairs",
    "score": "add a score and a label to every pair of a file",
    "explain": "show which words of a pair match, and what each does to the score",
    "neighbours": "list the words that a run finds nearest to some words",
    "rank": "find the candidates that match a query best",
    "dedupe": "group the rows of a file that are the same thing; it needs no labels",
    "link": "find which rows of one table match which rows of another",
    "suggest": "write the pairs that are most worth labelling next",
    "review": "open a local page to label pairs, correct clusters and download the result",
    "index": "save a file's rows and encodings, for quick rank and link",
    "export": "write a run as the next version of a SavedModel for TF Serving",
    "serve": "answer gRPC and REST calls for an export, on this machine",
    "query": "score pairs on a TF Serving server, over gRPC",
    "tune": "search for better settings with KerasTuner",
    "sample": "write small synthetic files to try these commands on",
}


class _Once(argparse.Action):
    """Stores a value, but refuses a second one that would silently replace it."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        given = namespace.__dict__.setdefault("_given", {})
        if given.setdefault(self.dest, value) != value:
            parser.error(f"{flag} is given twice, as {given[self.dest]} and as {value}")
        setattr(namespace, self.dest, value)


class _Parser(argparse.ArgumentParser):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.register("action", None, _Once)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def _flag(name: str, value: object) -> str:
    """The flag for a keyword of the Python API."""
    flag = {"skip_labels": "skip-label", "fields": "field"}.get(name, name.replace("_", "-"))
    if value is None or isinstance(value, bool):
        return f"--no-{flag}" if value is False else f"--{flag}"
    text = shlex.quote(",".join(map(str, value)) if isinstance(value, list) else str(value))
    return f"--{flag}{'=' if text.startswith('-') else ' '}{text}"


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="pwim", description="Train and use matchers of texts and records.")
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
            command.add_argument(
                "--import",
                dest="imports",
                action="append",
                default=[],
                metavar="MODULE",
                help="a module or .py file that registers your own layer or optimizer",
            )
            command.set_defaults(run=module.run)
    if not argv or argv[0] not in COMMANDS:
        parser.parse_args(argv or ["--help"])
    # So that a flag may stand between an optional RUN and the tables.
    args = commands.choices[argv[0]].parse_intermixed_args(argv[1:])
    for flag in argv:
        if flag.startswith("--no-") and f"--{flag[5:]}" in argv:
            parser.error(f"{flag} and --{flag[5:]} contradict each other")
    spare_inputs(commands.choices[argv[0]], args)
    return args


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0 when done, 2 for wrong input, and 1 for any other failure."""
    verbose = False
    # The writer's notes then reach standard error bare, whatever handlers a library installs.
    logging.getLogger("pwim_keras.tables").propagate = False
    try:
        args = _parse(sys.argv[1:] if argv is None else argv)
        verbose = args.verbose
        args.progress = Terminal()
        with spelling_options(_flag), ExitStack() as stack:
            # As on Ctrl-C, so that a half-written file is removed.
            stack.enter_context(handling(signal.default_int_handler, signal.SIGTERM))
            stack.callback(args.progress.clear)
            import_modules(args.imports, verbose)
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
