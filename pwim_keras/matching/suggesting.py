"""The pairs that are most worth labelling next.

The first questions find the level from which pairs match. Later ones also look for what the model
has wrong.
"""

from collections.abc import Iterable

import numpy as np
from scipy import special

from pwim_keras.blocking.pool import Pool
from pwim_keras.evaluation.answers import Belief
from pwim_keras.matching.grouping import Clusters, clusters
from pwim_keras.matching.linking import Links, links_of
from pwim_keras.matching.pair_scores import Setup, require_counts

# After the first, in turn: a pair near the level, a look-alike that the model is sure against, or a
# pair that it is sure of.
_FIRST, _TURNS = 10, (0, 0, 1, 0, 0, 2, 0, 1, 0, 0)
_MOST_COMPARED = 50_000
# Pairs of rows with their answers, which the run has not learned.
Since = Iterable[tuple[tuple[int, int], bool]]


def suggest(
    setup: Setup, left: Pool, right: Pool, count: int, skip: np.ndarray, since: Since = ()
) -> Links:
    """`skip` is `(2, any)` rows. The most useful come first, so a sheet can be left early."""
    require_counts(count=count)
    task = setup.scorer.record.task
    middle = None if task.yes_no else (task.low + task.high) / 2
    with setup.scoring(left, right) as scoring:
        questions = Questions((clusters if left is right else links_of)(scoring, middle))
        a, b = questions.next(count, zip(*skip.tolist(), strict=True), since)
        return Links(a, b, scoring.scores(np.stack([left.of_row[a], right.of_row[b]])))


class Questions:
    """About a finished job. Nothing is scored after this is made, so each answer comes at once."""

    def __init__(self, result: Clusters | Links) -> None:
        deciding = result._deciding
        assert deciding is not None
        scoring, (pairs, chances) = deciding.scoring, deciding.known()
        left, right, record = scoring.left, scoring.right, scoring.setup.scorer.record
        odds, random = record.task.log_odds(chances), np.random.default_rng(0)
        odds += record.level if deciding.weighs else 0
        # A network's threshold is already where its labels put it.
        odds -= 0 if scoring.setup.scorer.decider else record.task.log_odds(deciding.least)
        some = np.argsort(np.abs(odds) + random.gumbel(0, 3, len(odds)))[:_MOST_COMPARED]
        pairs, self._odds, self._answers = pairs[:, some], odds[some], record.answers
        self._rows = np.stack([left.first_rows[pairs[0]], right.first_rows[pairs[1]]])
        if isinstance(result, Clusters):
            self._entities = result.cluster, result.cluster
        else:
            self._entities = left.of_row + 1, right.of_row + len(left) + 2
        self._about = self._of_entities(self._rows)
        a, b = (own[rows] for own, rows in zip(self._entities, self._rows, strict=True))
        sizes = np.bincount(np.concatenate(self._entities[: 1 + deciding.is_link]))
        _, of_pair, shared_by = np.unique(self._about, return_inverse=True, return_counts=True)
        # A pair stands for its share of all those between its two entities.
        self._stake = np.log(sizes[a] * sizes[b] / np.where(a == b, 2, 1) / shared_by[of_pair]) / 2
        self._stake += random.gumbel(size=len(a))  # drawn, so that labels can measure too
        self._limit = np.where(a == b, np.sqrt(sizes[a]) // 2, 0)
        self._alike = right.index.cosines(left.grams, right.grams, pairs) if len(a) else a

    def next(
        self,
        count: int,
        asked: Iterable[tuple[int, int]],
        since: Since = (),
    ) -> np.ndarray:
        """Rows, `(2, pairs)`."""
        done, answers = np.array([*asked], int).reshape(-1, 2).T, [*self._answers]
        for pair, is_match in since:
            answers += [(own, is_match, not is_match) for own in self._odds[self._is(pair)]]
        belief, about = Belief(answers), np.sort(self._of_entities(done))
        times = np.searchsorted(about, self._about, "right") - np.searchsorted(about, self._about)
        is_open, chosen = np.ones(len(times), bool), list[int]()
        for pair in done.T[np.isin(self._of_entities(done), self._about[self._limit > 0])]:
            is_open &= ~self._is(pair)
        for step in range(count):
            is_open &= times <= self._limit
            if not is_open.any():
                break
            turn = len(about) + step
            # Unanswered questions share out the belief: its middle, then evenly around that.
            level = belief.guess(0.04 + 0.92 * ((0.5 + 0.618 * step) % 1))
            # Far more pairs lie below any level than above, so a batch takes the sides in turn.
            is_off = (step > 0) & ((self._odds > level) != step % 2)
            kind = _TURNS[turn % len(_TURNS)] * (turn >= _FIRST)
            # Answers of one kind count only beside some of the other.
            kind = 2 if step % _FIRST == 4 else kind
            kind = 3 if turn % _FIRST == _FIRST - 1 and not any(own[2] for own in answers) else kind
            merits = [
                -np.abs(self._odds - level) * (4 if turn < _FIRST else 1.5) - 30 * is_off,
                8 * np.log(self._alike + 1e-3) + 9 * special.log_expit(level - 2 - self._odds),
                9 * special.log_expit(self._odds - level - 1),
                -3 * np.abs(self._odds - level + 8),
            ][kind]
            chosen.append(at := int(np.where(is_open, merits + self._stake, -np.inf).argmax()))
            times, is_open[at] = times + (self._about == self._about[at]), False
        return self._rows[:, chosen]

    def is_settled(self, belief: Belief) -> bool:
        """Whether the levels that are still likely would all give nearly the same result."""
        low, high = belief.guess(0.1), belief.guess(0.9)
        return bool(
            np.sum((low < self._odds) & (self._odds < high)) < np.sum(self._odds > low) / 50
        )

    def _of_entities(self, rows: np.ndarray) -> np.ndarray:
        a, b = np.sort([own[at] for own, at in zip(self._entities, rows, strict=True)], axis=0)
        return a.astype(np.int64) * 2**31 + b

    def _is(self, pair: Iterable[int]) -> np.ndarray:
        (a, b), (left, right) = pair, self._rows
        is_single = self._entities[0] is self._entities[1]
        return ((left == a) & (right == b)) | ((left == b) & (right == a) & is_single)
