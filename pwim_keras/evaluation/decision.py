"""From logits to calibrated scores and labels, fitted on dev pairs."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from pwim_keras.data.pairs import Pairs
from pwim_keras.data.task import Task
from pwim_keras.evaluation.metrics import best_of_groups, precision_recall_f1
from pwim_keras.evaluation.predictions import Predictions


@dataclass(frozen=True, eq=False)
class Decision:
    """Probabilities are `softmax(scale * logits + bias)`; yes means a score ≥ `threshold`."""

    scale: float
    bias: np.ndarray
    threshold: float = 0.5

    def apply(self, task: Task, logits: np.ndarray, cut: np.ndarray | None = None) -> Predictions:
        calibrated = self.scale * logits.astype(np.float64) + self.bias
        probabilities = np.zeros(logits.shape, np.float32)
        if len(logits):
            probabilities[:] = scipy.special.softmax(calibrated, axis=1)
        if task.yes_no:
            score = probabilities[:, 1]
            label = (score >= np.float32(self.threshold)).astype(np.int64)
        elif task.kind == "classes":
            score = probabilities.max(axis=1)
            label = np.array(task.classes, object)[probabilities.argmax(axis=1)]
        else:
            score = (probabilities @ task.grades).clip(task.low, task.high).astype(np.float32)
            label = np.rint(score).astype(np.int64)
        cut = np.zeros(len(logits), bool) if cut is None else cut
        return Predictions(score, label, probabilities, cut)


def fit_decision(dev: Pairs, logits: np.ndarray, precision: float | None = None) -> Decision:
    """Calibrate, then choose the threshold: for the best F1, or the most recall at `precision`."""
    decision = _calibrate(logits.astype(np.float64), dev.task.targets(dev.labels))
    if not dev.task.yes_no or not dev.labels.any():
        return decision
    scores = decision.apply(dev.task, logits).score
    return replace(decision, threshold=choose_threshold(dev.labels, scores, precision))


def choose_threshold(labels: np.ndarray, scores: np.ndarray, precision: float | None) -> float:
    """If no threshold reaches `precision`, the one that comes closest."""
    thresholds, precisions, recalls, f1 = precision_recall_f1(labels, scores)
    if precision is None:
        best = int(f1.argmax())
    else:
        best = int(np.lexsort((precisions, recalls, np.minimum(precisions, precision)))[-1])
    # Halfway to the next score down, so that rounding elsewhere cannot flip a dev pair.
    below = thresholds[best - 1] if best else 0
    halfway = np.float32((thresholds[best] + below) / 2)
    return float(halfway if halfway > below else thresholds[best])


def abstaining_threshold(dev: Pairs, scores: np.ndarray, lost: float) -> float:
    """The score below which a query's best candidate is better answered by "none of these".

    It is the highest that turns away the right answer of no more than a share `lost` of them.
    """
    assert dev.groups is not None
    best = best_of_groups(dev.labels, scores, dev.groups)
    right = np.sort(scores[best][dev.labels[best] > 0])
    return float(right[min(int(lost * len(best)), len(right) - 1)]) if len(right) else 0.0


def _calibrate(logits: np.ndarray, targets: np.ndarray) -> Decision:
    """Platt scaling for any number of outputs.

    A standard normal prior on the bias and on the scale's logarithm keeps both finite when a small
    dev set is separable. The scale stays positive, so the order of scores never changes.
    """

    def loss_and_slope(values: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = np.exp(values[0]) * logits
        log_probabilities = scipy.special.log_softmax(scaled + values[1:], axis=1)
        error = np.exp(log_probabilities) - targets
        loss = values @ values / 2 - np.sum(targets * log_probabilities)
        return loss, values + np.concatenate([[np.sum(error * scaled)], error.sum(axis=0)])

    start = np.zeros(1 + logits.shape[1])
    bounds = [(-10, 10)] * len(start)
    best = scipy.optimize.minimize(
        loss_and_slope, start, jac=True, method="L-BFGS-B", bounds=bounds
    ).x
    return Decision(float(np.exp(best[0])), best[1:])
