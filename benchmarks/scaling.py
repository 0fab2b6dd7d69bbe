"""How training's time and memory, and scoring's memory, grow with the number of pairs.

    python benchmarks/scaling.py PAIRS

Copies of the pairs get a word of their own, so no text repeats and the vocabulary grows. Whole
epochs use a narrow model, which leaves the cost of handling the data in plain view. The million
pairs use the default model, stopped after its first steps: its memory does not grow after those.
"""

import argparse
import csv
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from measuring import keep, measured, pwim_command

import pwim_keras
from pwim_keras import runs
from pwim_keras.training.checkpoint import read_checkpoint

_NARROW = (
    "--char-dim 8 --cnn-filters 0,8 --word-dim 8 --context-units 4 --conv-filters none "
    "--no-lexical --lm-weight 0 --batch-size 256"
)


def write_copies(pairs: pwim_keras.Pairs, count: int, path: Path) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text_a", "text_b", "label"])
        for number in range(count):
            copy, row = divmod(number, len(pairs))
            texts = f"{pairs.text_a[row]} c{copy}", f"{pairs.text_b[row]} r{number}"
            writer.writerow([*texts, int(pairs.labels[row])])
    return path


def first_steps(file: Path, out: Path, steps: int = 200) -> dict[str, float]:
    flags = ["--train", file, "--out", out, "--checkpoint-seconds", 5]
    process = subprocess.Popen(pwim_command("fit", *flags))
    while not (out / runs.CHECKPOINT).exists() or read_checkpoint(out)[0].step < steps:
        if process.poll() is not None:
            raise SystemExit("training ended early")
        time.sleep(2)
    process.terminate()
    return {"peak_mib": round(os.wait4(process.pid, 0)[2].ru_maxrss / 2**10)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs")
    pairs = pwim_keras.read_pairs(parser.parse_args().pairs)
    result: dict[str, dict] = {"one_epoch": {}, "scoring": {}}
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for count in (len(pairs), 10 * len(pairs)):
            file, out = write_copies(pairs, count, scratch / "pairs.csv"), scratch / f"run{count}"
            flags = ["--train", file, "--out", out, "--epochs", 1, *_NARROW.split()]
            cost = measured(pwim_command("fit", *flags))
            record = json.loads((out / runs.RECORD).read_text("utf-8"))
            epoch = {"trained_on": int(record["data"]["training pairs"].split()[0])}
            result["one_epoch"][count] = (
                cost | epoch | {"epoch_seconds": record["history"][-1]["seconds"]}
            )
        for count in (10_000, 1_000_000):
            file = write_copies(pairs, count, scratch / "pairs.csv")
            result["scoring"][count] = measured(
                pwim_command("score", out, file, "--out", os.devnull)
            )
        result["million_pairs_default_model"] = first_steps(file, scratch / "million")
    keep("scaling", result)


if __name__ == "__main__":
    main()
