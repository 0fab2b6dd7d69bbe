"""Files of many texts, and what is known of which are duplicates."""

import csv
import random
from pathlib import Path

import numpy as np
from noise import with_typos

from pwim_keras.blocking.pool import plain
from pwim_keras.data.corpora import load_corpus
from pwim_keras.data.pairs import Pairs

_SOURCES = ("twitter-url", "pit-2015", "msrp", "wikiqa", "sick-relatedness")


def many_texts(count: int, data_dir: str | None) -> list[str]:
    """Distinct texts: Twitter URL's test texts, its training texts and the other corpora's.

    Past those 92,119 come tweets with typos.
    """
    found: dict[str, str] = {}
    for name in _SOURCES:
        corpus = load_corpus(name, data_dir, print)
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


def labelled_among(texts: list[str], pairs: Pairs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The positions of each pair's two texts, and whether it is a match."""
    places = {plain(text): place for place, text in enumerate(texts)}
    a, b = (
        np.array([places.get(plain(text), -1) for text in side])
        for side in (pairs.text_a, pairs.text_b)
    )
    present = (a >= 0) & (b >= 0) & (a != b)
    return a[present], b[present], pairs.labels[present] > 0


def quality(clusters: np.ndarray, a: np.ndarray, b: np.ndarray, positive: np.ndarray) -> dict:
    together = clusters[a] == clusters[b]
    return {
        "recall": round(together[positive].mean(), 3),
        "precision": round((together & positive).sum() / max(together.sum(), 1), 3),
        "f1": round(2 * (together & positive).sum() / (together.sum() + positive.sum()), 3),
    }
