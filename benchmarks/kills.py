"""Kill one run again and again at random moments, and compare it with a run left in peace.

    python benchmarks/kills.py [--kills 20]

It checkpoints after every step, so that many kills land in the middle of a write.
"""

import argparse
import random
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import keep, pwim_command

from pwim_keras import runs
from pwim_keras.network.training.checkpoint import read_checkpoint

_SMALL = "--cnn-filters 0,16 --word-dim 16 --context-units 12 --conv-filters 8 --lm-units 8"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    kills, chance = parser.parse_args().kills, random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        peaceful, killed = Path(scratch, "peaceful"), Path(scratch, "killed")
        fit = pwim_command("fit", *_SMALL.split(), "--epochs", 8, "--patience", 0, "--resume")
        subprocess.run([*fit, "--out", peaceful], check=True)
        fit += ["--out", str(killed), "--checkpoint-seconds", "0"]

        def step() -> int:
            return read_checkpoint(killed)[0].step if (killed / runs.CHECKPOINT).exists() else 0

        steps, torn = [], 0
        for _ in range(kills):
            # A quarter of the kills come during start-up, and the others after some progress.
            goal = step() + chance.randint(1, 30) if chance.random() < 0.75 else 0
            process = subprocess.Popen(fit)
            while step() < goal and process.poll() is None:
                time.sleep(0.1)
            time.sleep(chance.uniform(0, 0.2 if goal else 20))
            if process.poll() is not None:
                raise SystemExit(f"the run ended by itself, with status {process.returncode}")
            process.kill()
            process.wait()
            torn += any(killed.glob(".*.partial"))
            if steps and step() < steps[-1]:
                raise SystemExit("progress was lost")
            steps.append(step())
        subprocess.run(fit, check=True)

        one, other = runs.open_run(peaceful), runs.open_run(killed)
        gap = max(np.abs(one.weights[name] - other.weights[name]).max() for name in one.weights)
        histories = [[(e["losses"], e["dev"]) for e in run.record.history] for run in (one, other)]
        result = {
            "steps_at_kills": steps,
            "kills_during_a_write": torn,
            "best_epoch": other.record.best_epoch,
            "largest_weight_difference": float(gap),
            "same_history": histories[0] == histories[1],
        }
        keep("kills", result)


if __name__ == "__main__":
    main()
