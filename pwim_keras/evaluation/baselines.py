"""What a network has to beat: a simple model of lexical overlap, and one answer for every pair."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from pwim_keras.data.pairs import Pairs, joined
from pwim_keras.data.records import cells_of
from pwim_keras.evaluation.decision import Decision, fit_decision
from pwim_keras.evaluation.metrics import OBJECTIVES, measure
from pwim_keras.evaluation.predictions import Predictions
from pwim_keras.evaluation.regression import fit_regression, sample_rows
from pwim_keras.lexical.similarity import gram_sets, shares

_LEAST_FOR_TREES = 500
_Model = Callable[[np.ndarray], np.ndarray]


class LexicalBaseline:
    """A regression or gradient-boosted trees, whichever is better on dev, on lexical overlap.

    They see shared word 1- to 3-grams and character 2- to 4-grams, and lengths; for records, also
    of each field. Like the network, they are fitted on training pairs, and calibrated on dev.

    Args:
        splits: Training and dev pairs, once or for each fold.

    Attributes:
        kind: "regression" or "trees".
        on_dev: Its predictions on all the dev pairs.
    """

    def __init__(
        self, splits: Sequence[tuple[Pairs, Pairs]], precision: float | None = None
    ) -> None:
        dev, logits = joined(*(own for _, own in splits)), defaultdict(list)
        self._fit = lru_cache(1)(_fit)
        for train, own in splits:
            features = _features(own)
            for kind, model in self._fit(train).items():
                logits[kind].append(model(features))
        whole = {
            kind: np.concatenate(each) for kind, each in logits.items() if len(each) == len(splits)
        }
        decisions = {kind: fit_decision(dev, each, precision) for kind, each in whole.items()}
        found = {kind: decisions[kind].apply(dev.task, each) for kind, each in whole.items()}
        self.kind = max(
            found, key=lambda kind: measure(dev, found[kind])[OBJECTIVES[dev.task.kind]]
        )
        self._decision, self.on_dev = decisions[self.kind], found[self.kind]

    def predict(self, train: Pairs, pairs: Pairs) -> Predictions:
        return self._decision.apply(pairs.task, self._fit(train)[self.kind](_features(pairs)))


def constant_predictions(train: Pairs, pairs: Pairs) -> Predictions:
    """Always yes, always the commonest class, or always the mean similarity."""
    usual = train.task.targets(train.labels).mean(axis=0)
    always = Decision(scale=0.0, bias=np.log(usual + 1e-12), threshold=0.0)
    return always.apply(train.task, np.zeros((len(pairs), len(usual))))


def _fit(train: Pairs) -> dict[str, _Model]:
    train = train.take(sample_rows(len(train)))
    features, targets = _features(train), train.task.targets(train.labels)
    kernel, bias = fit_regression(features, targets)
    trees = {"trees": _trees(features, targets)} if len(train) >= _LEAST_FOR_TREES else {}
    return {"regression": lambda rows: rows @ kernel + bias, **trees}


def _trees(features: np.ndarray, targets: np.ndarray) -> _Model:
    rows, outputs = np.nonzero(targets)
    trees = HistGradientBoostingClassifier(
        learning_rate=0.05, max_iter=150, max_leaf_nodes=15, early_stopping=False, random_state=0
    ).fit(features[rows], outputs, targets[rows, outputs])

    def logits(some: np.ndarray) -> np.ndarray:
        found = np.zeros((len(some), targets.shape[1]))
        found[:, trees.classes_] = trees.predict_proba(some)
        return np.log(found + 1e-6)

    return logits


def _features(pairs: Pairs) -> np.ndarray:
    grams, count = lru_cache(maxsize=4096)(gram_sets), len(pairs.fields)

    def overlap(a: str, b: str) -> list[float]:
        row = chain(*map(shares, grams(a), grams(b)))
        length_a, length_b = np.log1p([len(a), len(b)])
        return [*row, length_a, length_b, abs(length_a - length_b)]

    def of_pair(a: str, b: str) -> list[float]:
        fields = zip(cells_of(a, count), cells_of(b, count), strict=True) if count > 1 else ()
        return [value for own in ((a, b), *fields) for value in overlap(*own)]

    return np.array(list(map(of_pair, pairs.text_a, pairs.text_b)))
