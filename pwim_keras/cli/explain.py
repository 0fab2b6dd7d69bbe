"""`pwim explain`."""

import argparse
import json
import re

from pwim_keras.cli.read_flags import add_table_flags, given_tables, read_options, typed_pair
from pwim_keras.cli.run_folder import add_run_argument, load_run
from pwim_keras.cli.terminal import say, show, show_table
from pwim_keras.data.sheets import Sheet
from pwim_keras.errors import InputError
from pwim_keras.reporting.explanation import Word, explain, picture_format
from pwim_keras.wording import cut_note, quoted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    parser.add_argument(
        "a", metavar="A", help="a text, a record as a JSON object, or with --left, an id"
    )
    parser.add_argument("b", metavar="B", help="the second")
    parser.add_argument("--out", metavar="FILE", help="also draw a heat map, as .png or .svg")
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    add_table_flags(parser)


def run(args: argparse.Namespace) -> None:
    if args.out is not None:
        picture_format(args.out)
    scorer = load_run(args)
    if tables := given_tables(args, read_options(args, scorer.fields)):
        texts = _row(tables.left, args.a), _row(tables.right, args.b)
    elif len(scorer.fields) > 1 and all(
        re.fullmatch(r"[^\s{]*\d\S*", own) for own in (args.a, args.b)
    ):
        raise InputError(
            f"{quoted(args.a)} and {quoted(args.b)} look like ids. Give their table with --left, "
            "and any second with --right; or give the records as JSON."
        )
    else:
        texts = typed_pair([args.a, args.b], scorer.fields)
    found = explain(scorer.graph, scorer.decision, *texts, scorer.fields)
    if found.cut:
        say(cut_note(1, "pair", scorer.max_tokens))
    if args.out is not None:
        found.save(args.out)
        say(f"Wrote {args.out}.")
    if args.json:
        sides = {"words_a": found.words_a, "words_b": found.words_b}
        words = {name: [word._asdict() for word in side] for name, side in sides.items()}
        words |= {"fields": [own._asdict() for own in found.fields]} if found.fields else {}
        print(json.dumps({"score": found.score, "label": found.label, "cut": found.cut, **words}))
        return
    show(f"score {found.score:.3f}, label {found.label}")
    if found.fields:
        show("")
        rows = (
            [own.name, own.value_a[:60], own.value_b[:60], f"{own.effect:+z.1f}"]
            for own in found.fields
        )
        show_table(["field", "A", "B", "effect"], rows)
    for name, side in (("A", found.words_a), ("B", found.words_b)):
        show("")
        show_table([f"word of {name}", "aligned with", "cosine", "effect"], map(_cells, side))
    say("\nA word's effect is the score less the score without it.")
    if found.fields:
        say("A field's is the log odds less those with it empty: +2.3 makes the odds ten times.")


def _row(sheet: Sheet, key: str) -> str:
    if key not in sheet.row_of:
        raise InputError(f"{sheet.table.name} has no id {quoted(key)}. Give one of its ids.")
    return sheet.texts[sheet.row_of[key]]


def _cells(word: Word) -> list[str]:
    cosine = "" if word.cosine is None else f"{word.cosine:.2f}"
    return [word.text, word.partner or "(unmatched)", cosine, f"{word.effect:+z.3f}"]
