"""`pwim explain`."""

import argparse
import json
from typing import TYPE_CHECKING

from pwim_keras.cli.read_flags import typed_pair
from pwim_keras.cli.run_folder import add_run_argument, load_run
from pwim_keras.cli.terminal import say, show, show_table
from pwim_keras.wording import cut_note

if TYPE_CHECKING:
    from pwim_keras.inference.explanation import Word


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    parser.add_argument("a", metavar="A", help="the first text, or a record as a JSON object")
    parser.add_argument("b", metavar="B", help="the second")
    parser.add_argument("--out", metavar="FILE", help="also draw a heat map, as .png or .svg")
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")


def run(args: argparse.Namespace) -> None:
    from pwim_keras.inference.explanation import explain, picture_format

    if args.out is not None:
        picture_format(args.out)
    loaded = load_run(args)
    texts = typed_pair([args.a, args.b], loaded.fields)
    found = explain(loaded.scorer, loaded.decision, *texts)
    if found.cut:
        say(cut_note(1, "pair", loaded.record.config.max_tokens))
    if args.out is not None:
        found.save(args.out)
        say(f"Wrote {args.out}.")
    if args.json:
        sides = {"words_a": found.words_a, "words_b": found.words_b}
        words = {name: [word._asdict() for word in side] for name, side in sides.items()}
        print(json.dumps({"score": found.score, "label": found.label, "cut": found.cut, **words}))
        return
    show(f"score {found.score:.3f}, label {found.label}")
    for name, side in (("A", found.words_a), ("B", found.words_b)):
        show("")
        show_table([f"word of {name}", "aligned with", "cosine", "effect"], map(_cells, side))
    say("\nA word's effect is the score less the score without it.")


def _cells(word: "Word") -> list[str]:
    cosine = "" if word.cosine is None else f"{word.cosine:.2f}"
    return [word.text, word.partner or "(unmatched)", cosine, f"{word.effect:+z.3f}"]
