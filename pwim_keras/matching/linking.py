"""Which rows of one table are the same thing as which rows of another."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse, special
from scipy.sparse import csgraph

from pwim_keras.blocking.nearest import ranks
from pwim_keras.blocking.pool import Pool
from pwim_keras.data.task import Task
from pwim_keras.data.text_graph import components
from pwim_keras.matching.deciding import DOUBTFUL, Deciding
from pwim_keras.matching.linkage import Edges, merged
from pwim_keras.matching.pair_scores import Scoring, Setup, require_counts
from pwim_keras.matching.rules import Rules
from pwim_keras.wording import option

_LOWERINGS, _LINKS_AT_ONCE = 4, 2000


@dataclass(frozen=True, eq=False)
class Links:
    """Arrays with one entry a pair: positions in the `left` and `right` table, and a `score`.

    `doubt` is from 0 to 1: how likely the link is to be wrong.
    """

    left: np.ndarray
    right: np.ndarray
    score: np.ndarray
    doubt: np.ndarray = field(default_factory=lambda: np.zeros(0))
    _deciding: Deciding | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.score)

    @property
    def doubtful(self) -> np.ndarray:
        return self.doubt >= DOUBTFUL

    def take(self, which: np.ndarray) -> "Links":
        doubt = self.doubt[which] if len(self.doubt) else self.doubt
        return Links(self.left[which], self.right[which], self.score[which], doubt, self._deciding)

    def near_misses(self) -> "Links":
        """The best candidates of rows that got no link, where they may well be one."""
        assert self._deciding is not None
        scoring, (pairs, chances) = self._deciding.scoring, self._deciding.known()
        shares = special.expit(scoring.setup.scorer.record.task.log_odds(chances))
        near = shares >= DOUBTFUL
        found = _of_rows(scoring.left, scoring.right, pairs[:, near], shares[near])
        sides = ((found.left, self.left), (found.right, self.right))
        is_best = [~np.isin(own, taken) & (ranks(own, found.score) == 0) for own, taken in sides]
        return replace(found, doubt=found.score).take(is_best[0] | is_best[1])


def link(
    setup: Setup,
    left: Pool,
    right: Pool,
    threshold: float | None,
    one_to_one: bool,
    k: int | None,
    shortlist: int,
) -> Links:
    with setup.scoring(left, right) as scoring:
        return replace(links_of(scoring, threshold, one_to_one, k, shortlist), _deciding=None)


def links_of(
    scoring: Scoring,
    threshold: float | None = None,
    one_to_one: bool = False,
    k: int | None = None,
    shortlist: int | None = None,
    rules: Rules | None = None,
) -> Links:
    """In the order of the left rows, and for each its best link first."""
    require_counts(k=k)
    setup, left, right, rules = scoring.setup, scoring.left, scoring.right, rules or Rules()
    # Whoever allows a row several links does not want its best to crowd out the others.
    deciding = Deciding(scoring, threshold, shortlist, weighs=k in (None, 1))
    least, pairs, task = deciding.least, deciding.pairs, setup.scorer.record.task
    deciding.cascade.report(pairs.shape[1])
    decided = _decided(scoring, rules)
    is_best_only = k is None and setup.scorer.record.best_only and not one_to_one

    def allowed(pairs: np.ndarray, scores: np.ndarray, least: float) -> Links:
        """Those that reach `least`, as rows, less any that the rules forbid or have settled."""
        kept = scores >= np.float32(least)
        links = _of_rows(left, right, pairs[:, kept], scores[kept])
        if not rules:
            return links
        ends = np.stack([links.left, links.right + len(left.rows)])
        family = rules.families(len(left.rows) + len(right.rows))
        is_open = ~rules.forbid(family, family[ends]) & np.not_equal(*family[ends])
        if one_to_one or is_best_only:
            is_open &= ~np.isin(links.left, decided.left)
        return links.take(is_open & ~(one_to_one & np.isin(links.right, decided.right)))

    links = allowed(pairs, deciding.chances_of_pairs, least)
    if one_to_one:
        links = _assigned(links, least, task)
        if threshold is None:
            links = _with_leftovers(deciding, links, allowed, decided)
    elif is_best_only:
        setup.progress.note(
            f"A left row seldom has two matches, so each keeps its best. {option('k')} allows more."
        )
        best = np.zeros(len(left.rows), np.int64)
        first = ranks(links.left, links.score) == 0
        best[links.left[first]] = right.of_row[links.right[first]]
        links = links.take(right.of_row[links.right] == best[links.left])  # with its copies
    elif k is not None:
        taken = np.bincount(decided.left, minlength=len(left.rows))[links.left]
        links = links.take(ranks(links.left, links.score) + taken < k)
    if rules:
        links = _without_detours(links, rules, len(left.rows), len(right.rows))
    doubt = np.r_[0 * decided.score, special.expit(-task.log_odds(links.score))]
    scores = scoring.scores(np.stack([left.of_row[links.left], right.of_row[links.right]]))
    a, b = np.r_[decided.left, links.left], np.r_[decided.right, links.right]
    found = Links(a, b, np.r_[decided.score, scores], doubt, deciding)
    return found.take(np.lexsort((b, -found.score, a)))


def _decided(scoring: Scoring, rules: Rules) -> Links:
    """Every left row with every right row that the rules put with it, at the highest score."""
    count = len(scoring.left.rows)
    family = rules.families(count + len(scoring.right.rows))
    member = sparse.csr_array((np.ones(len(family)), (np.arange(len(family)), family)))
    a, b = (member[:count] @ member[count:].T).tocoo().coords
    return Links(a, b, np.full(len(a), scoring.setup.scorer.record.task.high, np.float32))


def _without_detours(links: Links, rules: Rules, lefts: int, rights: int) -> Links:
    """Where links would join, through other rows, what must stay apart, the weakest go."""
    ends = np.stack([links.left, links.right + lefts])
    family = rules.families(lefts + rights)
    start = np.unique(family, return_index=True)[1][family]
    edges = Edges(ends, links.score, np.full(len(links), float(lefts * rights)))
    cluster = merged(start, edges, np.ravel, -np.inf, rules.forbid)
    return links.take(np.equal(*cluster[ends]))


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
    gains = np.maximum(task.log_odds(links.score) - task.log_odds(least), 0) + 1e-6
    # The solver's time grows with the square of its rows, so it gets a few components at a time.
    component = components([a, b + len(a)], 2 * len(a))[a]
    batch = (np.bincount(component).cumsum() // _LINKS_AT_ONCE)[component]
    order, chosen = np.argsort(batch, kind="stable"), np.zeros(len(links), bool)
    for own in np.split(order, np.flatnonzero(np.diff(batch[order])) + 1):
        chosen[own] = _best_matching(_numbered(a[own]), _numbered(b[own]), gains[own])
    return links.take(chosen)


def _best_matching(a: np.ndarray, b: np.ndarray, gains: np.ndarray) -> np.ndarray:
    m, n = a.max() + 1, b.max() + 1
    # Each left row also has a column of its own, which stands for no link. No cost may be zero.
    costs = np.r_[gains.max() + 1 - gains, np.full(m, gains.max() + 1)]
    graph = sparse.csr_array((costs, (np.r_[a, np.arange(m)], np.r_[b, n + np.arange(m)])))
    return csgraph.min_weight_full_bipartite_matching(graph)[1][a] == b


def _numbered(rows: np.ndarray) -> np.ndarray:
    _, first, numbers = np.unique(rows, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[numbers].astype(np.int32)


def _with_leftovers(
    deciding: Deciding,
    links: Links,
    allowed: Callable[[np.ndarray, np.ndarray, float], Links],
    decided: Links,
) -> Links:
    """Assign again, at odds that fall as the rows without a link grow few.

    If a hundredth of each table is free, then a free row has a hundredth as many rivals for its
    partner as when the threshold was chosen. If most rows are free, the threshold hardly moves.
    """
    scoring, threshold, found = deciding.scoring, deciding.least, deciding.found
    pools, task, first = (scoring.left, scoring.right), scoring.setup.scorer.record.task, len(links)
    for _ in range(_LOWERINGS):
        free = [pool.of_row >= 0 for pool in pools]
        for taken in (links, decided):
            free[0][taken.left] = free[1][taken.right] = False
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
        scoring.scores(found.pairs[:, is_open[0] & is_open[1]], "Scoring the free rows")
        pairs = found.pairs[:, ~np.isnan(scoring.known(found.pairs))]
        links = _assigned(allowed(pairs, deciding.chances(pairs), least), least, task)
    if len(links) > first:
        scoring.setup.progress.note(
            f"Few rows were left without a link, so {len(links) - first:,} more were made. A "
            "threshold of your own prevents that."
        )
    return links
