"""Train on public corpora of pairs, and keep the dev and test figures of each run.

    python benchmarks/accuracy.py twitter-url pit-2015 msrp [--system NAME]

It is a queue that can be killed and started again: runs with a result are skipped, and an
unfinished one resumes.
"""

import argparse

from measuring import keep, kept
from trials import add_flags, cpu_seconds, resampled, train

from pwim_keras import Matcher
from pwim_keras.api.sources import Sources

BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"
SYSTEMS = {
    "default": {},
    "backbone": {"backbone": BACKBONE},
    "e5": {"backbone": "intfloat/e5-small-v2", "backbone_prefix": "query: "},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--system", default="default", choices=SYSTEMS)
    add_flags(parser, seeds=[0, 1, 2])
    args = parser.parse_args()
    for seed in args.seeds:
        for corpus in args.corpora:
            if kept(f"accuracy/{(name := f'{corpus}.{args.system}.{seed}')}"):
                continue
            sources = Sources(corpus=corpus, data_dir=args.data_dir)
            job, record = train(args.runs / name, sources, seed=seed, **SYSTEMS[args.system])
            result = {"cpu_seconds": cpu_seconds(job.out), "best_epoch": record.best_epoch}
            result |= {"epochs": job.epochs, **record.metrics}
            if (test := job.data.test).task.kind == "binary":
                scores = Matcher.load(job.out).predict(test.text_a, test.text_b).score
                result["resampled"] = resampled(test.labels, scores)
            keep(f"accuracy/{name}", result, quiet=True)


if __name__ == "__main__":
    main()
