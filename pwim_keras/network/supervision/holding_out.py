"""Holding labels out in turn, so that few of them can both train a model and measure it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pwim_keras.data.pairs import joined
from pwim_keras.errors import InputError
from pwim_keras.network.training.job import Data

FOLDS = 3


def dealt(strata: np.ndarray, parts: int, seed: int) -> np.ndarray:
    """A part for each item, dealt out like cards, so that each stratum is spread evenly."""
    order = np.lexsort((np.random.default_rng(seed).random(len(strata)), strata))
    return np.argsort(order) % parts


def with_folds(whole: Data, folds: Sequence[Data]) -> Data:
    if any(not len(fold.dev) or np.ptp(fold.train.labels) == 0 for fold in folds):
        raise InputError(
            f"{whole.train.source} has too few labels of each kind to hold some out. Label more."
        )
    return replace(whole, dev=joined(*(fold.dev for fold in folds)), folds=tuple(folds))
