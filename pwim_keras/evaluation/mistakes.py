"""The pairs that a model got most wrong."""

import numpy as np

from pwim_keras.data.pairs import Pairs
from pwim_keras.evaluation.predictions import Predictions


def worst_rows(pairs: Pairs, predictions: Predictions, count: int) -> np.ndarray:
    """Up to `count` wrong pairs, worst first. Each true label gets an equal share."""
    labels, task = pairs.labels, pairs.task
    if task.kind == "similarity":
        return np.argsort(-np.abs(predictions.score - labels), kind="stable")[:count]
    right = predictions.probabilities[np.arange(len(pairs)), labels.astype(int)]
    chosen = predictions.label if task.yes_no else predictions.probabilities.argmax(axis=1)
    wrong = np.flatnonzero(chosen != labels)
    wrong = wrong[np.argsort(right[wrong], kind="stable")]
    turns = np.zeros(len(wrong), int)
    for label in np.unique(labels[wrong]):
        own = labels[wrong] == label
        turns[own] = np.arange(own.sum())
    return wrong[np.sort(np.argsort(turns, kind="stable")[:count])]


def label_name(pairs: Pairs, row: int) -> str:
    label = pairs.labels[row]
    return pairs.task.classes[int(label)] if pairs.task.kind == "classes" else f"{label:g}"
