"""What `dedupe`'s cheap stages lose: the index, of true matches, and the cascade, of the network's.

python benchmarks/cascade.py RUN --texts 100000
"""

import argparse

import numpy as np
from measuring import keep
from tweets import labelled_among, many_texts

from pwim_keras import runs
from pwim_keras.cli.progress import Terminal
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.data.corpora import load_corpus
from pwim_keras.inference.loaded import Loaded
from pwim_keras.retrieval import grouping
from pwim_keras.retrieval.pair_scores import Setup
from pwim_keras.retrieval.pool import Pool


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--texts", type=int, default=100_000)
    parser.add_argument("--data-dir")
    args = parser.parse_args()
    pool = Pool(many_texts(args.texts, args.data_dir))
    start_tensorflow(verbose=False)
    setup, random = Setup(Loaded(runs.open_run(args.run)), Terminal()), np.random.default_rng(0)
    result = grouping.dedupe(setup, pool, None, grouping.SHORTLIST)
    found, centre = result._found, result.representative[pool.first_rows]
    # Two representatives that match are a link that scoring every candidate would have made.
    apart = np.flatnonzero((centre == pool.first_rows)[found.pairs].all(axis=0))
    with setup.scoring(pool, pool) as scorer:
        missed, matches = (
            np.mean(
                scorer.scores(found.pairs[:, random.choice(rows, size)]) >= setup.threshold(None)
            )
            * len(rows)
            for rows, size in ((apart, 150_000), (np.arange(len(found.shared)), 30_000))
        )
    test = load_corpus("twitter-url", args.data_dir, print).test
    a, b, positive = labelled_among(pool.texts, test)
    keys = found.pairs[0].astype(np.int64) * len(pool) + found.pairs[1]
    wanted = (np.minimum(a, b) * len(pool) + np.maximum(a, b))[positive]
    figures = {
        "candidate_pairs": len(keys),
        "candidate_recall": np.isin(wanted, keys).mean(),
        "matches": matches,
        "missed": missed,
        "links": int(np.sum(centre != pool.first_rows)),
    }
    keep(f"dedupe/{args.texts}.cascade", figures)


if __name__ == "__main__":
    main()
