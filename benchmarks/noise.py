"""Max F1 on Twitter URL's test pairs as typos and merged hashtags are added at rising rates.

    python benchmarks/noise.py RUN...

The runs and the lexical baseline were trained on the text as published. A system that is not
given keeps the figures that it has.
"""

import argparse
import random
import string
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from corpora import load_corpus
from measuring import keep, kept

import pwim_keras
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.data.splits import split_dev
from pwim_keras.evaluation.baselines import LexicalBaseline
from pwim_keras.evaluation.metrics import max_f1

RATES = (0.0, 0.1, 0.2, 0.4)


def with_typos(text: str, rate: float, dice: random.Random) -> str:
    """Drops, doubles, replaces or swaps one letter in this share of the words of three or more."""

    def misspelt(word: str) -> str:
        at = dice.randrange(len(word) - 1)
        first, second = word[at : at + 2]
        edits = [
            second,
            first * 2 + second,
            dice.choice(string.ascii_lowercase) + second,
            second + first,
        ]
        return word[:at] + dice.choice(edits) + word[at + 2 :]

    words = text.split()
    return " ".join(misspelt(w) if len(w) > 2 and dice.random() < rate else w for w in words)


def with_hashtags(text: str, rate: float, dice: random.Random) -> str:
    """Merges neighbouring words, about this share of them, into hashtags of two."""
    words, merged = text.split()[::-1], []
    while words:
        word = words.pop()
        if words and (word + words[-1]).isalnum() and dice.random() < rate / (2 - rate):
            word = f"#{word}{words.pop()}"
        merged.append(word)
    return " ".join(merged)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, help="named CORPUS.SYSTEM.SEED")
    parser.add_argument("--data-dir")
    args = parser.parse_args()
    corpus = load_corpus("twitter-url", args.data_dir)
    start_tensorflow(verbose=False)
    split = split_dev(corpus.train, 0.1, 0)
    lexical = LexicalBaseline([(split.train, split.dev)])
    systems: dict[str, Callable] = {
        f"lexical {lexical.kind}": lambda pairs: lexical.predict(split.train, pairs).score
    }
    for run in args.runs:
        score = pwim_keras.Matcher.load(run).score
        systems[run.name.split(".")[1]] = lambda p, score=score: score(p.text_a, p.text_b)

    test = corpus.test
    clean = {name: max_f1(test.labels, system(test)) for name, system in systems.items()}
    result = (kept("noise") or {}).get("max_f1", {})
    for kind, spoil in (("typos", with_typos), ("merged hashtags", with_hashtags)):
        result.setdefault(kind, {}).update({name: [round(f1, 4)] for name, f1 in clean.items()})
        for rate in RATES[1:]:
            dice = random.Random(0)
            a, b = (
                [spoil(text, rate, dice) for text in side] for side in (test.text_a, test.text_b)
            )
            for name, system in systems.items():
                scores = system(replace(test, text_a=a, text_b=b))
                result[kind][name].append(round(max_f1(test.labels, scores), 4))
    keep("noise", {"rates": RATES, "max_f1": result})


if __name__ == "__main__":
    main()
