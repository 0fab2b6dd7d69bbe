"""Grouping the rows that are the same thing."""

from dataclasses import dataclass, field, replace

import numpy as np

from pwim_keras.blocking.pool import Pool
from pwim_keras.matching.deciding import DOUBTFUL, Deciding
from pwim_keras.matching.linkage import Edges, merged
from pwim_keras.matching.pair_scores import Scoring, Setup
from pwim_keras.matching.rules import Rules
from pwim_keras.matching.units import Units

# If more rows than this hold all that a short row does, it may be any of them.
_FEW_HOLDERS, _SURE = 3, 0.8
# Most pairs of a large entity are far apart in spelling, so their mean understates it.
_LENIENCE = 0.3


@dataclass(frozen=True, eq=False)
class Clusters:
    """Arrays with one entry for each text given.

    Attributes:
        cluster: Its cluster, numbered from 1 in order of first appearance.
        size: How many texts that cluster has.
        representative: The position of the text that stands for the cluster.
        score: Its score with that text. The representative and its copies get the highest score.
        doubt: From 0 to 1: how poorly it matches its own cluster, or how well another.
        about: The position of the text that this doubt is most about, or -1.
    """

    cluster: np.ndarray
    size: np.ndarray
    representative: np.ndarray
    score: np.ndarray
    doubt: np.ndarray
    about: np.ndarray
    _deciding: Deciding | None = field(default=None, repr=False)

    @property
    def doubtful(self) -> np.ndarray:
        """Whether its cluster may well have a row too many or too few."""
        return np.bincount(self.cluster, self.doubt)[self.cluster] >= DOUBTFUL


def dedupe(setup: Setup, pool: Pool, threshold: float | None, shortlist: int | None) -> Clusters:
    setup.progress.note(f"{len(pool.rows):,} rows, {len(pool):,} of them distinct.")
    with setup.scoring(pool, pool) as scoring:
        return replace(clusters(scoring, threshold, shortlist), _deciding=None)


def clusters(
    scoring: Scoring,
    threshold: float | None = None,
    shortlist: int | None = None,
    rules: Rules | None = None,
    before: np.ndarray | None = None,
) -> Clusters:
    """`before` has each row's earlier cluster, or -1. Only rows with none can lead to a merge."""
    setup, pool, rules = scoring.setup, scoring.left, rules or Rules()
    thin = _thin(scoring, sure := max(setup.threshold(threshold, within=True), _SURE))
    units = Units(pool, rules, thin, before)
    deciding = Deciding(scoring, threshold, shortlist, None if before is None else units.new_places)
    least, found, cascade = deciding.least, deciding.found, deciding.cascade

    # A "no" comes last, so that one stray row cannot keep two large groups from merging.
    lenient = replace(rules, never=rules.never[:, :0])

    def score(pairs: np.ndarray) -> np.ndarray:
        return deciding.chances(units.place[pairs])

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
        how = forbid if rules else None, deciding.is_large, _LENIENCE * deciding.weighs
        return merged(cluster, edges, score, least, *how)

    cluster, high = units.cluster, setup.scorer.record.task.high
    if deciding.is_large:
        # A group of n texts then costs a few times n pairs, and not n².
        guesses = least + (high - least) * (2 * cascade.chances(least) - 1)
        cluster = merge(cluster, found.pairs, guesses, 0)
        is_centre = _centres(cluster[: len(pool)], found.pairs, guesses >= least, pool.copies)
        between = (is_centre == np.arange(len(pool)))[found.pairs].all(axis=0)
        pairs = found.pairs[:, between & cascade.worth_scoring_among(least, between)]
        cluster = merge(cluster, pairs, deciding.chances(pairs), 1)
    else:
        cluster = merge(cluster, deciding.pairs, deciding.chances_of_pairs, 1)
    if (broken := units.of_row[rules.broken(cluster[units.of_row])]).size:
        cluster = units.evicted(cluster, broken)
        cluster = merge(cluster, *deciding.known(), 1, rules)
    cascade.report(scoring.count)
    return _described(deciding, units, cluster, rules)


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


def _described(deciding: Deciding, units: Units, cluster: np.ndarray, rules: Rules) -> Clusters:
    scoring, (pairs, chances) = deciding.scoring, deciding.known()
    task, count = scoring.setup.scorer.record.task, len(cluster)
    shares, inside = (chances - task.low) / (task.high - task.low), np.equal(*cluster[pairs])
    centre = _centres(cluster, pairs, shares, np.bincount(units.of_row))
    against = np.where(inside, 1 - shares, shares)
    if rules:  # what the user has settled is no longer in doubt
        is_tied = np.isin(pairs[0], units.of_row[rules.together])
        against[np.equal(*units.cluster[pairs]) & is_tied] = 0
        some = np.flatnonzero(~inside & (against > 1e-3))
        against[some[rules.forbid(cluster[units.of_row], cluster[pairs[:, some]])]] = 0
    lacking = np.bincount(pairs[:, inside].ravel(), np.tile(against[inside], 2), count)
    doubt = lacking / np.maximum(np.bincount(pairs[:, inside].ravel(), minlength=count), 1)
    np.maximum.at(doubt, pairs[:, ~inside].ravel(), np.tile(against[~inside], 2))
    about, order = np.full(count, -1), np.flatnonzero(against > 1e-3)
    ends = pairs[:, order[np.argsort(against[order], kind="stable")]].T
    about[ends.ravel()] = ends[:, ::-1].ravel()  # the last one assigned stays
    with_centre = scoring.mutual(units.place[np.stack([np.arange(count), centre])])

    row_of = np.r_[np.unique(units.of_row, return_index=True)[1], -1]
    representative, about = (row_of[own[units.of_row]] for own in (centre, about))
    _, first, members, sizes = np.unique(representative, True, True, True)
    numbers = np.argsort(np.argsort(first)) + 1
    score, unsure = (each[units.of_row].astype(np.float32) for each in (with_centre, doubt))
    return Clusters(
        numbers[members], sizes[members], representative, score, unsure, about, deciding
    )
