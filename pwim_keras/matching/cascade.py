"""A cheap first stage, learned from the network's scores on a sample of the job's candidates."""

from collections.abc import Callable

import numpy as np
from scipy import special
from sklearn.linear_model import LogisticRegression

from pwim_keras.blocking.nearest import Candidates
from pwim_keras.matching.pair_scores import Scoring

# Below this many pairs, the samples would cost more than they save.
LEAST_PAIRS = 60_000
_SAMPLE = 8_000
# The share of the network's matches that the sample may say are lost. It is half of what is
# promised, since a sample can be wrong.
_LOSS = 0.005
_AT_ONCE = 2**20
Score = Callable[[np.ndarray, str], np.ndarray]


class Cascade:
    """Estimates every candidate's score from what the index knows, and says which can be skipped.

    Attributes:
        is_on: False for a small job, or if the user turned it off.
        estimates: For each candidate, a guess at the logit of its score.
    """

    def __init__(self, scoring: Scoring, found: Candidates, score: Score | None = None) -> None:
        self._found, self._score, self._setup = found, score or scoring.scores, scoring.setup
        self.estimates = found.shared
        self.is_on = scoring.setup.cascade and len(found.shared) >= LEAST_PAIRS
        if not self.is_on:
            return
        pools, same = (scoring.left, scoring.right), scoring.left is scoring.right
        self._sizes = [np.log1p(np.diff(pool.grams.indptr), dtype=np.float32) for pool in pools]
        self._best = [np.zeros(len(pool), np.float32) for pool in pools]
        self._best[1] = self._best[0] if same else self._best[1]
        for best, places in zip(self._best, found.pairs, strict=True):
            np.maximum.at(best, places, found.shared)
        self._is_symmetric, count = same, len(found.shared)
        rows, _ = _sample(found.shared, _SAMPLE, 0)
        scores = self._score(found.pairs[:, rows], "Scoring a sample")
        logits = scoring.setup.scorer.record.task.log_odds(scores).clip(-7, 7)
        kernel = np.linalg.lstsq(self._features(rows), logits, rcond=1e-6)[0].astype(np.float32)
        blocks = (np.arange(at, min(at + _AT_ONCE, count)) for at in range(0, count, _AT_ONCE))
        self.estimates = np.concatenate([self._features(rows) @ kernel for rows in blocks])
        size = int(np.clip(count // 200, _SAMPLE, 10 * _SAMPLE))
        self._rows, self._weights = _sample(self.estimates, size, 1)
        self._sampled = self._score(found.pairs[:, self._rows], "Scoring a second sample")

    def chances(self, threshold: float) -> np.ndarray:
        """Each candidate's chance of reaching `threshold`, from a curve through the sample."""
        matches = self._sampled >= threshold
        if not np.ptp(matches.astype(int)):
            return np.full(len(self.estimates), matches[0], np.float32)
        sampled = self.estimates[self._rows]
        curve = LogisticRegression().fit(np.c_[sampled, sampled**2], matches, self._weights)
        # A straight line would overstate the long tail of poor candidates several times.
        slope, bend = curve.coef_[0].tolist()
        return special.expit(
            (slope + bend * self.estimates) * self.estimates + curve.intercept_.item()
        )

    def worth_scoring(self, threshold: float) -> np.ndarray:
        """Which candidates the network has to see, to find 99% of those that reach `threshold`."""
        if not self.is_on:
            return np.ones(len(self.estimates), bool)
        # The sample is thin where estimates are low, so the curve has a say as well.
        return self._kept(
            threshold, [self._sampled >= threshold, self.chances(threshold)[self._rows]]
        )

    def worth_scoring_among(self, threshold: float, chosen: np.ndarray) -> np.ndarray:
        """Likewise, where only `chosen` pairs count as lost. The curve says little of a part."""
        return self._kept(threshold, [(self._sampled >= threshold) * chosen[self._rows]])

    def _kept(self, threshold: float, losses: list[np.ndarray]) -> np.ndarray:
        """Each of `losses` is one view of what skipping each sampled pair would lose."""
        order = np.argsort(self.estimates[self._rows])
        lost = np.cumsum((np.array(losses) * self._weights)[:, order], axis=1).max(axis=0)
        allowed = _LOSS * max(self._weights[self._sampled >= threshold].sum(), lost[-1])
        # With no match in the sample, only what it covered densely is worth a look.
        last = min(np.searchsorted(lost, allowed, "right"), len(order) * 2 // 3)
        return self.estimates >= self.estimates[self._rows[order[last]]]

    def report(self, scored: int) -> None:
        if self.is_on:
            count = len(self.estimates)
            self._setup.progress.note(
                f"The cascade skips {max(count - scored, 0):,} of {count:,} candidate pairs."
            )

    def _features(self, rows: np.ndarray) -> np.ndarray:
        (a, b), shared = self._found.pairs[:, rows], self._found.shared[rows]
        sides = [(self._sizes[0][a], self._sizes[1][b]), (self._best[0][a], self._best[1][b])]
        if self._is_symmetric:
            sides = [(np.minimum(*each), np.maximum(*each)) for each in sides]
        own = [np.ones_like(shared), *sides[0], *sides[1], np.abs(sides[0][0] - sides[0][1])]
        return np.stack(
            [*own, *(shared * each for each in own), shared**2, np.sqrt(shared)], axis=1
        )


def _sample(values: np.ndarray, size: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Positions, and how many each stands for. High values are drawn far more often than low ones.

    Matches gather at the top, and an even sample of a job with few of them would hold none.
    """
    random, count = np.random.default_rng(seed), len(values)
    # The edges of strata, each a fixed share larger than the one above it.
    edges = np.unique(np.geomspace(size, count + size, size + 1).round().astype(int) - size)
    return np.argsort(-values, kind="stable")[random.integers(edges[:-1], edges[1:])], np.diff(
        edges
    )
