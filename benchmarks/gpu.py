"""Check this installation on its GPUs, and time it. It needs no data, and takes a few minutes.

    python benchmarks/gpu.py [--devices gpu:0,gpu:1]

For the default model and one of the paper's, it compares a GPU's scores with the CPU's, and the
losses of training on one device with those of training on all. Then it exports the run, and
gives the pairs a second. `--devices cpu:0,cpu:1` runs the same on logical CPU devices.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import keep, pwim_command

from pwim_keras import runs
from pwim_keras.data.sample import write_samples

PRESETS = ("default", "paper-lm-c2w-unigram")
# Dropout, disguise and contrast draw on each replica's own pairs, so they are off. Adam and
# RMSprop would hide a wrongly scaled gradient. A length that is no multiple of 8 shows whether a
# GPU's padding reaches the export.
_SETTINGS = """--batch-size 32 --epochs 2 --dropout 0 --word-dropout 0 --word-disguise 0
--contrast 0 --optimizer sgd --learning-rate 0.05 --max-tokens 30"""
_TRAINED, _DEV = 320, 100
# A GPU adds up in its own order, and training compounds that.
_ALLOWED = {"against_cpu": 1e-4, "against_one_device": 1e-3}
_GPUS = "import tensorflow as tf; print(len(tf.config.list_physical_devices('GPU')))"
_SCORING = """
import json, sys, time, numpy, pwim_keras
matcher, pairs = pwim_keras.Matcher.load(sys.argv[1]), pwim_keras.sample_pairs()[1]
for weight in matcher.model.trainable_weights:  # so that no layer is still silent
    weight.assign_add(numpy.random.default_rng(0).normal(0, 0.02, weight.shape))
matcher.score(pairs.text_a, pairs.text_b)
started = time.perf_counter()
scores = matcher.score(pairs.text_a, pairs.text_b)
print(json.dumps([len(pairs) / (time.perf_counter() - started), scores.tolist()]))
"""


def output(command: list[str], **environment: str) -> str:
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"failed: {' '.join(command)}\n{done.stderr[-3000:]}")
    return done.stdout


def scored(run: Path, **environment: str) -> tuple[float, np.ndarray]:
    speed, scores = json.loads(output([sys.executable, "-c", _SCORING, str(run)], **environment))
    return round(speed), np.array(scores)


def trained(folder: Path, preset: str, devices: list[str]) -> tuple[Path, float, float]:
    """The run, and its second epoch's pairs a second and loss."""
    out = folder / f"{preset}.{len(devices)}"
    data = "--train", folder / "train.csv", "--dev", folder / "dev.csv", "--out", out
    own = "--preset", preset, "--devices", ",".join(devices), "--no-tensorboard"
    output(pwim_command("fit", *data, *own, *_SETTINGS.split()))
    last = runs.read_record(out).history[-1]
    return out, round(_TRAINED / last["seconds"]), sum(last["losses"].values())


def check(folder: Path, preset: str, devices: list[str]) -> dict[str, float]:
    run, training, loss = trained(folder, preset, devices[:1])
    (scoring, scores), (on_cpu, of_cpu) = scored(run), scored(run, CUDA_VISIBLE_DEVICES="-1")
    found = {"against_cpu": np.abs(scores - of_cpu).max(), "trained_a_second": training}
    found |= {"scored_a_second": scoring, "scored_a_second_on_cpu": on_cpu}
    if len(devices) > 1:
        _, found["trained_a_second_on_all"], mirrored = trained(folder, preset, devices)
        found["against_one_device"] = abs(mirrored / loss - 1)
    output(pwim_command("export", run, "--to", folder / f"{preset}.export"))  # it checks itself
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", help="default: every GPU")
    if given := parser.parse_args().devices:
        devices = given.split(",")
    elif not (devices := [f"gpu:{n}" for n in range(int(output([sys.executable, "-c", _GPUS])))]):
        sys.exit("TensorFlow sees no GPU. Install the extra `gpu`, or give --devices cpu:0,cpu:1.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        head, *rows = write_samples(folder)[0].read_text("utf-8").splitlines(keepends=True)
        for split, own in (("train", rows[:_TRAINED]), ("dev", rows[_TRAINED:][:_DEV])):
            (folder / f"{split}.csv").write_text("".join([head, *own]), "utf-8")
        found = {preset: check(folder, preset, devices) for preset in PRESETS}
    keep(f"devices/{devices[0][:3].lower()}", {"devices": devices, **found})
    for preset, own in found.items():
        for key, allowed in _ALLOWED.items():
            if not own.get(key, 0) <= allowed:
                sys.exit(f"{preset}: {key} is {own[key]:.1e}, and should be under {allowed:.0e}.")
    print("Every check passed.")


if __name__ == "__main__":
    main()
