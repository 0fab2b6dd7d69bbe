"""`pwim evaluate`."""

import argparse
import json
from dataclasses import replace

from pwim_keras.cli.read_flags import add_read_flags, add_table_flags, given_tables, read_options
from pwim_keras.cli.run_folder import add_run_argument, load_run
from pwim_keras.cli.terminal import say
from pwim_keras.data.reader import read_labelled
from pwim_keras.wording import cut_note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    parser.add_argument("file", metavar="FILE", help="labelled pairs, or - for standard input")
    parser.add_argument("--json", action="store_true", help="print every figure, as JSON")
    add_read_flags(parser)
    add_table_flags(parser)


def run(args: argparse.Namespace) -> None:
    from pwim_keras.api.matcher import Matcher
    from pwim_keras.cli.figures import show_figures

    scorer = load_run(args)
    options, matcher = read_options(args, scorer.fields), Matcher(scorer)
    pairs = read_labelled(args.file, options, matcher.task, given_tables(args, options))
    args.progress.tell(pairs.description)
    pairs = replace(pairs, fields=())  # they have been read as the run reads them
    figures = matcher.evaluate(pairs)
    if figures["cut"]:
        say(cut_note(figures["cut"], "pair", matcher.config.max_tokens))
    if matcher.threshold is not None:
        figures["threshold"] = matcher.threshold
    if args.json:
        print(json.dumps(figures))
    else:
        show_figures(matcher.task, pairs.source, {args.run_folder: figures})
