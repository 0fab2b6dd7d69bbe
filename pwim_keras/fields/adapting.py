"""The facts that come from a table's likely matches: how many there are, and how each field fares.

The network judges a sample of look-alikes, the facts are estimated from its verdicts, and it
judges again. It was trained on facts that were estimated in this very way.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from pwim_keras.blocking.holders import shuffled
from pwim_keras.blocking.nearest import ranks
from pwim_keras.blocking.pool import Pool
from pwim_keras.fields.agreement import agreement_levels, word_levels
from pwim_keras.fields.comparisons import Evidence
from pwim_keras.fields.facts import (
    LEVELS,
    Facts,
    FieldSignals,
    FieldSummary,
    LevelShares,
    TableSummary,
    WordShares,
)
from pwim_keras.fields.graph import FieldGraph
from pwim_keras.fields.kinds import KINDS

ROUNDS, _BEYOND_CHANCE, _PLENTY = 4, 0.1, 200
_ROWS, _CELLS, _NEIGHBOURS, _RANDOM = 1200, 9000, 16, 3
# Before any match is seen: the share of matches at each level, and how many matches that is worth.
_USUAL, _USUAL_WORTH = np.array([0.6, 0.14, 0.07, 0.05, 0.04, 0.04, 0.06]), 4


@dataclass(frozen=True, eq=False)
class Sample:
    """Some left rows, each beside its nearest right rows and a few at random.

    Attributes:
        pairs: Places in the pools, `(2, pairs)`.
        found: Their evidence.
        rank: Each pair's among those of its left row, from 0; past all others for a random one.
        nearest: For each left row, what it shares with its nearest, `(_NEIGHBOURS, rows)`.
        offered: How many rows the right pool has.
    """

    pairs: np.ndarray
    rank: np.ndarray
    found: Evidence
    nearest: np.ndarray
    offered: int
    is_link: bool

    @cached_property
    def slots(self) -> np.ndarray:
        """Each cell's `agreement_levels`; the second is -1 for no number."""
        slots = agreement_levels(self.found).numpy()
        slots[self.found.channel("is_number") == 0, 1] = -1
        return slots

    @property
    def is_near(self) -> np.ndarray:
        return self.rank <= _NEIGHBOURS

    @cached_property
    def word_slots(self) -> np.ndarray:
        return word_levels(self.found).numpy()

    @cached_property
    def asked(self) -> np.ndarray:
        """For each pair, its left row, numbered from 0."""
        return np.unique(self.pairs[0], return_inverse=True)[1]


def sampled(graph: FieldGraph, left: Pool, right: Pool, rows: int = _ROWS) -> Sample:
    random = np.random.default_rng(0)
    rows = min(rows, _CELLS // len(graph.facts.kinds))
    asked = np.sort(shuffled(left.texts)[:rows])
    near, shared = right.index.nearest(left.grams[asked], _NEIGHBOURS + (left is right))
    shared = shared * ((asked[near[0]] != near[1]) | (left is not right))
    order, nearest = ranks(near[0], shared), np.zeros((_NEIGHBOURS + 1, len(asked)))
    nearest[order, near[0]] = shared
    strangers = np.tile(asked, max(_RANDOM, rows // len(asked)))
    pairs = np.c_[
        [asked[near[0]], near[1]], [strangers, random.integers(len(right), size=len(strangers))]
    ]
    rank = np.r_[order, np.full(len(strangers), _NEIGHBOURS + 1)]
    kept = (pairs[0] != pairs[1]) | (left is not right) | ((rank > _NEIGHBOURS) & (len(left) == 1))
    pairs, rank = pairs[:, kept], rank[kept]
    offset = 0 if left is right else len(left)
    places, ends = np.unique(pairs + np.array([[0], [offset]]), return_inverse=True)
    texts = [right.texts[at - offset] if at >= offset else left.texts[at] for at in places.tolist()]
    found = graph.evidence(texts, ends.reshape(2, -1))
    return Sample(pairs, rank, found, nearest, len(right), left is not right)


def chances_of(graph: FieldGraph, found: Evidence) -> np.ndarray:
    return special.expit(graph.verdict(found).log_odds)


def adapt(graph: FieldGraph, sample: Sample, rounds: int = ROUNDS) -> None:
    chances = np.zeros(len(sample.is_near))
    for turn in range(rounds + 1):
        chances = chances_of(graph, sample.found) if turn else chances
        graph.facts = estimated(graph.facts, sample, chances)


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
        log_matches_seen=np.log1p(matches_seen.clip(0, _PLENTY)) / 5,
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
        field_signals=np.stack(signals(sample, len(kinds)), axis=1),
        level_shares=np.log(np.stack(levels, axis=-1)),
        field_summary=np.c_[np.eye(len(KINDS))[kinds], np.stack(of_fields, axis=1)],
        table_summary=of_table,
    )


def signals(sample: Sample, fields: int) -> FieldSignals:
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
        log_rest_agrees=np.log1p(agreeing.clip(0, _PLENTY)) / 5,
        close_among_nearest=mean(close, sample.rank[pair] == 0),
        close_at_random=mean(close, at_random) ** 0.5,
        near_at_random=mean(near, at_random),
        fifth_nearest=np.full(fields, sample.nearest[4].mean()),
        last_nearest=np.full(fields, sample.nearest[_NEIGHBOURS - 1].mean()),
    )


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
        each = found.channel("exact"), 1.0
        equal, seen = (np.bincount(found.field, own * among[found.pair], fields) for own in each)
        return np.where(seen >= 15, equal / seen.clip(1), np.nan)

    at_random, close = share(~sample.is_near), found.channel("likeness") > 0.7
    is_rare = 10 * found.channel("rarity") > np.log(sample.offered / 6)
    ties = np.bincount(found.pair, close & is_rare, count)
    clashes = np.bincount(found.pair, ~close & is_rare, count)
    return (at_random > 0.1) & (share((ties >= 4) & (clashes == 0)) < 0.2 + 0.7 * at_random)
