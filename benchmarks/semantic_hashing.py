"""semhash on the file of `dedupe.py`, with int8 MiniLM as its encoder.

    python benchmarks/semantic_hashing.py --texts 100000

Its threshold is the one with the best F1 on Twitter URL's training pairs.
"""

import argparse
import time
from collections.abc import Sequence

import numpy as np
from measuring import keep
from semhash import SemHash
from speed import FILES, MiniLM
from tweets import labelled_among, many_texts, quality

from pwim_keras.data.corpora import load_corpus
from pwim_keras.evaluation.decision import choose_threshold


class Encoder(MiniLM):
    def encode(self, texts: Sequence[str], **_: object) -> np.ndarray:
        vectors = self.means(list(texts), 32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=100_000)
    parser.add_argument("--data-dir")
    args = parser.parse_args()
    texts, encoder = many_texts(args.texts, args.data_dir), Encoder(FILES["int8"])
    corpus = load_corpus("twitter-url", args.data_dir, print)
    started = time.perf_counter()
    vectors = encoder.encode(texts)
    encoding = time.perf_counter() - started

    a, b, positive = labelled_among(texts, corpus.train)
    cosines = np.sum(vectors[a] * vectors[b], axis=1).clip(0, 1)
    threshold = choose_threshold(1.0 * positive, cosines, None)

    started = time.perf_counter()
    found = SemHash.from_embeddings(vectors, texts, encoder).self_deduplicate(threshold)
    grouping = time.perf_counter() - started
    places, clusters = {text: at for at, text in enumerate(texts)}, np.arange(len(texts))
    for each in found.filtered:
        clusters[places[each.record]] = places[each.duplicate_of]
    result = {
        "seconds": round(encoding + grouping, 1),
        "encoding_seconds": round(encoding, 1),
        **quality(clusters, *labelled_among(texts, corpus.test)),
    }
    keep(f"dedupe/{len(texts)}.semhash", result)


if __name__ == "__main__":
    main()
