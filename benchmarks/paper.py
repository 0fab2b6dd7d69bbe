"""Run any part of Lan and Xu's table, and print it beside the published figures.

    python benchmarks/paper.py --rows paper-lm-c2w-unigram --corpora pit-2015 --seeds 0 1 2

With no --rows it only prints what has been run. It can be killed and started again, and a higher
--epochs carries the same runs further.
"""

import argparse
import tomllib
from pathlib import Path

from summaries import CORPORA, PROTOCOLS, figure, results_of, table
from trials import Trial, add_flags

PUBLISHED = tomllib.loads(Path(__file__).with_name("published.toml").read_text("utf-8"))


def paper_table() -> str:
    """A row for each cell that has been run."""
    rows = [
        [
            name,
            f"`{preset}`",
            f"{published[column]:.3f}",
            len(results),
            "/".join(map(str, sorted({result["epochs"] for result in results}))),
            *(figure(results, protocol) for protocol in PROTOCOLS),
        ]
        for column, (corpus, name) in enumerate(CORPORA.items())
        for preset, published in PUBLISHED.items()
        if (results := results_of(corpus, preset))
    ]
    heads = ["Corpus", "Preset", "Published", "Seeds", "Epochs of 20", *PROTOCOLS.values()]
    left = len(CORPORA) * len(PUBLISHED) - len(rows)
    return f"{table(heads, rows)}\n\n**Not run:** the other {left} cells of the paper's table."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", default=[], choices=["all", *PUBLISHED], metavar="ROW")
    parser.add_argument("--corpora", nargs="+", default=list(CORPORA), choices=CORPORA)
    parser.add_argument("--epochs", type=int, help="pause each run after this many of its 20")
    parser.add_argument("--vectors", help="a GloVe file, for the two pretrained rows")
    add_flags(parser, seeds=[0])
    args = parser.parse_args()
    rows = list(PUBLISHED) if "all" in args.rows else args.rows
    if args.vectors is None and any("pretrained" in row for row in rows):
        parser.error("the pretrained rows need --vectors FILE")
    for seed in args.seeds:
        for corpus in args.corpora:
            for row in rows:
                vectors = args.vectors if "pretrained" in row else None
                Trial(corpus, row, seed).run(args, args.epochs, vectors=vectors)
    print(paper_table())


if __name__ == "__main__":
    main()
