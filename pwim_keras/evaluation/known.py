"""Figures of `link`, `dedupe` and `rank`, against matches or clusters that are known.

What is known is given as a family for each row: a number that is equal for rows that match.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from pwim_keras.data.text_graph import components

Families = tuple[np.ndarray, np.ndarray]


def families_of_matches(matches: np.ndarray, left: int, right: int | None) -> Families:
    """Of tables with this many rows; `right` is None for one table. Matches are transitive."""
    offset = 0 if right is None else left
    numbers = components([matches[0], matches[1] + offset], left + (right or 0))
    return numbers[:left], numbers[offset:]


def families_of_names(left: Sequence[str], right: Sequence[str]) -> Families:
    """A row with no name is a family of its own."""
    known: dict[object, int] = {}
    numbers = np.array(
        [known.setdefault(name or at, len(known)) for at, name in enumerate([*left, *right])], int
    )
    return numbers[: len(left)], numbers[len(left) :]


def link_figures(families: Families, left: np.ndarray, right: np.ndarray) -> dict[str, float]:
    return _figures(
        int(np.sum(families[0][left] == families[1][right])), len(left), true_pairs(families)
    )


def cluster_figures(family: np.ndarray, cluster: np.ndarray) -> dict[str, float]:
    """Over pairs of rows."""
    both = family.astype(np.int64) * (len(cluster) + 1) + cluster
    return _figures(*map(_pairs_within, (both, cluster, family)))


def routing_figures(families: Families, answers: np.ndarray) -> dict[str, float]:
    """`answers` has each query's best candidate, or -1 for none. `accuracy` counts a right none."""
    has_answer, answered = np.isin(*families), answers >= 0
    right = answered & (families[0] == families[1][answers])
    accuracy = float(np.mean(right | (~has_answer & ~answered)))
    return {
        "accuracy": accuracy,
        **_figures(int(right.sum()), int(answered.sum()), int(has_answer.sum())),
    }


def true_pairs(families: Families) -> int:
    size = max(each.max(initial=0) for each in families) + 1
    return int(np.bincount(families[0], minlength=size) @ np.bincount(families[1], minlength=size))


def found_by_row(families: Families, places: Families, pairs: np.ndarray) -> np.ndarray:
    """For each left row, how many of its true partners are among its candidates.

    `places` has each row's place in its pool, or -1, and `pairs` are of those places.
    """
    size = max(each.max(initial=0) for each in families) + 1
    shape = [each.max(initial=-1) + 2 for each in places]  # the last is for the blank rows
    members = sparse.csr_array(
        (np.ones(len(places[1]), np.int32), (places[1] % shape[1], families[1])), (shape[1], size)
    )
    found = np.zeros(len(places[0]), np.int64)
    for start in range(0, pairs.shape[1], 2**22):
        a, b = pairs[:, start : start + 2**22]
        reached = sparse.csr_array((np.ones(len(a), np.int32), (a, b)), shape) @ members
        found += reached[places[0] % shape[0], families[0]]
    return found


def candidate_recall_within(family: np.ndarray, places: np.ndarray, pairs: np.ndarray) -> float:
    """Of one table, whose `pairs` come once each. Copies need no index to meet."""
    across = int(found_by_row((family, family), (places, places), pairs).sum())
    copies = _pairs_within((places * (family.max() + 1) + family)[places >= 0])
    return (across + copies) / max(_pairs_within(family), 1)


def _pairs_within(groups: np.ndarray) -> int:
    sizes = np.unique(groups, return_counts=True)[1]
    return int(sizes @ (sizes - 1) // 2)


def _figures(right: int, found: int, wanted: int) -> dict[str, float]:
    return {
        "precision": right / max(found, 1),
        "recall": right / max(wanted, 1),
        "f1": 2 * right / max(found + wanted, 1),
    }
