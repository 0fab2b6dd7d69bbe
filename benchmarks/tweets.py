"""Files of many texts, and what is known of which are duplicates."""

import csv
import random
from pathlib import Path

from corpora import load_corpus
from noise import with_typos

from pwim_keras.blocking.pool import plain

_SOURCES = ("twitter-url", "pit-2015", "msrp", "wikiqa", "sick-relatedness")


def many_texts(count: int, data_dir: str | None) -> list[str]:
    """Distinct texts: Twitter URL's test texts, its training texts and the other corpora's.

    Past those 92,119 come tweets with typos.
    """
    found: dict[str, str] = {}
    for name in _SOURCES:
        corpus = load_corpus(name, data_dir)
        for pairs in filter(None, (corpus.test, corpus.train, corpus.dev)):
            for pair in zip(pairs.text_a, pairs.text_b, strict=True):
                found |= {plain(text): text for text in pair}
    tweets, dice = list(found.values())[10_000:60_000], random.Random(0)
    while len(found) < count:
        text = with_typos(dice.choice(tweets), 0.2, dice)
        found.setdefault(plain(text), text)
    return list(found.values())[:count]


def write_texts(texts: list[str], path: Path) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
    return path
