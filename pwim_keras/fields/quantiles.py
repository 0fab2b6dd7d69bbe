"""Where a field's numbers lie, told without any one of them."""

import numpy as np

from pwim_keras.fields.facts import QUANTILES
from pwim_keras.runs.vocabulary import LEAST_HOLDERS

_MONTH = 31  # as `canonical` counts days


def quantiles(numbers: np.ndarray, kind: str) -> np.ndarray:
    """Those of a histogram of the distinct `numbers`, with round edges and several in each bin."""
    numbers = np.unique(numbers[np.isfinite(numbers)])
    if not len(numbers):
        return np.zeros(QUANTILES)
    shares = np.linspace(0, 1, QUANTILES)
    some = np.quantile(numbers, shares)
    # The two ends are single people's, so they get a digit less.
    digits = np.where((shares > 0) & (shares < 1), 2, 1) + (kind in ("code", "coordinate"))
    steps = 10 ** (np.floor(np.log10(np.maximum(np.abs(some), 1e-3))) + 1 - digits)
    steps = np.full(QUANTILES, _MONTH) if kind == "date" else steps
    edges = (np.floor(some / steps) + (shares == 1)) * steps
    below, kept = np.searchsorted(numbers, edges), [0]
    for at in range(1, QUANTILES - 1):
        if min(below[at] - below[kept[-1]], len(numbers) - below[at]) >= LEAST_HOLDERS:
            kept.append(at)
    return np.interp(shares, np.r_[below[kept] / len(numbers), 1], edges[[*kept, -1]])
