"""A newcomer's first try: the run on the sample, judged on everyday pairs.

    python benchmarks/everyday.py

`everyday.csv` is model-written and model-labelled, without sight of the sample's templates.
"""

import argparse
from pathlib import Path

from measuring import keep
from trials import add_flags, cpu_seconds, train

from pwim_keras import Matcher, read_pairs, sample_pairs
from pwim_keras.api.sources import Sources
from pwim_keras.data.splits import split_dev
from pwim_keras.evaluation.baselines import LexicalBaseline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_flags(parser, seeds=[0])
    args, sample = parser.parse_args(), sample_pairs()[0]
    pairs = read_pairs(Path(__file__).with_suffix(".csv"))
    for seed in args.seeds:
        train(out := args.runs / f"sample.{seed}", Sources(train=sample), seed=seed)
        split = split_dev(sample, 0.1, seed)
        systems = {
            "model": Matcher.load(out).predict(pairs.text_a, pairs.text_b),
            "lexical": LexicalBaseline([(split.train, split.dev)]).predict(split.train, pairs),
        }
        right = {name: int(sum(each.label == pairs.labels)) for name, each in systems.items()}
        keep(f"everyday.{seed}", {"pairs": len(pairs), "cpu_seconds": cpu_seconds(out), **right})


if __name__ == "__main__":
    main()
