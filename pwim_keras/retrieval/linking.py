"""Which rows of one table are the same thing as which rows of another."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse, special
from scipy.sparse import csgraph

from pwim_keras.data.task import Task
from pwim_keras.retrieval.candidates import Candidates, across, ranks
from pwim_keras.retrieval.cascade import Cascade
from pwim_keras.retrieval.pair_scores import PairScorer, Setup, require_counts
from pwim_keras.retrieval.pool import Pool

SHORTLIST = 20
_LOWERINGS = 4


@dataclass(frozen=True, eq=False)
class Links:
    """Arrays with one entry a pair: positions in the `left` and `right` table, and a `score`."""

    left: np.ndarray
    right: np.ndarray
    score: np.ndarray
    _found: Candidates | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.score)

    def take(self, which: np.ndarray) -> "Links":
        return Links(self.left[which], self.right[which], self.score[which], self._found)


def link(
    setup: Setup,
    left: Pool,
    right: Pool,
    threshold: float | None,
    one_to_one: bool,
    k: int | None,
    shortlist: int,
) -> Links:
    """In the order of the left rows, and for each its best link first."""
    require_counts(k=k, shortlist=shortlist)
    least, progress = setup.threshold(threshold), setup.progress
    with setup.scoring(left, right) as scorer:
        found = scorer.candidates(
            f"link {shortlist}", lambda: across(left, right, shortlist, progress, scorer.workers)
        )
        cascade = Cascade(scorer, found)
        pairs = found.pairs[:, cascade.worth_scoring(least)]
        cascade.report(pairs.shape[1])
        scores = scorer.scores(pairs)
        if k is None and setup.loaded.record.best_only and not one_to_one:
            progress.note(
                "Keeping each left row's best link, since this run's labels seldom had more."
            )
            k = 1
        kept = scores >= np.float32(least)
        if k is not None and not one_to_one:  # copies of a right row count as one
            kept &= ranks(pairs[0], scores) < k
        links = _of_rows(left, right, pairs[:, kept], scores[kept])
        if one_to_one:
            links = _assigned(links, least, setup.loaded.record.task)
            if threshold is None:
                links = _with_leftovers(scorer, found, links, least)
    order = np.lexsort((links.right, -links.score, links.left))
    return Links(links.left[order], links.right[order], links.score[order], found)


def _of_rows(left: Pool, right: Pool, pairs: np.ndarray, scores: np.ndarray) -> Links:
    lefts, owners = left.expand(pairs[0])
    rights, inner = right.expand(pairs[1, owners])
    return Links(lefts[inner], rights, scores[owners][inner])


def _assigned(links: Links, least: float, task: Task) -> Links:
    """The links, no two with a row in common, whose log odds exceed `least`'s the most in all."""
    if not len(links):
        return links
    # Numbered as the links come, which is by their texts, so that ties do not go by the rows'
    # order.
    a, b = (_numbered(rows) for rows in (links.left, links.right))
    m, n = a.max() + 1, b.max() + 1
    gains = np.maximum(task.log_odds(links.score) - task.log_odds(least), 0) + 1e-6
    # Each left row also has a column of its own, which stands for no link. No cost may be zero.
    costs = np.r_[gains.max() + 1 - gains, np.full(m, gains.max() + 1)]
    graph = sparse.csr_array((costs, (np.r_[a, np.arange(m)], np.r_[b, n + np.arange(m)])))
    _, partners = csgraph.min_weight_full_bipartite_matching(graph)
    return links.take(partners[a] == b)


def _numbered(rows: np.ndarray) -> np.ndarray:
    _, first, numbers = np.unique(rows, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[numbers].astype(np.int32)


def _with_leftovers(scorer: PairScorer, found: Candidates, links: Links, threshold: float) -> Links:
    """Assign again, at odds that fall as the rows without a link grow few.

    If a hundredth of each table is free, then a free row has a hundredth as many rivals for its
    partner as when the threshold was chosen. If most rows are free, the threshold hardly moves.
    """
    pools, task, first = (scorer.left, scorer.right), scorer.setup.loaded.record.task, len(links)
    for _ in range(_LOWERINGS):
        free = [pool.of_row >= 0 for pool in pools]
        free[0][links.left] = free[1][links.right] = False
        shares = [
            each.sum() / max(pool.copies.sum(), 1) for each, pool in zip(free, pools, strict=True)
        ]
        if not 0 < max(shares) < 0.5 or not min(shares):
            break
        least = float(special.expit(task.log_odds(threshold) + np.log(max(shares))))
        is_open = [
            np.isin(side, pool.of_row[each])
            for side, pool, each in zip(found.pairs, pools, free, strict=True)
        ]
        scorer.scores(found.pairs[:, is_open[0] & is_open[1]], "Scoring the free rows")
        scores = scorer.known(found.pairs)
        links = _of_rows(*pools, found.pairs[:, scores >= least], scores[scores >= least])
        links = _assigned(links, least, task)
    if len(links) > first:
        scorer.setup.progress.note(
            f"Few rows were left without a link, so {len(links) - first:,} more were made, down to "
            f"a score of {links.score.min():.3f}. A threshold of your own prevents that."
        )
    return links
