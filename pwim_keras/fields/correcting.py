"""What a few labels change: a line through the network's verdicts, and each field's own weights."""

import numpy as np
from scipy import linalg, special

from pwim_keras.fields.comparisons import Evidence
from pwim_keras.fields.graph import FieldGraph

# How far each may stray from where the network has it, as a deviation.
_SCALE, _SHIFT, _WEIGHTS = 0.3, 1.0, 1.0
_STEPS = 30


def correct(graph: FieldGraph, found: Evidence, labels: np.ndarray) -> np.ndarray:
    """Fit a logistic regression. Returns each pair's log odds had it been left out."""
    shape, line = graph.facts.label_weights.shape, np.array([1, 0])
    graph.learn(label_line=line, label_weights=np.zeros(shape))
    plain, terms = graph.verdict(found), np.zeros((len(labels), *shape))
    judged, terms[found.pair, found.field] = plain.log_odds, plain.label_terms
    features = np.c_[judged, np.ones(len(labels)), terms.reshape(len(labels), -1)]
    firmness = np.r_[_SCALE, _SHIFT, np.full(terms[0].size, _WEIGHTS)] ** -2

    def loss(change: np.ndarray) -> float:
        odds = judged + features @ change
        return float(np.sum(np.logaddexp(0, odds) - labels * odds) + firmness @ change**2 / 2)

    change = np.zeros(features.shape[1])
    for _ in range(_STEPS):  # Newton's method, with the best of a few lengths of step
        odds = judged + features @ change
        chances = special.expit(odds)
        spread = chances * (1 - chances)
        curvature = features.T * spread @ features + np.diag(firmness)
        step = linalg.solve(curvature, features.T @ (chances - labels) + firmness * change)
        change = min((change - step / 3**power for power in range(4)), key=loss)
    graph.learn(label_line=line + change[:2], label_weights=change[2:].reshape(shape))
    # One Newton step away from each label (Rad and Maleki 2020).
    reach = np.sum(features * linalg.solve(curvature, features.T).T, axis=1)
    return odds + (chances - labels) * reach / (1 - spread * reach)
