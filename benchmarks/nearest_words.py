"""Whether the language model changes which words are near, at the last epoch of two paper runs.

    python benchmarks/nearest_words.py RUN_WITHOUT RUN_WITH

The runs are those of `paper.py`, with one seed, so both start from the same word vectors.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from measuring import keep

from pwim_keras import Matcher, runs
from pwim_keras.api.engines import opened
from pwim_keras.cli.startup import start_tensorflow

_WORDS, _SHOWN = 1000, ("any", "walking", "#airport", "brexit")


def at_last_epoch(run: runs.Run) -> Matcher:
    words = runs.read_arrays(run.path / "last-words.npz")
    return Matcher(opened(replace(run, weights=run.weights | words)))


def at_start(run: runs.Run) -> Matcher:
    import keras

    from pwim_keras.network.model import PWIM
    from pwim_keras.network.weights import get_arrays

    keras.utils.set_random_seed(run.record.config.seed)
    model = PWIM(run.record.config, run.vocabulary, run.record.task)
    return Matcher(opened(replace(run, weights=get_arrays(model))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs=2, type=Path)
    plain, with_lm = map(runs.open_run, parser.parse_args().runs)
    start_tensorflow(verbose=False)
    matchers = {
        "without": at_last_epoch(plain),
        "with": at_last_epoch(with_lm),
        "start": at_start(plain),
    }
    words = [word for word in plain.vocabulary.words if word.isascii() and word.isalpha()][:_WORDS]
    near = {
        name: {
            word: [other for other, _ in found]
            for word, found in matcher.neighbours([*words, *_SHOWN]).items()
        }
        for name, matcher in matchers.items()
    }
    samples = np.random.default_rng(0).integers(len(words), size=(200, len(words)))

    def shared(one: str, other: str) -> list[float]:
        each = np.array([len({*near[one][word]} & {*near[other][word]}) / 10 for word in words])
        return [each.mean(), *np.percentile(each[samples].mean(axis=1), [2.5, 97.5])]

    result = {
        "epochs": [run.record.history[-1]["epoch"] for run in (plain, with_lm)],
        "with_and_without": shared("with", "without"),
        "without_and_start": shared("without", "start"),
        "with_and_start": shared("with", "start"),
        "examples": {word: {name: near[name][word][:4] for name in near} for word in _SHOWN},
    }
    keep("nearest_words", result)


if __name__ == "__main__":
    main()
