"""What labels change in a pair's score: each field's own weights, as far as they prove to help."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from pwim_keras.data.pairs import Pairs
from pwim_keras.evaluation.answers import SLIPS, balanced, likelihood, worth
from pwim_keras.fields.graph import FieldGraph

# How far each may stray from where the judges have it, as a deviation. Labels weigh the last.
_SCALE, _SHIFT, _SPREADS = 0.25, 2.0, (0.1, 0.25, 0.6, 1.5)
# The head start of no change, in the log likelihood of labels that a fit has not seen; and the
# share of the belief from which it stands alone.
_MARGIN, _ENOUGH, _STEPS = 2.5, 0.8, 12


class _Fit(NamedTuple):
    change: np.ndarray
    held_out: np.ndarray
    merit: float


def correct(graph: FieldGraph, labels: Pairs) -> np.ndarray:
    """Average some logistic regressions. Returns each pair's log odds had it been left out.

    Each counts by how well it predicts, so that no single answer can switch from one to another.
    """
    rows, given = np.arange(2 * len(labels)).reshape(2, -1), labels.labels
    found, fields = graph.evidence(labels.text_a + labels.text_b, rows), len(graph.facts.kinds)
    judged, cells = graph.verdict(found)
    terms = np.zeros((len(labels), fields, cells.shape[1] + found.cells.shape[1]))
    terms[found.pair, found.field] = np.c_[cells, found.cells]
    middle, weights = terms.mean(axis=0), np.add(*balanced(*worth(labels) * [given, 1 - given]))
    # There may be far more terms than labels.
    left, sizes, right = linalg.svd((terms - middle).reshape(len(labels), -1), False)
    line = np.c_[_SCALE * judged, np.full(len(labels), _SHIFT)]
    plain = _fitted(judged, line, given, weights)
    fits = [_fitted(judged, np.c_[line, own * left * sizes], given, weights) for own in _SPREADS]
    unchanged, *shares = special.softmax([plain.merit + _MARGIN, *(fit.merit for fit in fits)])
    if unchanged > _ENOUGH:
        return judged
    changes = np.stack([share * fit.change for share, fit in zip(shares, fits, strict=True)])
    own = (_SPREADS @ changes[:, 2:] @ right).reshape(middle.shape)
    channels = np.zeros(graph.facts.channel_weights.shape)
    channels[:, : found.cells.shape[1]] = own[:, cells.shape[1] :]
    graph.learn(
        label_line=np.array([1, -np.sum(own * middle)]) + changes[:, :2].sum(0) * [_SCALE, _SHIFT],
        label_weights=own[:, : cells.shape[1]],
        channel_weights=channels,
    )
    return unchanged * judged + shares @ np.stack([fit.held_out for fit in fits])


def _fitted(
    start: np.ndarray, features: np.ndarray, labels: np.ndarray, worths: np.ndarray
) -> _Fit:
    """By Newton's method, with a standard normal prior. A likely slip counts for little."""
    change, held_out = np.zeros(features.shape[1]), start / 2
    for _ in range(_STEPS):
        weights = worths * (1 - SLIPS / likelihood(held_out, labels)) ** 0.5

        def loss(change: np.ndarray, weights: np.ndarray = weights) -> float:
            odds = start + features @ change
            return float(weights @ (np.logaddexp(0, odds) - labels * odds) + change @ change / 2)

        chances = special.expit(start + features @ change)
        spread, errors = weights * chances * (1 - chances), weights * (chances - labels)
        inverse = linalg.inv(features.T * spread @ features + np.eye(len(change)))
        # One step away from each label (Rad and Maleki 2020).
        reach = np.sum(features @ inverse * features, axis=1)
        held_out = start + features @ change + errors * reach / (1 - spread * reach)
        step = inverse @ (features.T @ errors + change)
        change = min((change - step / 3**power for power in range(4)), key=loss)
    return _Fit(change, held_out, float(worths @ np.log(likelihood(held_out, labels))))
