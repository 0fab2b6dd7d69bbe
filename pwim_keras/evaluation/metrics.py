"""The figures that each task is judged by."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy

from pwim_keras.data.pairs import Pairs
from pwim_keras.data.task import Task
from pwim_keras.evaluation.predictions import Predictions

# The dev figure that chooses the epoch and the tuner's winner. Average precision ranks models much
# as max F1 does, but uses the whole curve and so is steadier on a small dev set.
OBJECTIVES = {
    "binary": "average_precision",
    "classes": "accuracy",
    "similarity": "pearson",
    "ranking": "map",
}
HEADLINES = {
    "binary": ("max_f1", "f1", "precision", "recall", "accuracy", "average_precision"),
    "classes": ("accuracy", "macro_f1"),
    "similarity": ("pearson", "spearman", "mse"),
    "ranking": ("map", "mrr", "max_f1"),
}
_TITLES = {
    "max_f1": "max F1",
    "f1": "F1",
    "average_precision": "avg precision",
    "macro_f1": "macro F1",
    "pearson": "Pearson",
    "spearman": "Spearman",
    "mse": "MSE",
    "map": "MAP",
    "mrr": "MRR",
    "top_1": "right category",
    "macro_top_1": "mean by category",
}


def title(metric: str) -> str:
    return _TITLES.get(metric, metric)


def headlines(task: Task, figures: Mapping[str, Any]) -> list[str]:
    """The figures that people are shown, of those in `figures`."""
    return [name for name in ("top_1", "macro_top_1", *HEADLINES[task.kind]) if name in figures]


def system_names(task: Task, systems: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
    """What to call the keys of one split of a run's `metrics`."""
    constants = {"classes": "commonest class", "similarity": "always the mean"}
    names = {
        "lexical": f"lexical {systems.get('lexical', {}).get('kind', 'regression')}",
        "constant": constants.get(task.kind, "always yes"),
        "classifier": f"TF-IDF {systems.get('classifier', {}).get('kind')}",
    }
    return {key: names.get(key, key) for key in systems}


def measure(pairs: Pairs, predictions: Predictions) -> dict[str, Any]:
    """Every figure for the pairs' task. One that is undefined on these pairs is 0."""
    labels, scores = pairs.labels, predictions.score.astype(np.float64)
    surprise = -pairs.task.targets(labels) * np.log(np.maximum(predictions.probabilities, 1e-7))
    figures: dict[str, Any] = {"pairs": len(pairs), "loss": float(surprise.sum(axis=1).mean())}
    if pairs.task.kind == "classes":
        return figures | _class_figures(labels, predictions.probabilities, pairs.task.classes)
    if pairs.task.kind == "similarity":
        return figures | {
            "pearson": pearson(labels, scores),
            "spearman": pearson(scipy.stats.rankdata(labels), scipy.stats.rankdata(scores)),
            "mse": float(np.mean((labels - scores) ** 2)),
        }
    if pairs.task.kind == "ranking" and pairs.groups is not None:
        figures |= _ranking_figures(labels, scores, pairs.groups)
    if pairs.task.kind == "binary" and pairs.groups is not None:
        best = best_of_groups(labels, scores, pairs.groups)
        # The group of an example is its category and then its text.
        categories = [pairs.groups[row].removesuffix(f" {pairs.text_a[row]}") for row in best]
        figures |= category_figures(labels[best], categories)
    precision, recall, f1, _ = _sklearn().precision_recall_fscore_support(
        labels, predictions.label, average="binary", zero_division=0
    )
    return figures | {
        "max_f1": max_f1(labels, scores),
        "f1": float(f1),
        "precision": float(precision),
        "recall": float(recall),
        "accuracy": float(np.mean(labels == predictions.label)),
        "average_precision": _average_precision(labels, scores),
    }


def category_figures(right: np.ndarray, categories: Sequence[str]) -> dict[str, float]:
    """The share of texts that were routed rightly, and the mean of each category's share."""
    numbers = np.unique(np.array(categories, object), return_inverse=True)[1]
    shares = np.bincount(numbers, right) / np.bincount(numbers)
    return {"top_1": float(right.mean()), "macro_top_1": float(shares.mean())}


def best_of_groups(labels: np.ndarray, scores: np.ndarray, groups: Sequence[str]) -> np.ndarray:
    """The row of each group's highest score. Wrong answers win ties."""
    numbers = np.unique(np.array(groups, object), return_inverse=True)[1]
    order = np.lexsort((labels, -scores, numbers))
    return order[np.unique(numbers[order], return_index=True)[1]]


def precision_recall_f1(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, ...]:
    """The distinct scores, rising, and the three figures with each as the threshold.

    Tied scores fall on one side together, since no threshold can part them.
    """
    precision, recall, thresholds = _sklearn().precision_recall_curve(labels, scores)
    precision, recall = precision[:-1], recall[:-1]
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-300)
    return thresholds, precision, recall, f1


def max_f1(labels: np.ndarray, scores: np.ndarray) -> float:
    return float(precision_recall_f1(labels, scores)[3].max()) if labels.any() else 0.0


def pearson(x: np.ndarray, y: np.ndarray) -> float:
    return float(np.corrcoef(x, y)[0, 1]) if np.ptp(x) > 0 and np.ptp(y) > 0 else 0.0


def _sklearn() -> Any:
    """Imported late, since that takes a second and scoring has no need of it."""
    from sklearn import metrics

    return metrics


def _average_precision(labels: np.ndarray, scores: np.ndarray) -> float:
    return float(_sklearn().average_precision_score(labels, scores)) if labels.any() else 0.0


def _class_figures(
    labels: np.ndarray, probabilities: np.ndarray, classes: Sequence[str]
) -> dict[str, Any]:
    true, chosen = labels.astype(int), probabilities.argmax(axis=1)
    confusion = np.zeros((len(classes), len(classes)), int)
    np.add.at(confusion, (true, chosen), 1)
    return {
        "accuracy": float(np.mean(true == chosen)),
        "macro_f1": float(_sklearn().f1_score(true, chosen, average="macro", zero_division=0)),
        "classes": list(classes),
        "confusion": confusion.tolist(),
    }


def _ranking_figures(labels: np.ndarray, scores: np.ndarray, groups: list[str]) -> dict[str, Any]:
    """Means over the groups that have a right answer, as is usual for WikiQA."""
    rows = defaultdict(list)
    for row, group in enumerate(groups):
        rows[group].append(row)
    precisions, reciprocals = [], []
    for members in rows.values():
        # Wrong answers win ties, so that the order of a file cannot earn credit.
        order = np.lexsort((labels[members], -scores[members]))
        ranks = np.flatnonzero(labels[members][order]) + 1
        if len(ranks):
            precisions.append(float(np.mean(np.arange(1, len(ranks) + 1) / ranks)))
            reciprocals.append(1 / ranks[0])
    return {
        "groups": len(precisions),
        "map": float(np.mean(precisions or [0])),
        "mrr": float(np.mean(reciprocals or [0])),
    }
