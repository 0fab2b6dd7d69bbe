"""What labels change in a pair's score: each field's own weights, as far as they prove to help."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from pwim_keras.data.pairs import Pairs
from pwim_keras.evaluation.answers import SLIPS, balanced, likelihood, worth
from pwim_keras.fields.comparisons import CHANNELS, Evidence
from pwim_keras.fields.graph import FieldGraph
from pwim_keras.fields.sampling import Sample

# How far each may stray from where the judges have it, as a deviation. Labels weigh the last.
_SCALE, _SHIFT, _SPREADS = 0.25, 2.0, (0.1, 0.25, 0.6, 1.5)
# The head start of no change, in the log likelihood of labels that a fit has not seen; and the
# share of the belief from which it stands alone.
_MARGIN, _ENOUGH = 2.5, 0.8
_STEPS, _ANCHORS, _CLEARLY_NONE = 12, 500, -4


class _Fit(NamedTuple):
    change: np.ndarray
    held_out: np.ndarray
    merit: float


def correct(graph: FieldGraph, labels: Pairs, sample: Sample) -> np.ndarray:
    """Average some logistic regressions. Returns each pair's log odds had it been left out.

    Each counts by how well it predicts, so that no single answer can switch from one to another.
    Labelled pairs are hard ones, so strangers and clear look-alikes keep the easy ones in place.
    """
    count, given = len(labels), labels.labels
    found = graph.evidence(labels.text_a + labels.text_b, np.arange(2 * count).reshape(2, -1))
    is_clear = sample.is_near & (graph.verdict(sample.found).log_odds < _CLEARLY_NONE)
    draws = (
        np.random.default_rng(0).permutation(np.flatnonzero(own))
        for own in (~sample.is_near, is_clear)
    )
    is_drawn = np.isin(
        np.arange(len(sample.rank)), np.concatenate([own[:_ANCHORS] for own in draws])
    )
    anchors = sample.found.part(is_drawn, np.ones(len(graph.facts.kinds), bool))
    judged, terms = map(
        np.concatenate, zip(_terms(graph, found), _terms(graph, anchors), strict=True)
    )
    middle = terms[:count].mean(axis=0)
    weights = np.add(*balanced(*worth(labels) * [given, 1 - given]))
    # There may be far more terms than labels.
    left, sizes, right = linalg.svd((terms - middle).reshape(len(terms), -1), False)
    line = np.c_[_SCALE * judged, np.full(len(judged), _SHIFT)]
    plain = _fitted(judged[:count], line[:count], given, weights)
    wanted = np.r_[given, special.expit(judged + line @ plain.change)[count:]]
    fits = [_fitted(judged, np.c_[line, own * left * sizes], wanted, weights) for own in _SPREADS]
    unchanged, *shares = special.softmax([plain.merit + _MARGIN, *(fit.merit for fit in fits)])
    if unchanged > _ENOUGH:
        return judged[:count]
    changes = np.stack([share * fit.change for share, fit in zip(shares, fits, strict=True)])
    own = (_SPREADS @ changes[:, 2:] @ right).reshape(middle.shape)
    channels = np.zeros(graph.facts.channel_weights.shape)
    weights, channels[:, : len(CHANNELS)] = np.split(own, [-len(CHANNELS)], axis=1)
    graph.learn(
        label_line=np.array([1, -np.sum(own * middle)]) + changes[:, :2].sum(0) * [_SCALE, _SHIFT],
        label_weights=weights,
        channel_weights=channels,
    )
    return unchanged * judged[:count] + shares @ np.stack([fit.held_out for fit in fits])


def _terms(graph: FieldGraph, found: Evidence) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's log odds, and what a field's own weights multiply: `(pairs, fields, any)`."""
    judged, cells = graph.verdict(found)
    terms = np.zeros((len(judged), len(graph.facts.kinds), cells.shape[1] + len(CHANNELS)))
    terms[found.pair, found.field] = np.c_[cells, found.cells]
    return judged, terms


def _fitted(
    start: np.ndarray, features: np.ndarray, labels: np.ndarray, worths: np.ndarray
) -> _Fit:
    """By Newton's method, with a standard normal prior. A likely slip counts for little.

    Pairs past those that have `worths` are nobody's answers: they count in full, and earn no merit.
    """
    change, given = np.zeros(features.shape[1]), slice(len(worths))
    held_out, weights = start[given] / 2, np.ones(len(start))
    for _ in range(_STEPS):
        weights[given] = worths * (1 - SLIPS / likelihood(held_out, labels[given])) ** 0.5

        def loss(change: np.ndarray) -> float:
            odds = start + features @ change
            return float(weights @ (np.logaddexp(0, odds) - labels * odds) + change @ change / 2)

        chances = special.expit(start + features @ change)
        spread, errors = weights * chances * (1 - chances), weights * (chances - labels)
        inverse = linalg.inv(features.T * spread @ features + np.eye(len(change)))
        # One step away from each label (Rad and Maleki 2020).
        reach = np.sum(features @ inverse * features, axis=1)
        held_out = (start + features @ change + errors * reach / (1 - spread * reach))[given]
        step = inverse @ (features.T @ errors + change)
        change = min((change - step / 3**power for power in range(4)), key=loss)
    return _Fit(change, held_out, float(worths @ np.log(likelihood(held_out, labels[given]))))
