"""Thresholds for an index's candidates, where the labels are not of such pairs."""

from collections.abc import Callable

import numpy as np

from pwim_keras.blocking.pool import Pool
from pwim_keras.data.pairs import Pairs, joined
from pwim_keras.data.topics import topics
from pwim_keras.evaluation.decision import choose_threshold
from pwim_keras.evaluation.known import families_of_matches
from pwim_keras.evaluation.predictions import Predictions
from pwim_keras.matching.candidates import nearest
from pwim_keras.matching.grouping import SHORTLIST

_MOST_PAIRS, _MOST_ASKED, _LEAST_MATCHES = 100_000, 300, 50
# Texts that share more may well be a match that nobody labelled.
_MOST_SHARED = 0.3
# So may some of the rest. This share of the dev matches that were found is therefore kept.
_KEPT = 0.8
_SIBLINGS, _WRONGLY_MERGED = 1500, 0.005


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
    found = nearest(asked, offered, SHORTLIST)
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


def siblings(left: Pool, right: Pool, matches: np.ndarray) -> tuple[list[str], list[str]]:
    """Near rows of one table that are known to differ, since they match different rows."""
    families, found = families_of_matches(matches, len(left), len(right)), []
    for pool, family, matched in zip((left, right), families, map(np.unique, matches), strict=True):
        asked = np.random.default_rng(0).permutation(matched)[:_SIBLINGS]
        (a, b), _ = pool.index.nearest(pool.grams[asked], 3)
        pairs = np.stack([asked[a], b])[:, np.isin(b, matched) & (family[asked[a]] != family[b])]
        found += [(pool.texts[one], pool.texts[other]) for one, other in pairs.T.tolist()]
    return [a for a, _ in found], [b for _, b in found]


def threshold_within(scores: np.ndarray, least: float) -> float:
    """For `dedupe` by a run on two tables, given the scores of `siblings`.

    Two rows of one table are written the same way, so they look more alike than it has ever seen.
    """
    top = np.quantile(scores, 1 - _WRONGLY_MERGED, method="higher") if len(scores) else 0
    return float(np.clip(np.nextafter(np.float32(top), np.float32(1)), least, 1))
