"""`pwim dedupe` on many texts: each stage's time, peak memory, and what the candidates miss.

    python benchmarks/dedupe.py RUN --texts 100000

The file starts with Twitter URL's test texts. Then come its training texts and the other corpora's,
and, where those run out, tweets with typos. Recall is of the positive test pairs in the file.
"""

import argparse
import csv
import random
import re
import tempfile
from pathlib import Path

import numpy as np
from measuring import keep, measured, pwim_command
from noise import with_typos

from pwim_keras.data.corpora import load_corpus
from pwim_keras.data.pairs import Pairs
from pwim_keras.progress import Progress
from pwim_keras.retrieval.copies import collapse, plain
from pwim_keras.retrieval.grouping import SHORTLIST, candidate_pairs

_SOURCES = ("twitter-url", "pit-2015", "msrp", "wikiqa", "sick-relatedness")


def many_texts(count: int, data_dir: str | None) -> tuple[list[str], int]:
    """Distinct texts, and how many of them are real."""
    found: dict[str, str] = {}
    for name in _SOURCES:
        corpus = load_corpus(name, data_dir, print)
        for pairs in filter(None, (corpus.test, corpus.train, corpus.dev)):
            for pair in zip(pairs.text_a, pairs.text_b, strict=True):
                found |= {plain(text): text for text in pair}
    real, dice = list(found.values()), random.Random(0)
    while len(found) < count:
        text = with_typos(dice.choice(real[10_000:60_000]), 0.2, dice)
        found.setdefault(plain(text), text)
    return list(found.values())[:count], min(count, len(real))


def quality(texts: list[str], clusters: np.ndarray, test: Pairs) -> dict[str, float]:
    places = {plain(text): place for place, text in enumerate(texts)}
    a, b = (
        np.array([places.get(plain(t), -1) for t in side]) for side in (test.text_a, test.text_b)
    )
    present = (a >= 0) & (b >= 0) & (a != b)
    a, b, positive = a[present], b[present], test.labels[present] > 0
    low, high = candidate_pairs(collapse(texts).texts, SHORTLIST, Progress())
    listed = np.isin(np.minimum(a, b) * len(texts) + np.maximum(a, b), low * len(texts) + high)
    together = clusters[a] == clusters[b]
    return {
        "candidate_pairs": len(low),
        "positive_pairs": int(positive.sum()),
        "candidate_recall": round(listed[positive].mean(), 3),
        "cluster_recall": round(together[positive].mean(), 3),
        "cluster_precision": round(positive[together].mean(), 3),
        "largest_cluster": int(np.bincount(clusters).max()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--texts", type=int, default=100_000)
    parser.add_argument("--data-dir")
    args = parser.parse_args()
    texts, real = many_texts(args.texts, args.data_dir)
    with tempfile.TemporaryDirectory() as folder:
        source, out, log = (Path(folder) / name for name in ("texts.csv", "groups.csv", "log"))
        with source.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
        command = pwim_command("dedupe", args.run, source, "--out", out)
        with log.open("w") as file:
            cost = measured(command, file)
        print(said := log.read_text())
        with out.open(encoding="utf-8", newline="") as file:
            clusters = np.array([int(row["cluster"]) for row in csv.DictReader(file)])
        again = measured([*command, "--threshold", "0.9"])
    result = {
        "texts": len(texts),
        "real_texts": real,
        **cost,
        "stages": dict(re.findall(r"^([\w ]+): [\d,]+, in (.*)\.$", said, re.MULTILINE)),
        "new_threshold_seconds": again["seconds"],
        **quality(texts, clusters, load_corpus("twitter-url", args.data_dir, print).test),
    }
    keep(f"dedupe/{len(texts)}", result)


if __name__ == "__main__":
    main()
