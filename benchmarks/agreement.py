"""The largest gap between an export in TensorFlow's C++ loader and its run in Python.

    python benchmarks/agreement.py NAME RUN EXPORT/1 PAIRS [--python OTHER_PYTHON ...]

Each --python is an interpreter with other versions of tensorflow and tensorflow-text installed.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
from measuring import keep

import pwim_keras
from pwim_keras.serving.probes import probe_requests
from pwim_keras.serving.verification import run_natively

_BATCH = 500  # unlike Python's blocks, so that this also tests independence from the batch
_VERSIONS = """
from importlib.metadata import distributions
names = ("tensorflow", "tensorflow_cpu", "tensorflow_text")
found = [each for each in distributions() if each.name.replace("-", "_") in names]
print(*sorted(f"{each.name} {each.version}" for each in found), sep=", ")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("name", "run", "export", "pairs"):
        parser.add_argument(name)
    parser.add_argument("--python", action="append", default=[])
    args = parser.parse_args()
    pairs = pwim_keras.read_pairs(args.pairs)
    expected = pwim_keras.Matcher.load(args.run).score(pairs.text_a, pairs.text_b)
    a, b = ([text.encode() for text in side] for side in (pairs.text_a, pairs.text_b))
    requests = [
        ("serving_default", {"text_a": a[at : at + _BATCH], "text_b": b[at : at + _BATCH]})
        for at in range(0, len(a), _BATCH)
    ]
    gaps = {}
    for python in [sys.executable, *args.python]:
        # The probes come along so that every signature has to run.
        results = run_natively(Path(args.export), requests + probe_requests(), python)
        libraries = subprocess.check_output([python, "-c", _VERSIONS], text=True).strip()
        gaps[libraries] = float(np.abs(np.concatenate(results[: len(requests)]) - expected).max())
    spread = round(float(expected.std()), 3)
    keep(f"agreement/{args.name}", {"pairs": len(a), "score_deviation": spread, "largest": gaps})


if __name__ == "__main__":
    main()
