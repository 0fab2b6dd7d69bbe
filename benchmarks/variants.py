"""Dev figures of variants of the default, with its behaviour beside them. No test pair is read.

    python benchmarks/variants.py ablation --corpora pit-2015 sick-relatedness banking77
    python benchmarks/variants.py few-labels --corpora twitter-url pit-2015

`ablation` leaves out one part at a time. `few-labels` trains on 1,000 labelled pairs, with the
texts of the other training pairs as unlabelled text. Finished runs are skipped, and others resume.
"""

import argparse
import random
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from measuring import keep, kept
from noise import with_typos
from routing import answers, examples_of
from trials import add_flags, cpu_seconds, train

from pwim_keras import Matcher
from pwim_keras.api.sources import Sources
from pwim_keras.data.corpora import load_corpus
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.records import BETWEEN_FIELDS
from pwim_keras.data.splits import split_dev
from pwim_keras.data.topics import topics
from pwim_keras.evaluation.metrics import OBJECTIVES

LABELLED, _MOST_UNLABELLED, _CHECKED = 1000, 10_000, 500
# By name: what to call it, and its settings.
ABLATION = {
    "default": ("The default", {}),
    "no-conv-net": ("No ConvNet", {"conv_filters": ()}),
    "no-disguise": ("No disguise of rare words", {"word_disguise": 0}),
    "neither": ("Neither of those two", {"conv_filters": (), "word_disguise": 0}),
    "no-contrast": ("No contrastive loss", {"contrast": 0}),
    "no-anchors": ("No anchors or typos", {"anchors": 0, "noise": 0}),
    "no-common-words": ("No learned vectors of common words", {"common_words": 0}),
    "no-verdicts": ("No verdict on each word", {"unmatched_units": 0}),
}
FEW_LABELS = {
    "default": ("The default", {}),
    "unlabelled": ("With `--unlabelled`", {}),
}
STUDIES = {"ablation": ABLATION, "few-labels": FEW_LABELS}


def sources_of(args: argparse.Namespace, name: str, variant: str, seed: int) -> Sources:
    corpus = load_corpus(name, args.data_dir, print)
    pairs, dev = corpus.train, corpus.dev
    if dev is None:
        split = split_dev(pairs, 0.1, seed)
        pairs, dev = split.train, split.dev
    if args.study == "ablation":
        return Sources(train=pairs, dev=dev)
    of_pairs = topics(pairs)  # whole topics are labelled, as a user would label them
    turns = np.random.default_rng(seed).permutation(of_pairs.max() + 1)[of_pairs]
    few, rest = map(pairs.take, np.split(np.argsort(turns, kind="stable"), [LABELLED]))
    texts = [*dict.fromkeys(chain(*zip(rest.text_a, rest.text_b, strict=True)))]
    is_used = variant == "unlabelled"
    return Sources(train=few, dev=dev, unlabelled=texts[:_MOST_UNLABELLED] if is_used else None)


def mistyped(texts: list[str]) -> list[str]:
    dice = random.Random(0)
    return [
        BETWEEN_FIELDS.join(with_typos(part, 0.3, dice) for part in text.split(BETWEEN_FIELDS))
        for text in texts
    ]


def of_pairs(matcher: Matcher, dev: Pairs, strangers: list[str]) -> dict[str, float]:
    """The dev figure, clean and with typos; and how copies and unrelated texts are judged."""
    name, texts = OBJECTIVES[dev.task.kind], [*dict.fromkeys(dev.text_b)][:_CHECKED]
    found = {
        "dev": matcher.evaluate(dev)[name],
        "dev_with_typos": matcher.evaluate(replace(dev, text_b=mistyped(dev.text_b)))[name],
    }
    if matcher.threshold is not None:
        others = random.Random(0).choices(strangers, k=len(texts))
        found["copies_matched"] = np.mean(matcher.predict(texts, mistyped(texts)).label)
        found["unrelated_matched"] = np.mean(matcher.predict(texts, others).label)
    return found


def measure(args: argparse.Namespace, name: str, variant: str, seed: int) -> dict[str, Any]:
    out, settings = (
        args.runs / f"{args.study}/{name}.{variant}.{seed}",
        STUDIES[args.study][variant][1],
    )
    if name == "banking77":
        known, dev = examples_of(args.data_dir, "ten", seed, dev=True)
        sources = Sources(
            examples={"text": known.texts, "category": known.categories},
            dev={"text": dev.texts[:_CHECKED], "category": dev.categories[:_CHECKED]},
        )
        train(out, sources, seed=seed, **settings)
        dev = dev.take(range(_CHECKED, len(dev)))
        right = answers(Matcher.load(out), known, dev) == np.array(dev.categories)
        return {"dev": right.mean(), "cpu_seconds": cpu_seconds(out)}
    sources = sources_of(args, name, variant, seed)
    _, record = train(out, sources, seed=seed, **settings)
    strangers = load_corpus("wikiqa", args.data_dir, print).train.text_b
    return of_pairs(Matcher.load(out), sources.dev, strangers) | {
        "lexical": record.metrics["dev"]["lexical"][record.objective],
        "cpu_seconds": cpu_seconds(out),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("--corpora", nargs="+", required=True)
    parser.add_argument("--variants", nargs="+", help="default: all of the study")
    add_flags(parser, seeds=[0])
    args = parser.parse_args()
    for seed in args.seeds:
        for name in args.corpora:
            for variant in args.variants or STUDIES[args.study]:
                if not kept(result := f"{args.study}/{name}.{variant}.{seed}"):
                    keep(result, measure(args, name, variant, seed), quiet=True)


if __name__ == "__main__":
    main()
