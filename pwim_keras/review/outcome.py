"""What the tables come to, under some labels and a threshold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pwim_keras.api.fitting import Fitted
from pwim_keras.evaluation.known import families_of_matches
from pwim_keras.matching.grouping import Clusters
from pwim_keras.matching.linking import Links
from pwim_keras.matching.suggesting import Questions
from pwim_keras.review.answers import Pair, State


@dataclass(frozen=True, eq=False)
class Outcome:
    """Of two tables, the right one's rows are numbered on, and links make the clusters."""

    state: State
    fitted: Fitted
    result: Clusters | Links
    questions: Questions
    surprising: list[Pair]

    @property
    def offset(self) -> int:
        return 0 if isinstance(self.result, Clusters) else len(self.fitted.scoring.left.rows)

    @cached_property
    def cluster(self) -> np.ndarray:
        if isinstance(found := self.result, Clusters):
            return found.cluster
        ends, rights = np.stack([found.left, found.right]), len(self.fitted.scoring.right.rows)
        return np.concatenate(families_of_matches(ends, self.offset, rights))

    @cached_property
    def doubts(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's doubt, and the row that it is about, or -1."""
        if isinstance(found := self.result, Clusters):
            return found.doubt, found.about
        near = found.near_misses()
        ends = np.stack(
            [np.r_[found.left, near.left], np.r_[found.right, near.right] + self.offset]
        )
        order = np.argsort(doubts := np.r_[found.doubt, near.doubt], kind="stable")
        doubt, about = np.zeros(len(self.cluster)), np.full(len(self.cluster), -1)
        rows = ends.T[order]  # the last one assigned stays
        doubt[rows.ravel()] = np.repeat(doubts[order], 2)
        about[rows.ravel()] = rows[:, ::-1].ravel()
        return doubt, about

    @cached_property
    def cluster_doubt(self) -> np.ndarray:
        """For each row."""
        if isinstance(self.result, Clusters):
            return np.bincount(self.cluster, self.doubts[0])[self.cluster]
        np.maximum.at(highest := np.zeros(len(self.cluster) + 1), self.cluster, self.doubts[0])
        return highest[self.cluster]

    def members(self, row: int) -> list[int]:
        """Of this row's cluster, the surest first."""
        rows = np.flatnonzero(self.cluster == self.cluster[row])
        return rows[np.argsort(self.doubts[0][rows], kind="stable")].tolist()

    def changed(self, other: "Outcome") -> np.ndarray:
        """For each row, whether its cluster has other rows there."""
        both = self.cluster.astype(np.int64) * (other.cluster.max() + 1) + other.cluster
        sizes = [np.unique(own, False, True, True) for own in (both, self.cluster, other.cluster)]
        shared, here, there = (counts[places] for _, places, counts in sizes)
        return (shared != here) | (shared != there)
