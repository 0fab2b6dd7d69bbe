"""Grouping the texts that say the same thing."""

from dataclasses import dataclass, field

import numpy as np
from scipy import special

from pwim_keras.retrieval.candidates import Candidates, within
from pwim_keras.retrieval.cascade import Cascade
from pwim_keras.retrieval.pair_scores import Setup, require_counts
from pwim_keras.retrieval.pool import Pool
from pwim_keras.retrieval.stars import guessed_star_clusters, star_clusters

SHORTLIST = 100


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
        worth = cascade.worth_scoring(least)
        pairs = found.pairs[:, worth]
        if cascade.is_on:
            margins = special.expit(cascade.estimates[worth]) - special.expit(
                record.task.log_odds(least)
            ).astype(np.float32)
            centres, with_centre = guessed_star_clusters(pairs, margins, score, least, pool.copies)
        else:
            centres, with_centre = star_clusters(pairs, score(pairs), least, pool.copies)

    rows = np.flatnonzero(pool.of_row >= 0)  # a blank text stays alone
    distinct, highest = pool.of_row[rows], record.task.high
    representative, scores = np.arange(count), np.full(count, highest, np.float32)
    representative[rows] = pool.first_rows[centres[distinct]]
    scores[rows] = np.nan_to_num(with_centre[distinct], nan=highest)
    _, first, members, sizes = np.unique(representative, True, True, True)
    numbers = np.argsort(np.argsort(first)) + 1
    return Clusters(numbers[members], sizes[members], representative, scores, found)
