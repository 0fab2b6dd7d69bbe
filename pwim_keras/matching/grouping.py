"""Grouping the rows that are the same thing."""

from dataclasses import dataclass, field, replace

import numpy as np

from pwim_keras.blocking.nearest import Candidates
from pwim_keras.blocking.pool import Pool
from pwim_keras.matching.candidates import around, within
from pwim_keras.matching.cascade import Cascade
from pwim_keras.matching.linkage import Edges, merged
from pwim_keras.matching.pair_scores import Scoring, Setup, require_counts
from pwim_keras.matching.rules import Rules
from pwim_keras.matching.units import Units

# From this many candidates, the cascade also proposes the merges, and fewer pairs check each.
_PAIRS_TO_GUESS = 2_000_000
# If more rows than this hold all that a short row does, it may be any of them.
_FEW_HOLDERS = 3
DOUBTFUL = 0.2


@dataclass(frozen=True, eq=False)
class Clusters:
    """Arrays with one entry for each text given.

    Attributes:
        cluster: Its cluster, numbered from 1 in order of first appearance.
        size: How many texts that cluster has.
        representative: The position of the text that stands for the cluster.
        score: Its score with that text. The representative and its copies get the highest score.
        doubt: From 0 to 1: how poorly it matches its own cluster, or how well another.
    """

    cluster: np.ndarray
    size: np.ndarray
    representative: np.ndarray
    score: np.ndarray
    doubt: np.ndarray
    _found: Candidates | None = field(default=None, repr=False)


def dedupe(setup: Setup, pool: Pool, threshold: float | None, shortlist: int | None) -> Clusters:
    setup.progress.note(f"{len(pool.rows):,} rows, {len(pool):,} of them distinct.")
    with setup.scoring(pool, pool) as scoring:
        return clusters(scoring, threshold, shortlist)


def clusters(
    scoring: Scoring,
    threshold: float | None = None,
    shortlist: int | None = None,
    rules: Rules | None = None,
    before: np.ndarray | None = None,
) -> Clusters:
    """`before` has each row's earlier cluster, or -1. Only rows with none can lead to a merge."""
    require_counts(shortlist=shortlist)
    setup, pool, rules = scoring.setup, scoring.left, rules or Rules()
    least = setup.threshold(threshold, within=True)
    shortlist = shortlist or setup.scorer.shortlist
    thin = _thin(scoring, sure := max(least, 1 - DOUBTFUL))
    units = Units(pool, rules, thin, before)
    if before is None:
        found = scoring.candidates(
            f"dedupe {shortlist}", lambda: within(pool, shortlist, setup.progress, scoring.workers)
        )
    else:
        found = around(pool, units.new_places, shortlist)

    # A "no" comes last, so that one stray row cannot keep two large groups from merging.
    lenient = replace(rules, never=rules.never[:, :0])

    def score(pairs: np.ndarray) -> np.ndarray:
        return scoring.mutual(units.place[pairs])

    def merge(
        cluster: np.ndarray,
        pairs: np.ndarray,
        means: np.ndarray,
        known: int,
        rules: Rules = lenient,
    ) -> np.ndarray:
        def forbid(cluster: np.ndarray, ends: np.ndarray) -> np.ndarray:
            return rules.forbid(cluster[units.of_row], ends)

        kept = means >= np.where(thin[pairs].any(axis=0), np.float32(sure), np.float32(least))
        ends, means = units.edges(pairs[:, kept], means[kept], high)
        edges = Edges(ends, means, np.full(len(means), float(known)))
        return merged(cluster, edges, score, least, forbid if rules else None, is_large)

    cascade, cluster = Cascade(scoring, found, scoring.mutual), units.cluster
    high = setup.scorer.record.task.high
    is_large = cascade.is_on and len(found.shared) >= _PAIRS_TO_GUESS
    if is_large:
        # A group of n texts then costs a few times n pairs, and not n².
        guesses = least + (high - least) * (2 * cascade.chances(least) - 1)
        cluster = merge(cluster, found.pairs, guesses, 0)
        is_centre = _centres(cluster[: len(pool)], found.pairs, guesses >= least, pool.copies)
        between = (is_centre == np.arange(len(pool)))[found.pairs].all(axis=0)
        pairs = found.pairs[:, between & cascade.worth_scoring_among(least, between)]
    else:
        pairs = found.pairs[:, cascade.worth_scoring(least)]
    cluster = merge(cluster, pairs, scoring.mutual(pairs), 1)
    if (broken := units.of_row[rules.broken(cluster[units.of_row])]).size:
        cluster = units.evicted(cluster, broken)
        cluster = merge(cluster, *scoring.scored(), 1, rules)
    cascade.report(scoring.count)
    return _described(scoring, units, cluster, found)


def _thin(scoring: Scoring, sure: float) -> np.ndarray:
    """Which texts hold so little that even their copies need not be the same thing."""
    pool = scoring.left
    if not (scoring.setup.scorer.judges_copies and len(pool)):
        return np.zeros(len(pool), bool)
    grams, sizes = pool.grams, np.diff(pool.grams.indptr)
    holders = np.r_[np.bincount(grams.indices).astype(np.int32)[grams.indices], len(pool)]
    is_short = sizes <= np.median(sizes) / 2
    thin = is_short & (np.minimum.reduceat(holders, grams.indptr[:-1]) > _FEW_HOLDERS)
    some = np.flatnonzero(is_short & ~thin & (pool.copies > 1))
    thin[some] = scoring.scores(np.stack([some, some])) < sure
    return thin


def _centres(
    cluster: np.ndarray, pairs: np.ndarray, scores: np.ndarray, copies: np.ndarray
) -> np.ndarray:
    """For each item, the one of its cluster that matches the others best."""
    inside = np.equal(*cluster[pairs])
    pull = np.bincount(pairs[:, inside].ravel(), np.tile(scores[inside], 2), len(cluster))
    order = np.lexsort((-copies, -pull.round(3), cluster))
    return order[np.searchsorted(cluster[order], cluster)]


def _described(scoring: Scoring, units: Units, cluster: np.ndarray, found: Candidates) -> Clusters:
    task, (pairs, scores) = scoring.setup.scorer.record.task, scoring.scored()
    shares = (scores - task.low) / (task.high - task.low)
    pairs, shares = pairs[:, pairs[0] != pairs[1]], shares[pairs[0] != pairs[1]]
    centre = _centres(cluster, pairs, shares, np.bincount(units.of_row))
    inside, count = np.equal(*cluster[pairs]), len(cluster)
    lacking = np.bincount(pairs[:, inside].ravel(), np.tile(1 - shares[inside], 2), count)
    doubt = lacking / np.maximum(np.bincount(pairs[:, inside].ravel(), minlength=count), 1)
    np.maximum.at(doubt, pairs[:, ~inside].ravel(), np.tile(shares[~inside], 2))
    with_centre = scoring.mutual(units.place[np.stack([np.arange(count), centre])])

    representative = np.unique(units.of_row, return_index=True)[1][centre[units.of_row]]
    _, first, members, sizes = np.unique(representative, True, True, True)
    numbers = np.argsort(np.argsort(first)) + 1
    score, unsure = (each[units.of_row].astype(np.float32) for each in (with_centre, doubt))
    return Clusters(numbers[members], sizes[members], representative, score, unsure, found)
