"""An export's size, load time, latency and throughput, from raw strings, without a network.

python benchmarks/serving.py EXPORT/1 PAIRS
"""

import argparse
import time
from pathlib import Path

import numpy as np
import tensorflow as tf
import tensorflow_text  # noqa: F401  (registers its ops)
from measuring import keep

import pwim_keras


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path)
    parser.add_argument("pairs")
    args = parser.parse_args()
    pairs = pwim_keras.read_pairs(args.pairs)
    # Shuffled, because neighbouring rows often share a text, which would be encoded only once.
    pairs = pairs.take(np.random.default_rng(0).permutation(len(pairs)))
    a, b = pairs.text_a, pairs.text_b

    started = time.perf_counter()
    model = tf.saved_model.load(str(args.export))
    load_seconds = time.perf_counter() - started

    def seconds(text_a: list[str], text_b: list[str]) -> float:
        inputs = {"text_a": tf.constant(text_a), "text_b": tf.constant(text_b)}
        started = time.perf_counter()
        model.signatures["serving_default"](**inputs)["score"].numpy()
        return time.perf_counter() - started

    def median_ms(text_a: list[str], text_b: list[str]) -> float:
        return round(1000 * float(np.median([seconds(text_a, text_b) for _ in range(7)])), 1)

    def pairs_a_second(size: int) -> int:
        starts = range(0, min(len(a), 4096, 200 * size) - size + 1, size)
        total = sum(seconds(a[at : at + size], b[at : at + size]) for at in starts)
        return round(size * len(starts) / total)

    first_seconds = seconds(a[:1], b[:1])
    singles = [1000 * seconds([x], [y]) for x, y in zip(a[:1000], b[:1000], strict=True)]
    long = " ".join(a[:40]), " ".join(b[:40])
    files = filter(Path.is_file, args.export.rglob("*"))
    result = {
        "megabytes": round(sum(file.stat().st_size for file in files) / 1e6, 1),
        "load_seconds": round(load_seconds, 1),
        "first_request_seconds": round(first_seconds, 1),
        "one_pair_ms": {f"p{p}": round(float(np.percentile(singles, p)), 1) for p in (50, 99)},
        "pairs_a_second": {size: pairs_a_second(size) for size in (1, 8, 32, 128, 512, 2048)},
        "request_ms": {
            "256 pairs": median_ms(a[:256], b[:256]),
            "256 pairs and a long one": median_ms([*a[:256], long[0]], [*b[:256], long[1]]),
            "two 10 MB texts": median_ms(["a few words " * 833_334], ["other text " * 909_091]),
            "a 100,000-character word": median_ms(["x" * 100_000], b[:1]),
        },
    }
    keep("serving", result)


if __name__ == "__main__":
    main()
