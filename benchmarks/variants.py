"""Dev figures of variants of the default. No test pair is read.

    python benchmarks/variants.py ablation --corpora pit-2015 msrp
    python benchmarks/variants.py unlabelled --corpora twitter-url

`ablation` takes away one part at a time. `unlabelled` trains on 2,000 labelled pairs, with the
texts of the other training pairs as unlabelled text. Finished runs are skipped, and others resume.
"""

import argparse
from dataclasses import replace

import numpy as np
from measuring import RESULTS, keep
from trials import add_flags, train

from pwim_keras.config import Config
from pwim_keras.data.corpora import load_corpus
from pwim_keras.data.topics import topics
from pwim_keras.training.job import Data, Options, plan_job, prepare_data

LABELLED = 2000
# By name: what to call it, and its settings.
ABLATION = {
    "default": ("The default", {}),
    "no-lexical": ("No lexical channels or linear paths", {"lexical": False}),
    "no-words": (
        "No common-word vectors or unmatched words",
        {"common_words": 0, "unmatched_units": 0},
    ),
    "no-regularisation": (
        "No disguise, label smoothing or weight decay",
        {"word_disguise": 0, "label_smoothing": 0, "weight_decay": 0},
    ),
    "no-lm": ("No language model", {"lm_weight": 0}),
}
UNLABELLED = {
    "none": ("No unlabelled text", {}),
    "counts": ("For the vocabulary and IDF alone", {"lm_steps": 0}),
    "pretraining": ("For those and for pre-training", {}),
}
STUDIES = {"ablation": ABLATION, "unlabelled": UNLABELLED}


def with_few_labels(data: Data, seed: int, unlabelled: bool) -> Data:
    """Whole topics are labelled, as a user would label them."""
    pairs, of_pairs = data.train, topics(data.train)
    turns = np.random.default_rng(seed).permutation(of_pairs.max() + 1)[of_pairs]
    few, rest = map(pairs.take, np.split(np.argsort(turns, kind="stable"), [LABELLED]))
    texts = list(dict.fromkeys(rest.text_a + rest.text_b)) if unlabelled else []
    return replace(data, train=few, unlabelled=texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("--corpora", nargs="+", required=True)
    parser.add_argument("--epochs", type=int, help="instead of the default's number")
    add_flags(parser, seeds=[0])
    args = parser.parse_args()
    for seed in args.seeds:
        for name in args.corpora:
            corpus = load_corpus(name, args.data_dir, print)
            for variant, (_, settings) in STUDIES[args.study].items():
                result = f"{args.study}/{name}.{variant}.{seed}"
                if (RESULTS / f"{result}.json").exists():
                    continue
                config = Config(seed=seed, epochs=args.epochs, **settings)
                data = prepare_data(config, corpus.train, corpus.dev, None)
                if args.study == "unlabelled":
                    data = with_few_labels(data, seed, variant != "none")
                options = Options(resume=True, tensorboard=False)
                record = train(plan_job(config, data, args.runs / result, options))
                epochs = {"epochs": record.config.epochs, "best_epoch": record.best_epoch}
                figures = {**epochs, "unlabelled": len(data.unlabelled), **record.metrics["dev"]}
                keep(result, figures, quiet=True)


if __name__ == "__main__":
    main()
