"""A small synthetic sample: noisy help-desk tickets, made from templates.

Two tickets are duplicates when they report the same problem with the same product.
"""

import csv
import random
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pwim_keras import atomic
from pwim_keras.data.pairs import Pairs

_TRAIN, _TEST = 1600, 400


def sample_pairs() -> tuple[Pairs, Pairs]:
    """Training and test pairs, the same every time. No ticket occurs twice."""
    phrases = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    problems, products = phrases["problems"], phrases["products"]
    chance = random.Random(0)
    seen: set[str] = set()
    rows: list[tuple[str, str, float]] = []
    while len(rows) < _TRAIN + _TEST:
        first = (_pick(chance, problems), _pick(chance, products))
        # Most non-duplicates share the problem or the product, which misleads word overlap.
        second = (
            first[0] if chance.random() < 0.55 else _pick(chance, problems),
            first[1] if chance.random() < 0.65 else _pick(chance, products),
        )
        a, b = (_ticket(chance, phrases, *subject) for subject in (first, second))
        if seen.isdisjoint(keys := {a.casefold(), b.casefold()}):
            seen |= keys
            rows.append((a, b, float(first == second)))
    text_a, text_b, labels = map(list, zip(*rows, strict=True))
    pairs = Pairs(text_a, text_b, np.array(labels), source="the synthetic sample")
    return pairs.take(range(_TRAIN)), pairs.take(range(_TRAIN, len(pairs)))


def write_sample(folder: Path) -> tuple[Path, Path]:
    paths = folder / "sample-train.csv", folder / "sample-test.csv"
    for path, pairs in zip(paths, sample_pairs(), strict=True):
        with atomic.replacing(path) as partial, partial.open("w", 1, "utf-8", newline="") as file:
            rows = zip(pairs.text_a, pairs.text_b, pairs.labels.astype(int), strict=True)
            csv.writer(file).writerows([("text_a", "text_b", "is_duplicate"), *rows])
    return paths


def _ticket(chance: random.Random, phrases: dict, problem: list[str], product: list[str]) -> str:
    words = _pick(chance, problem).format(_pick(chance, product)).split()
    body = " ".join(_misspell(chance, word) if chance.random() < 0.1 else word for word in words)
    body = _pick(chance, [body, body, body.capitalize(), body.upper(), body.replace("'", "")])
    return _pick(chance, phrases["openers"]) + body + _pick(chance, phrases["closers"])


def _misspell(chance: random.Random, word: str) -> str:
    if len(word) < 4:
        return word
    at = _pick(chance, range(1, len(word) - 1))
    start, letter, rest = word[:at], word[at], word[at + 1 :]
    dropped, doubled = start + rest, start + letter * 2 + rest
    return _pick(chance, [dropped, doubled, start + rest[0] + letter + rest[1:], f"#{word}"])


def _pick(chance: random.Random, options: Sequence[Any]) -> Any:
    # Of the `random` module, only `random()` is promised to be the same in every Python version.
    return options[int(chance.random() * len(options))]
