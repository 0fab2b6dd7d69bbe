"""Thresholds for an index's candidates, where the labels are not of such pairs."""

from collections.abc import Callable

import numpy as np

from pwim_keras.blocking.nearest import nearest
from pwim_keras.blocking.pool import Pool
from pwim_keras.data.pairs import Pairs, joined
from pwim_keras.data.text_graph import topics
from pwim_keras.evaluation.decision import choose_threshold
from pwim_keras.evaluation.predictions import Predictions
from pwim_keras.network.scorer import NetworkScorer

_MOST_PAIRS, _MOST_ASKED, _LEAST_MATCHES = 100_000, 300, 50
# Texts that share more may well be a match that nobody labelled.
_MOST_SHARED = 0.3
# So may some of the rest. This share of the dev matches that were found is therefore kept.
_KEPT = 0.8


def threshold_among_look_alikes(
    train: Pairs, dev: Pairs, predict: Callable[[Pairs], Predictions], least: float
) -> float:
    """The best for some dev pairs beside their texts' look-alikes from other topics, as negatives.

    Most candidates share words by chance, and few labelled pairs do. `least` is the dev threshold.
    """
    random = np.random.default_rng(0)
    asked = Pool(random.permutation(np.array(sorted({*dev.text_a}), object))[:_MOST_ASKED].tolist())
    chosen = {*asked.rows}
    own = dev.take([row for row, text in enumerate(dev.text_a) if text in chosen])
    if own.labels.sum() < _LEAST_MATCHES:
        return least
    every = joined(own, train.take(random.permutation(len(train))[:_MOST_PAIRS]))
    of_pairs, offered = topics(every), Pool(every.text_b)
    of_asked = dict(zip(own.text_a, of_pairs, strict=False))
    found = nearest(asked, offered, NetworkScorer.shortlist)
    rows = [
        (asked.texts[a], offered.texts[b])
        for a, b in found.pairs[:, found.shared < _MOST_SHARED].T.tolist()
        if of_asked[asked.texts[a]] != of_pairs[offered.first_rows[b]]
    ]
    mixed = joined(own, own.with_rows([a for a, _ in rows], [b for _, b in rows], [0] * len(rows)))
    scores = predict(mixed).score
    matches = scores[(mixed.labels > 0) & (scores >= least)]
    most = np.quantile(matches, 1 - _KEPT) if len(matches) else least
    return float(np.clip(choose_threshold(mixed.labels, scores, None), least, most))
