"""The candidates that match a query best."""

from typing import NamedTuple

import numpy as np

from pwim_keras.blocking.nearest import Candidates, ranks
from pwim_keras.blocking.pool import Pool
from pwim_keras.data.records import shown
from pwim_keras.matching.candidates import across
from pwim_keras.matching.cascade import Cascade
from pwim_keras.matching.pair_scores import Setup, require_counts
from pwim_keras.tables.memory import native

BEST = 10


class Match(NamedTuple):
    """A candidate, with its position in the list of candidates."""

    position: int
    text: str
    score: float


def rank(
    setup: Setup, asked: Pool, offered: Pool, k: int, shortlist: int, threshold: float | None = None
) -> tuple[list[list[Match]], Candidates]:
    """Each query's best matches, none below `threshold`; and all the pairs that were found."""
    require_counts(k=k, shortlist=shortlist)
    shortlist, record = max(shortlist, k), setup.scorer.record
    least = -np.inf if threshold is None else setup.threshold(threshold)
    with setup.scoring(asked, offered) as scoring:
        found = scoring.candidates(
            f"rank {shortlist}",
            lambda: across(asked, offered, shortlist, setup.progress, scoring.workers),
        )
        kept = found
        # A query's category is often that of an example with which it shares little.
        if record.task.yes_no and "abstain" not in record.thresholds:
            cascade = Cascade(scoring, found)
            worth = cascade.worth_scoring(threshold or setup.scorer.decision.threshold)
            if not worth.all():  # even a query with no match is owed its best candidates
                kept = found.take(worth | (ranks(found.pairs[0], cascade.estimates) < 2 * k))
            cascade.report(len(kept.shared))
        scores = scoring.scores(kept.pairs)
    enough = scores >= np.float32(least)
    return best(asked, offered, kept.take(enough), scores[enough], k), found


def best(
    asked: Pool, offered: Pool, found: Candidates, scores: np.ndarray, k: int
) -> list[list[Match]]:
    pairs = found.pairs
    # Scores near 1 can round alike, and then a copy still has to come first.
    order = np.lexsort((pairs[1], -found.shared, -scores, pairs[0]))
    bounds = np.searchsorted(pairs[0, order], np.arange(len(asked) + 1))

    def of_query(query: int) -> list[Match]:
        own = order[bounds[query] : bounds[query + 1]][:k]
        rows, owners = offered.expand(pairs[1, own], k)
        found = zip(rows[:k].tolist(), scores[own[owners[:k]]], strict=True)
        return [Match(row, shown(offered.rows[row]), native(score)) for row, score in found]

    return [of_query(query) if query >= 0 else [] for query in asked.of_row]
