"""Whether the language model changes which words are near, at the last epoch of two paper runs.

    python benchmarks/nearest_words.py RUN_WITHOUT RUN_WITH FROZEN_RUN

The runs are those of `paper.py`, with one seed, so all three start from the same word vectors.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from measuring import keep

from pwim_keras import Matcher, runs
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.inference.loaded import Loaded

_WORDS, _SHOWN = 1000, ("any", "walking", "would", "amazing")


def at_last_epoch(path: Path) -> Matcher:
    run = runs.open_run(path)
    return Matcher(
        Loaded(replace(run, weights=run.weights | runs.read_arrays(path / "last-words.npz")))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs=3, type=Path)
    paths = dict(zip(("without", "with", "start"), parser.parse_args().runs, strict=True))
    start_tensorflow(verbose=False)
    known = runs.open_run(paths["start"]).vocabulary.words
    words = [word for word in known if word.isascii() and word.isalpha()][:_WORDS]
    near = {
        name: {
            word: [other for other, _ in found]
            for word, found in at_last_epoch(path).neighbours([*words, *_SHOWN]).items()
        }
        for name, path in paths.items()
    }
    samples = np.random.default_rng(0).integers(len(words), size=(200, len(words)))

    def shared(one: str, other: str) -> list[float]:
        each = np.array([len({*near[one][word]} & {*near[other][word]}) / 10 for word in words])
        return [each.mean(), *np.percentile(each[samples].mean(axis=1), [2.5, 97.5])]

    result = {
        "with_and_without": shared("with", "without"),
        "without_and_start": shared("without", "start"),
        "with_and_start": shared("with", "start"),
        "examples": {word: {name: near[name][word][:4] for name in near} for word in _SHOWN},
    }
    keep("nearest_words", result)


if __name__ == "__main__":
    main()
