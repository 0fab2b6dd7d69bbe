"""Dev figures of variants of the default. No test pair is read.

    python benchmarks/variants.py ablation --corpora pit-2015 msrp
    python benchmarks/variants.py unlabelled --corpora twitter-url

`ablation` changes one part at a time. `unlabelled` trains on 2,000 labelled pairs, with the
texts of the other training pairs as unlabelled text. Finished runs are skipped, and others resume.
"""

import argparse

import numpy as np
from measuring import keep, kept
from trials import add_flags, train

from pwim_keras.data.corpora import Corpus, load_corpus
from pwim_keras.data.splits import split_dev
from pwim_keras.data.topics import topics
from pwim_keras.training.sources import Sources

LABELLED = 2000
# By name: what to call it, and its settings.
ABLATION = {
    "default": ("The default", {}),
    "lm": ("With the language model, γ = 0.1", {"lm_weight": 0.1}),
    "no-contrast": ("No contrastive loss", {"contrast": 0}),
    "no-conv-net": ("No ConvNet", {"conv_filters": ()}),
    "no-anchors": ("No anchors or typos", {"anchors": 0, "noise": 0}),
    "self-trained": ("Taught by the default, on mined pairs", {}),
}
UNLABELLED = {
    "none": ("No unlabelled text", {}),
    "counts": ("For the vocabulary and IDF alone", {"lm_steps": 0}),
    "pretraining": ("For those and for pre-training", {}),
}
STUDIES = {"ablation": ABLATION, "unlabelled": UNLABELLED}


def sources_of(corpus: Corpus, study: str, variant: str, seed: int) -> Sources:
    pairs, dev = corpus.train, corpus.dev
    if dev is None:
        split = split_dev(pairs, 0.1, seed)
        pairs, dev = split.train, split.dev
    if study == "ablation":
        return Sources(train=pairs, dev=dev)
    of_pairs = topics(pairs)  # whole topics are labelled, as a user would label them
    turns = np.random.default_rng(seed).permutation(of_pairs.max() + 1)[of_pairs]
    few, rest = map(pairs.take, np.split(np.argsort(turns, kind="stable"), [LABELLED]))
    texts = None if variant == "none" else rest.text_a + rest.text_b
    return Sources(train=few, dev=dev, unlabelled=texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("--corpora", nargs="+", required=True)
    add_flags(parser, seeds=[0])
    args = parser.parse_args()
    for seed in args.seeds:
        for name in args.corpora:
            corpus = load_corpus(name, args.data_dir, print)
            for variant, (_, settings) in STUDIES[args.study].items():
                if kept(result := f"{args.study}/{name}.{variant}.{seed}"):
                    continue
                default = args.runs / f"ablation/{name}.default.{seed}"
                teacher = default if variant == "self-trained" else None
                sources = sources_of(corpus, args.study, variant, seed)
                _, record = train(
                    args.runs / result, sources, teacher=teacher, seed=seed, **settings
                )
                keep(result, {"best_epoch": record.best_epoch, **record.metrics["dev"]}, quiet=True)


if __name__ == "__main__":
    main()
