"""Train a preset on public corpora, and keep the dev and test figures of each run.

    python benchmarks/accuracy.py twitter-url msrp --seeds 0 1 2

It is a queue that can be killed and started again: runs with a result are skipped, and an
unfinished one resumes.
"""

import argparse
import json
from pathlib import Path

from measuring import RESULTS, keep, measured, pwim_command


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--preset", default="default")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--data-dir")
    parser.add_argument("--runs", type=Path, default=Path("runs/accuracy"))
    args = parser.parse_args()
    where = [] if args.data_dir is None else ["--data-dir", args.data_dir]
    for seed in args.seeds:
        for corpus in args.corpora:
            name = f"{corpus}.{args.preset}.{seed}"
            if (RESULTS / f"accuracy/{name}.json").exists():
                continue
            out = args.runs / name
            resumed = out.exists()
            flags = ["--corpus", corpus, *where, "--preset", args.preset, "--seed", seed]
            cost = measured(pwim_command("fit", *flags, "--out", out, "--resume"))
            record = json.loads((out / "run.json").read_text("utf-8"))
            kept = {key: record[key] for key in ("best_epoch", "metrics", "config")}
            epochs = record["history"][-1]["epoch"]
            keep(f"accuracy/{name}", {"cost": None if resumed else cost, "epochs": epochs, **kept})


if __name__ == "__main__":
    main()
