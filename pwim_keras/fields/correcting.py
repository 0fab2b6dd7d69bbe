"""What a few labels change: a line through the network's verdicts, and each field's own weights."""

import numpy as np
import tensorflow as tf
from scipy import linalg, special

from pwim_keras.fields.agreement import OWN_CHANNELS
from pwim_keras.fields.graph import Arrays, FieldScorer

# How far each may stray from where the network has it, as a deviation.
_SCALE, _SHIFT, _OWN = 0.3, 1.0, 1.0
_STEPS = 30


def correct(scorer: FieldScorer, found: Arrays, labels: np.ndarray) -> np.ndarray:
    """Fit a logistic regression. Returns each pair's log odds had it been left out."""
    fields = len(scorer.facts["kinds"])
    scorer.learn({"line": np.array([1, 0]), "own": np.zeros((fields, OWN_CHANNELS))})
    plain = scorer.verdict({name: tf.constant(each) for name, each in found.items()})
    judged, own = plain["logits"].numpy()[:, 1], np.zeros((len(labels), fields, OWN_CHANNELS))
    own[found["pair"], found["field"]] = plain["own"]
    features = np.c_[judged, np.ones(len(labels)), own.reshape(len(labels), -1)]
    firmness = np.r_[_SCALE, _SHIFT, np.full(fields * OWN_CHANNELS, _OWN)] ** -2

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
    scorer.learn({"line": change[:2] + np.array([1, 0]), "own": change[2:].reshape(fields, -1)})
    # One Newton step away from each label (Rad and Maleki 2020).
    reach = np.sum(features * linalg.solve(curvature, features.T).T, axis=1)
    return odds + (chances - labels) * reach / (1 - spread * reach)
