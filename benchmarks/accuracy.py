"""Train a preset on public corpora, and keep the dev and test figures of each run.

    python benchmarks/accuracy.py twitter-url pit-2015 msrp

It is a queue that can be killed and started again: runs with a result are skipped, and an
unfinished one resumes.
"""

import argparse

from trials import Trial, add_flags


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--preset", default="default")
    add_flags(parser, seeds=[0, 1, 2])
    args = parser.parse_args()
    for seed in args.seeds:
        for corpus in args.corpora:
            Trial(corpus, args.preset, seed).run(args)


if __name__ == "__main__":
    main()
