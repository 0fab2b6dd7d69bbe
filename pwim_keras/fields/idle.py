"""Fields that say nothing of which thing a row is, and are left out."""

import numpy as np

from pwim_keras.fields.facts import Facts, FieldSummary, LevelShares
from pwim_keras.fields.kinds import KINDS
from pwim_keras.fields.sampling import Sample

_BEYOND_CHANCE = 0.1
# Each field that differs costs a pair something, so a judge sees through only so many idle ones.
_BEARABLE, _LEAST_TIED = 4, 12
# The kinds that most often tell relatives, colleagues or the things of one batch apart.
_TELLING = ("phone", "name", "code")


def surplus(facts: Facts, sample: Sample) -> np.ndarray:
    """Fields that differ even between the rows that most rare values tie, if they are too many.

    Those rows may be siblings, so the few fields that are likeliest to part them stay for a judge.
    """
    found, fields, ties = sample.found, len(facts.kinds), sample.agrees & sample.is_rare
    counts = np.bincount(found.pair, ties, len(sample.rank)) * sample.is_near
    closest = max(_LEAST_TIED, len(sample.nearest[0]) // 10)
    is_tied = counts >= max(np.sort(counts)[-closest:].min(initial=np.inf), 2)
    rarely, beyond = (_share(sample, own, is_tied, fields) for own in (ties, sample.agrees))
    beyond -= _share(sample, sample.agrees, ~sample.is_near, fields)
    is_idle = (rarely < _BEYOND_CHANCE) & (beyond < 2 * _BEYOND_CHANCE)
    is_idle &= np.bincount(found.field, is_tied[found.pair], fields) > 0
    if np.any(is_idle & (facts.kinds == KINDS.index("e-mail"))):
        return np.zeros(fields, bool)  # they are relatives or colleagues, and show nothing
    telling = np.array([(*_TELLING, KINDS[kind]).index(KINDS[kind]) for kind in facts.kinds])
    is_idle[np.lexsort((telling, -rarely, ~is_idle))[:_BEARABLE]] = False
    return is_idle


def shared_by_chance(facts: Facts, sample: Sample) -> np.ndarray:
    """Fields on which an entity's rows agree hardly more than strangers do, at any level."""
    shares, found = LevelShares(*np.exp(facts.level_shares).cumsum(axis=2).T), sample.found
    by_spelling, as_numbers = (shares.m - 1.1 * shares.u).max(axis=0)
    has_numbers = np.bincount(found.field, found.channel("is_number") - 0.5, len(facts.kinds)) > 0
    summary = FieldSummary(*facts.field_summary[:, len(KINDS) :].T)
    is_seen = np.expm1(5 * summary.log_matches_seen) >= 15
    is_idle = is_seen & (np.maximum(by_spelling, as_numbers * has_numbers) < _BEYOND_CHANCE)
    return is_idle | _of_a_batch(sample, len(facts.kinds))


def _of_a_batch(sample: Sample, fields: int) -> np.ndarray:
    """Fields of few values that differ by chance between rows which several rare values tie.

    No verdict has a say: one that trusts such a field finds only the matches that bear it out.
    """
    found, count = sample.found, len(sample.rank)

    def share(among: np.ndarray) -> np.ndarray:
        is_seen = np.bincount(found.field, among[found.pair], fields) >= 15
        return np.where(is_seen, _share(sample, found.channel("exact"), among, fields), np.nan)

    at_random, close = share(~sample.is_near), found.channel("likeness") > 0.7
    ties, clashes = (
        np.bincount(found.pair, own & sample.is_rare, count) for own in (close, ~close)
    )
    return (at_random > 0.1) & (share((ties >= 4) & (clashes == 0)) < 0.2 + 0.7 * at_random)


def _share(sample: Sample, of_cells: np.ndarray, pairs: np.ndarray, fields: int) -> np.ndarray:
    field, among = sample.found.field, pairs[sample.found.pair]
    return np.bincount(field, of_cells * among, fields) / np.bincount(field, among, fields).clip(1)
