"""What one model makes of the tables, under the user's decisions and one threshold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pwim_keras.evaluation.known import families_of_matches
from pwim_keras.matching.grouping import Clusters, clusters
from pwim_keras.matching.linking import Links, links_of
from pwim_keras.matching.pair_scores import Scoring
from pwim_keras.matching.rules import Rules


@dataclass(frozen=True, eq=False)
class Outcome:
    """Of two tables, the right one's rows are numbered on, and links make the clusters."""

    scoring: Scoring
    result: Clusters | Links
    threshold: float | None

    @classmethod
    def of(
        cls,
        scoring: Scoring,
        rules: Rules,
        threshold: float | None,
        before: np.ndarray | None = None,
    ) -> "Outcome":
        """With the clusters from `before`, only those that break a rule are made again."""
        if scoring.left is scoring.right:
            return cls(scoring, clusters(scoring, threshold, None, rules, before), threshold)
        return cls(scoring, links_of(scoring, threshold, rules=rules), threshold)

    @property
    def offset(self) -> int:
        return 0 if isinstance(self.result, Clusters) else len(self.scoring.left.rows)

    @cached_property
    def cluster(self) -> np.ndarray:
        if isinstance(found := self.result, Clusters):
            return found.cluster
        ends = np.stack([found.left, found.right])
        return np.concatenate(families_of_matches(ends, self.offset, len(self.scoring.right.rows)))

    @cached_property
    def rivals(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row, its best match in another cluster, or -1; and their score."""
        pairs, scores = self.scoring.scored()
        pairs, scores = pairs[:, scores > 0.02], scores[scores > 0.02]
        a = self.scoring.left.first_rows[pairs[0]]
        b = self.scoring.right.first_rows[pairs[1]] + self.offset
        order = np.flatnonzero(self.cluster[a] != self.cluster[b])
        order = order[np.argsort(scores[order], kind="stable")]  # the last one assigned stays
        rival, score = np.full(len(self.cluster), -1), np.zeros(len(self.cluster))
        rows = np.c_[a[order], b[order]].ravel()
        rival[rows], score[rows] = np.c_[b[order], a[order]].ravel(), np.repeat(scores[order], 2)
        return rival, score

    @cached_property
    def doubt(self) -> np.ndarray:
        if isinstance(found := self.result, Clusters):
            return found.doubt
        doubt = self.rivals[1].copy()
        for rows in (found.left, found.right + self.offset):
            np.maximum.at(doubt, rows, 1 - found.score)
        return doubt

    def members(self, row: int) -> np.ndarray:
        """Of this row's cluster, the most doubtful first."""
        rows = np.flatnonzero(self.cluster == self.cluster[row])
        return rows[np.argsort(-self.doubt[rows], kind="stable")]

    def partner(self, row: int) -> int:
        """The row that this one's place in its cluster rests on, or -1."""
        if isinstance(self.result, Clusters):
            others = [own for own in self.members(row)[::-1][:2].tolist() if own != row]
            centre = int(self.result.representative[row])
            return centre if centre != row else next(iter(others), -1)
        ends = np.stack([self.result.left, self.result.right + self.offset])
        return next(iter(ends[::-1][ends == row].tolist()), -1)

    def changed(self, other: "Outcome") -> np.ndarray:
        """For each row, whether its cluster has other rows there."""
        both = self.cluster.astype(np.int64) * (other.cluster.max() + 1) + other.cluster
        sizes = [np.unique(own, False, True, True) for own in (both, self.cluster, other.cluster)]
        shared, here, there = (counts[places] for _, places, counts in sizes)
        return (shared != here) | (shared != there)
