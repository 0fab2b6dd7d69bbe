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
from pwim_keras.retrieval.candidates import within
from pwim_keras.retrieval.cascade import Cascade
from pwim_keras.retrieval.grouping import SHORTLIST
from pwim_keras.retrieval.pair_scores import Setup
from pwim_keras.retrieval.pool import Pool

_SAMPLES = {"kept": 30_000, "skipped": 300_000}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--texts", type=int, default=100_000)
    parser.add_argument("--data-dir")
    args = parser.parse_args()
    pool = Pool(many_texts(args.texts, args.data_dir))
    start_tensorflow(verbose=False)
    setup, matches = Setup(Loaded(runs.open_run(args.run)), Terminal()), {}
    least, random = setup.threshold(None), np.random.default_rng(0)
    with setup.scoring(pool, pool) as scorer:
        found = within(pool, SHORTLIST, setup.progress, scorer.workers)
        kept = Cascade(scorer, found).worth_scoring(least)
        for (name, count), which in zip(_SAMPLES.items(), (kept, ~kept), strict=True):
            some = random.permutation(np.flatnonzero(which))[:count]
            matches[name] = np.mean(scorer.scores(found.pairs[:, some]) >= least) * which.sum()
    test = load_corpus("twitter-url", args.data_dir, print).test
    a, b, positive = labelled_among(pool.texts, test)
    keys = found.pairs[0].astype(np.int64) * len(pool) + found.pairs[1]
    wanted = (np.minimum(a, b) * len(pool) + np.maximum(a, b))[positive]
    result = {
        "candidate_pairs": len(kept),
        "candidate_recall": np.isin(wanted, keys).mean(),
        "skipped": 1 - kept.mean(),
        "lost": matches["skipped"] / sum(matches.values()),
    }
    keep(f"dedupe/{args.texts}.cascade", result)


if __name__ == "__main__":
    main()
