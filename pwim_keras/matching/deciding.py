"""From a job's scores to each pair's chance of being a match, with the whole table in view."""

from functools import cached_property

import numpy as np
from scipy import special

from pwim_keras.blocking.nearest import TO_LINK, Candidates
from pwim_keras.matching.candidates import across, around, within
from pwim_keras.matching.cascade import Cascade
from pwim_keras.matching.pair_scores import Scoring, require_counts
from pwim_keras.matching.rivals import Rivals
from pwim_keras.runs.scorer import LEAST_CHANCE

# A row or a link is doubtful if it is at least this likely to be wrong.
DOUBTFUL = 0.1
# From this many candidates, the cascade also proposes the merges, and rivals go unscored.
_PAIRS_TO_GUESS = 2_000_000
# With earlier clusters, a table of more texts than this is searched for its new rows alone.
_SEARCHED_WHOLE = 10_000
_LEAST_RIVAL = 0.03


class Deciding:
    """A run with a `decider` weighs rivals, unless a threshold is given. Else a chance is a score.

    Args:
        new_places: Of one table that was grouped before, the texts that are new.

    Attributes:
        least: The chance that makes a match.
    """

    def __init__(
        self,
        scoring: Scoring,
        threshold: float | None = None,
        shortlist: int | None = None,
        new_places: np.ndarray | None = None,
        weighs: bool = True,
    ) -> None:
        require_counts(shortlist=shortlist)
        self.scoring = scoring
        setup = scoring.setup
        self.is_link = scoring.left is not scoring.right
        self.least, record = setup.threshold(threshold, not self.is_link), setup.scorer.record
        self.weighs = weighs and threshold is None and bool(setup.scorer.decider)
        self.weighs &= self.is_link or "within" not in record.thresholds
        self.scores = scoring.scores if self.is_link else scoring.mutual
        k = shortlist or (TO_LINK if self.is_link else setup.scorer.shortlist)
        if new_places is None or (self.weighs and len(scoring.left) <= _SEARCHED_WHOLE):
            self.found = self._candidates(k)
        else:
            self.found, self.weighs = around(scoring.left, new_places, k), False
        self.cascade = Cascade(scoring, self.found, self.scores)
        self.is_large = self.cascade.is_on and len(self.found.shared) >= _PAIRS_TO_GUESS
        self.weighs &= self.is_link or not self.is_large
        self.least = LEAST_CHANCE if self.weighs else self.least

    def _candidates(self, k: int) -> Candidates:
        own = self.scoring
        how = k, own.setup.progress, own.workers
        if self.is_link:
            return own.candidates(f"link {k}", lambda: across(own.left, own.right, *how))
        return own.candidates(f"dedupe {k}", lambda: within(own.left, *how))

    @cached_property
    def pairs(self) -> np.ndarray:
        """The candidates that are worth scoring."""
        least = _LEAST_RIVAL if self.weighs else self.least
        return self.found.pairs[:, self.cascade.worth_scoring(least)]

    def chances(self, pairs: np.ndarray) -> np.ndarray:
        """Of places in the pools. Within one, -1 is a blank text."""
        scores = self.scores(pairs)
        if self.weighs:
            own = self.is_link | ((pairs[0] != pairs[1]) & (pairs.min(axis=0) >= 0))
            record = self.scoring.setup.scorer.record
            odds = self.odds(pairs[:, own], record.task.log_odds(scores[own]))
            scores[own] = special.expit(odds - record.level)
        return scores

    def odds(self, pairs: np.ndarray, alone: np.ndarray) -> np.ndarray:
        """Log odds before any label sets their level, from those of each pair `alone`."""
        decider = self.scoring.setup.scorer.decider
        return self._rivals.weighed(pairs, alone, decider) if self.weighs else alone

    def known(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs and their chances: those of `pairs`, or if they are too many, those scored."""
        if self.weighs:
            return self.pairs, self.chances_of_pairs
        pairs, scores = self.scoring.scored()
        is_once = self.is_link | (pairs[0] < pairs[1])
        return pairs[:, is_once], self.scores(pairs[:, is_once]) if len(scores) else scores

    @cached_property
    def chances_of_pairs(self) -> np.ndarray:
        return self.chances(self.pairs)

    @cached_property
    def _rivals(self) -> Rivals:
        scoring = self.scoring
        odds = scoring.setup.scorer.record.task.log_odds(self.scores(self.pairs))
        pools = [scoring.left, scoring.right][: 1 + self.is_link]
        return Rivals(self.pairs, odds, [pool.copies for pool in pools])
