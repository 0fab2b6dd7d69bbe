"""What a sample says of each field before any verdict, so that no mistake can feed on itself."""

import numpy as np
from scipy import special

from pwim_keras.blocking.nearest import ranks
from pwim_keras.fields.facts import DEPTHS, LEVELS, PLENTY, Facts, FieldSignals
from pwim_keras.fields.sampling import Sample

_LEAST_PAIRS = 4


def with_signals(facts: Facts, sample: Sample) -> Facts:
    fields = len(facts.kinds)
    return facts.learned(
        field_signals=np.stack(_signals(sample, fields), axis=1),
        closest_shares=_among_the_closest(sample, fields),
    )


def _among_the_closest(sample: Sample, fields: int) -> np.ndarray:
    """How often a field is at each level or a worse one, where the other fields agree the most.

    This shows the grain. A serial number agrees in the few closest pairs and not in the rest of a
    batch, whereas an invoice's number agrees in none.
    """
    found, is_near = sample.found, sample.is_near[sample.found.pair]
    pair = found.pair[is_near]
    field = found.field[is_near]
    level = sample.slots[is_near, 0] % LEVELS

    def shares(among: np.ndarray) -> np.ndarray:
        counts = np.bincount(field * LEVELS + level, among, fields * LEVELS) + 1 / LEVELS
        counts = counts.reshape(fields, LEVELS)
        return counts[:, ::-1].cumsum(axis=1)[:, ::-1] / counts.sum(axis=1, keepdims=True)

    # Against look-alikes, so that the many columns of one batch do not each count in full.
    no_closer = shares(np.ones(len(pair)))
    as_close = 1 - np.c_[no_closer[:, 1:], np.zeros(fields)]
    weights = np.log(no_closer / as_close)[field, level]
    rest = np.bincount(pair, weights, len(sample.rank))[pair] - weights
    place = ranks(field, rest.round(3) - 1e-5 * sample.rank[pair])
    counts = np.maximum(np.multiply(DEPTHS, sample.asked.max() + 1), _LEAST_PAIRS)
    return np.stack([shares(place < count) for count in counts], axis=-1)


def _signals(sample: Sample, fields: int) -> FieldSignals:
    found, pair = sample.found, sample.found.pair
    close, exact = found.channel("likeness") > 0.7, found.channel("exact")
    near = np.minimum(found.channel("close_in_rank"), 1)
    weights = close * (10 * found.channel("rarity") - 1).clip(0)
    rest = np.bincount(pair, weights, len(sample.rank))[pair] - weights
    rest_agrees = special.expit(rest - 1.5 * np.log(sample.offered + 1)) * sample.is_near[pair]
    at_random = ~sample.is_near[pair]

    def mean(values: np.ndarray, among: np.ndarray) -> np.ndarray:
        sums = [np.bincount(found.field, each * among, fields) for each in (values * 1.0, 1.0)]
        return sums[0] / (sums[1] + 0.5)

    agreeing = np.bincount(found.field, rest_agrees, fields)
    return FieldSignals(
        close_if_rest_agrees=mean(close, rest_agrees),
        exact_if_rest_agrees=mean(exact, rest_agrees),
        near_if_rest_agrees=mean(near, rest_agrees),
        log_rest_agrees=np.log1p(agreeing.clip(0, PLENTY)) / 5,
        close_among_nearest=mean(close, sample.rank[pair] == 0),
        close_at_random=mean(close, at_random) ** 0.5,
        near_at_random=mean(near, at_random),
        fifth_nearest=np.full(fields, sample.nearest[4].mean()),
        last_nearest=np.full(fields, sample.nearest[-2].mean()),
    )
