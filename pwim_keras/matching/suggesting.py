"""The pairs that are most worth labelling next."""

import numpy as np
from scipy import special

from pwim_keras.blocking.pool import Pool
from pwim_keras.matching.grouping import clusters
from pwim_keras.matching.linking import Links, links_of
from pwim_keras.matching.pair_scores import Scoring, Setup, require_counts

# In turn: a doubtful pair that was left apart, a doubtful one that was put together, a look-alike
# that the model is sure against, and a pair that it is sure of.
_TURNS = (0, 1, 0, 2, 1, 0, 2, 1, 0, 3)
_MOST_COMPARED = 50_000


def suggest(setup: Setup, left: Pool, right: Pool, count: int, skip: np.ndarray) -> Links:
    """`skip` is `(2, any)` rows. The first few are a fair mix, so a sheet can be left early."""
    require_counts(count=count)
    task = setup.scorer.record.task
    middle = None if task.yes_no else (task.low + task.high) / 2
    with setup.scoring(left, right) as scoring:
        result = clusters(scoring, middle).cluster if left is right else links_of(scoring, middle)
        return questions(scoring, result, count, skip, middle)


def questions(
    scoring: Scoring,
    result: np.ndarray | Links,
    count: int,
    skip: np.ndarray,
    threshold: float | None = None,
) -> Links:
    """About a job that `scoring` has done, whose `result` is each row's cluster, or links."""
    left, right, task = scoring.left, scoring.right, scoring.setup.scorer.record.task
    pairs, scores = scoring.scored()
    done = np.stack([left.of_row[skip[0]], right.of_row[skip[1]]])
    done = np.c_[done, done[::-1]] if left is right else done
    is_open = ~np.isin(scoring.keys(pairs), scoring.keys(done))
    is_open &= (pairs[0] < pairs[1]) | (left is not right)
    random = np.random.default_rng(skip.shape[1])
    some = np.flatnonzero(is_open)
    if len(some) > _MOST_COMPARED:  # of a large job, the likelier pairs
        some = some[np.argsort(-scores[some] * random.random(len(some)) ** 4)[:_MOST_COMPARED]]
    pairs, scores = pairs[:, some], scores[some]
    odds = task.log_odds(scores) - task.log_odds(scoring.setup.threshold(threshold, left is right))
    if isinstance(result, Links):
        made = scoring.keys(np.stack([left.of_row[result.left], right.of_row[result.right]]))
        is_made, about = np.isin(scoring.keys(pairs), made), pairs[0]
        # A row that has its link has little need of another.
        stake = np.where(~is_made & np.isin(pairs[0], left.of_row[result.left]), 0.2, 1)
    else:
        a, b = np.sort(result[left.first_rows][pairs], axis=0)
        is_made, about, sizes = a == b, a * (len(result) + 1) + b, np.bincount(result)
        _, of_pair, shared_by = np.unique(about, return_inverse=True, return_counts=True)
        stake = np.where(is_made, sizes[a] - 1, sizes[a] * sizes[b]) / shared_by[of_pair] ** 0.5
    doubt = special.expit(-np.abs(odds)) ** 1.5
    alike = right.index.cosines(left.grams, right.grams, pairs) if len(scores) else scores
    weights = [
        ~is_made * doubt * stake,
        is_made * doubt * stake,
        ~is_made * (odds < -2) * alike**8 * stake,
        is_made * 1.0,
    ]
    # Drawn by weight, and not the highest, so that the labels can measure as well as teach.
    queues = [
        iter(np.argsort(random.exponential(size=len(own)) / (own + 1e-30)).tolist())
        for own in weights
    ]
    chosen, asked = dict[int, None](), dict[int, int]()
    for turn in range(min(count, len(scores))):
        limit = 3 if count < len(scores) / 10 else count
        queue = queues[_TURNS[turn % len(_TURNS)]]
        at = next(
            (at for at in queue if at not in chosen and asked.get(about[at], 0) < limit), None
        )
        if at is not None:
            chosen[at], asked[about[at]] = None, asked.get(about[at], 0) + 1
    own = np.array(list(chosen), int)
    return Links(left.first_rows[pairs[0, own]], right.first_rows[pairs[1, own]], scores[own])
