"""Softmax regression on target distributions, for any task."""

import numpy as np

# A regression on a few dozen features gains nothing from more pairs.
MAX_PAIRS = 20_000
_ABSENT = -10.0


def sample_rows(count: int, most: int | None = None) -> np.ndarray:
    """At most `most` or `MAX_PAIRS` row numbers, the same ones every time."""
    return np.sort(np.random.default_rng(0).permutation(count)[: most or MAX_PAIRS])


def fit_regression(
    features: np.ndarray, targets: np.ndarray, looseness: float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """The kernel and bias for which `features @ kernel + bias` are the logits."""
    from sklearn.linear_model import LogisticRegression

    kernel = np.zeros((features.shape[1], targets.shape[1]))
    bias = np.full(targets.shape[1], _ABSENT)
    rows, outputs = np.nonzero(targets)
    present = np.unique(outputs)
    bias[present] = 0
    if len(present) < 2:
        return kernel, bias
    # The floor keeps a feature that hardly varies here from getting a huge weight.
    mean, spread = features.mean(axis=0), np.maximum(features.std(axis=0), 0.05)
    standard = ((features - mean) / spread).astype(np.float64)
    model = LogisticRegression(C=looseness, max_iter=1000).fit(
        standard[rows], outputs, targets[rows, outputs]
    )
    fitted = present[1:] if len(present) == 2 else present
    kernel[:, fitted] = model.coef_.T / spread[:, None]
    bias[fitted] = model.intercept_ - mean @ kernel[:, fitted]
    return kernel, bias
