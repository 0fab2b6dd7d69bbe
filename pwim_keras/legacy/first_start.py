"""The first weights of the first release's linear paths, for a search that it began."""

import numpy as np

from pwim_keras.evaluation.regression import fit_regression
from pwim_keras.legacy.first_layers import TYPICAL, Coverage


def first_paths(coverage: np.ndarray, targets: np.ndarray) -> dict[str, np.ndarray]:
    """The mean of two regressions: on `Coverage`, and for `SoftCoverage`, on spelling alone."""
    kernel, bias = fit_regression(coverage, targets)
    by_spelling = coverage.reshape(len(targets), 2, -1)[..., Coverage.SPELLING_BY_IDF]
    soft_kernel, soft_bias = fit_regression(by_spelling - TYPICAL, targets)
    return {
        "lexical_path/kernel": kernel / 2,
        "lexical_path/bias": bias / 2,
        "soft_path/kernel": np.repeat(soft_kernel, 2, axis=0) / 4,  # shared by its two similarities
        "soft_path/bias": soft_bias / 2,
    }
