"""The facts that come from a table's likely matches: how many there are, and how each field fares.

The network judges a sample of look-alikes, the facts are estimated from its verdicts, and it
judges again. It was trained on facts that were estimated in this very way.
"""

import numpy as np
from scipy import special

from pwim_keras.fields.facts import (
    LEVELS,
    PLENTY,
    Facts,
    FieldSummary,
    LevelShares,
    TableSummary,
    WordShares,
)
from pwim_keras.fields.graph import FieldGraph
from pwim_keras.fields.kinds import KINDS
from pwim_keras.fields.sampling import Sample
from pwim_keras.fields.signals import with_signals

ROUNDS = 4
# Before any match is seen: the share of matches at each level, and how many matches that is worth.
_USUAL, _USUAL_WORTH = np.array([0.6, 0.14, 0.07, 0.05, 0.04, 0.04, 0.06]), 4


def adapt(graph: FieldGraph, sample: Sample, rounds: int = ROUNDS) -> None:
    facts = with_signals(graph.facts, sample)
    benefit = _benefit_of_the_doubt(facts, sample)
    graph.facts = estimated(facts, sample, np.zeros(len(benefit)))
    for share in np.linspace(1, 0, ROUNDS)[:rounds]:
        odds = graph.verdict(sample.found).log_odds + share * benefit
        graph.facts = estimated(graph.facts, sample, special.expit(odds))


def _benefit_of_the_doubt(facts: Facts, sample: Sample) -> np.ndarray:
    """Log odds for rows that three rare values tie, and that more than four fields part.

    Else idle columns hide the matches at first, and the facts then say that there are none to find.
    """
    found, count = sample.found, len(sample.rank)
    is_tied = np.bincount(found.pair, sample.agrees & sample.is_rare, count) >= 3
    parted = np.bincount(found.pair, found.channel("exact") == 0, count) + np.sum(facts.used == 0)
    return is_tied * 2 * (parted - 4).clip(0, 4)


def estimated(facts: Facts, sample: Sample, chances: np.ndarray) -> Facts:
    """The m and u probabilities. With no chance above zero, those from before any verdict."""
    kinds, filled, found = facts.kinds, facts.filled, sample.found
    pair, field = found.pair, found.field
    rows, is_near, is_judged = sample.asked.max() + 1, sample.is_near, chances.any()
    # Sharpened, since thousands of small chances would add up to matches that are not there.
    matches = chances**2 / (chances**2 + (1 - chances) ** 2) * is_near

    def counted(weights: np.ndarray) -> np.ndarray:
        each = np.repeat(weights[pair], 2)
        counts = np.bincount(sample.slots.ravel() + 1, each, len(kinds) * 2 * LEVELS + 1)
        return counts[1:].reshape(len(kinds), 2, LEVELS)

    def shares(counts: np.ndarray) -> np.ndarray:
        return counts / counts.sum(axis=2, keepdims=True)

    seen, others = counted(matches), counted((1 - matches) * is_near)
    of_matches, of_others = shares(seen + _USUAL_WORTH * _USUAL), shares(others + 0.5)
    # Look-alikes show the close levels, which few random pairs of a large table reach.
    at_random = counted(~is_near * (1 - chances))
    of_random = np.maximum(
        shares(at_random + np.linspace(0.01, 0.3, LEVELS)), others / (rows * sample.offered)
    )
    no_closer = np.cumsum(of_matches[..., ::-1], axis=2)[..., ::-1]
    levels = LevelShares(of_matches, of_random, of_others, no_closer)

    def mean(of_cells: np.ndarray) -> np.ndarray:
        return np.bincount(field, of_cells, len(kinds)) / (np.bincount(field, None, len(kinds)) + 1)

    slips = found.channel("least_near_words") - found.channel("least_exact_words")
    weights = np.sum(of_matches * np.log(of_matches / of_random), axis=2) * (seen.sum(axis=2) > 0)
    matches_seen, of_row = seen[:, 0].sum(axis=1), np.bincount(sample.asked, matches)
    of_fields = FieldSummary(
        filled=filled / max(filled.max(), 1),
        rarity=mean(found.channel("rarity")),
        exact_among_look_alikes=mean(found.channel("exact") * is_near[pair]),
        m_exact=of_matches[:, 0, 0],
        m_clash=of_matches[:, 0, -2:].sum(axis=1),
        log_u_exact=np.log(of_random[:, 0, 0]) / 10,
        log_matches_seen=np.log1p(matches_seen.clip(0, PLENTY)) / 5,
        mean_match_weight=weights.max(axis=1) / 10,
        slips=np.bincount(field, slips * matches[pair], len(kinds)) / (matches_seen + 3) * 5,
    )
    of_table = TableSummary(
        log_rows=np.log(sample.offered) / 10,
        log_matches_a_row=np.log((matches.sum() + 0.5) / rows) / 10 * is_judged,
        rows_with_a_match=np.minimum(of_row, 1).mean(),
        is_judged=is_judged,
        is_link=sample.is_link,
        log_fields=np.log1p(filled.sum() / max(filled.max(), 1)) / 2,
        nearest=sample.nearest[0].mean(),
        second_nearest=sample.nearest[1].mean(),
        nearest_stands_out=np.mean(sample.nearest[0] > 1.3 * sample.nearest[1]),
    )

    def by_words(weights: np.ndarray) -> np.ndarray:
        counts = np.bincount(sample.word_slots, weights[pair], len(kinds) * LEVELS)
        return np.log(shares(counts.reshape(-1, 1, LEVELS) + 0.5)[:, 0])

    among = (
        matches,
        (1 - matches) * is_near,
        sample.rank == 0,
        (sample.rank > 0) & (sample.rank < 5),
    )
    return facts.learned(
        word_shares=np.stack(WordShares(*map(by_words, among)), axis=-1),
        level_shares=np.log(np.stack(levels, axis=-1)),
        field_summary=np.c_[np.eye(len(KINDS))[kinds], np.stack(of_fields, axis=1)],
        table_summary=of_table,
    )
