"""How long `pwim fit` takes on Twitter URL, and how soon it reaches a release's best dev figure.

    python benchmarks/training_time.py --release CHECKOUT

It leaves the two runs in --runs, where the other benchmarks of speed can use them.
"""

import argparse
import json
from itertools import accumulate
from pathlib import Path

from measuring import keep, measured, pwim_command


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", type=Path, required=True)
    parser.add_argument("--runs", type=Path, default=Path("runs/benchmarks"))
    parser.add_argument("--data-dir", type=Path)
    args = parser.parse_args()
    result = {}
    for name, checkout in (("release", args.release), ("default", None)):
        out = args.runs.resolve() / f"timed.{name}"
        flags = ["--data-dir", args.data_dir.resolve()] if args.data_dir else []
        command = pwim_command("fit", "--corpus", "twitter-url", "--out", out, *flags)
        cost = measured(command, checkout=checkout)
        record = json.loads((out / "run.json").read_text("utf-8"))
        epochs = [entry for entry in record["history"] if entry["epoch"]]
        result[name] = cost | {
            "epoch_ends": [round(each) for each in accumulate(e["seconds"] for e in epochs)],
            "dev": [round(entry["dev"]["average_precision"], 4) for entry in epochs],
            "test_max_f1": record["metrics"]["test"]["model"]["max_f1"],
        }
    keep("training_time", result)


if __name__ == "__main__":
    main()
