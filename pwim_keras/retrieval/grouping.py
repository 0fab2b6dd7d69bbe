"""Grouping the texts that say the same thing."""

from dataclasses import dataclass, field

import numpy as np

from pwim_keras.retrieval.candidates import Candidates, within
from pwim_keras.retrieval.cascade import Cascade
from pwim_keras.retrieval.pair_scores import Setup, require_counts
from pwim_keras.retrieval.pool import Pool
from pwim_keras.retrieval.stars import checked_star_clusters, star_clusters

SHORTLIST = 100
# From this many candidates, the cascade also proposes the clusters.
_PAIRS_TO_GUESS = 2_000_000


@dataclass(frozen=True, eq=False)
class Clusters:
    """Arrays with one entry for each text given.

    Attributes:
        cluster: Its cluster, numbered from 1 in order of first appearance.
        size: How many texts that cluster has.
        representative: The position of the text that stands for the cluster.
        score: Its score with that text. The representative and its copies get the highest score.
    """

    cluster: np.ndarray
    size: np.ndarray
    representative: np.ndarray
    score: np.ndarray
    _found: Candidates | None = field(default=None, repr=False)


def dedupe(setup: Setup, pool: Pool, threshold: float | None, shortlist: int) -> Clusters:
    require_counts(shortlist=shortlist)
    record, least, count = setup.loaded.record, setup.threshold(threshold), len(pool.rows)
    setup.progress.note(f"{count:,} rows, {len(pool):,} of them distinct.")
    with setup.scoring(pool, pool) as scorer:

        def score(pairs: np.ndarray, stage: str = "Scoring pairs") -> np.ndarray:
            if not record.config.is_ordered(record.task):
                return scorer.scores(pairs, stage)
            # A duplicate has to match both ways.
            return np.minimum(*np.split(scorer.scores(np.c_[pairs, pairs[::-1]], stage), 2))

        found = scorer.candidates(
            f"dedupe {shortlist}", lambda: within(pool, shortlist, setup.progress, scorer.workers)
        )
        cascade = Cascade(scorer, found, score)
        if cascade.is_on and len(found.shared) >= _PAIRS_TO_GUESS:
            guesses = cascade.chances(least) - 0.5
            is_centre = np.isnan(star_clusters(found.pairs, guesses, 0, pool.copies)[1])
            # Any other pair has a text that is about to join a cluster without it.
            between_centres = is_centre[found.pairs].all(axis=0)
            worth = cascade.worth_scoring_among(least, between_centres) | (guesses > 0)
            centres, with_centre = checked_star_clusters(
                found.pairs[:, worth], guesses[worth] > 0, is_centre, score, least, pool.copies
            )
            cascade.report(scorer.count)
        else:
            pairs = found.pairs[:, cascade.worth_scoring(least)]
            cascade.report(pairs.shape[1])
            centres, with_centre = star_clusters(pairs, score(pairs), least, pool.copies)

    rows = np.flatnonzero(pool.of_row >= 0)  # a blank text stays alone
    distinct, highest = pool.of_row[rows], record.task.high
    representative, scores = np.arange(count), np.full(count, highest, np.float32)
    representative[rows] = pool.first_rows[centres[distinct]]
    scores[rows] = np.nan_to_num(with_centre[distinct], nan=highest)
    _, first, members, sizes = np.unique(representative, True, True, True)
    numbers = np.argsort(np.argsort(first)) + 1
    return Clusters(numbers[members], sizes[members], representative, scores, found)
