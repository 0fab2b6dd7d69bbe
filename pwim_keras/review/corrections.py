"""A correction of the clusters, as the labels that bring it about."""

from collections.abc import Iterable
from itertools import islice, product

from pwim_keras.errors import InputError
from pwim_keras.review.answers import Pair
from pwim_keras.review.history import History
from pwim_keras.review.outcome import Outcome

_TIED, _PARTED = 12, 200


def merging(history: History, outcome: Outcome, a: int, b: int) -> dict[Pair, str]:
    """One yes would let the two rows leave together, so each is tied to its own cluster too."""
    one, other = ([*dict.fromkeys([row, *outcome.members(row)])][:_TIED] for row in (a, b))
    pairs = product(one, other) if history.offset else [*product(one, [b]), *product([a], other)]
    if outcome.cluster[a] == outcome.cluster[b] or not (found := _valid(history, pairs)):
        raise InputError("choose rows of two clusters; of two tables, at least one from each.")
    return dict.fromkeys(found, "yes")


def splitting(history: History, outcome: Outcome, rows: list[int]) -> dict[Pair, str]:
    """These rows leave their cluster together."""
    members = outcome.members(rows[0])
    if not {*rows} < {*members}:
        raise InputError("choose some rows of one cluster, but not all.")
    across = _valid(history, product(rows, (row for row in members if row not in rows)))
    parted = across[:_PARTED] + [pair for pair in across if pair in history.state.given]
    together = product(rows, rows) if history.offset else product(rows[:1], rows)
    tied = islice(_valid(history, together), _PARTED)
    return dict.fromkeys(tied, "yes") | dict.fromkeys(parted, "no")


def _valid(history: History, pairs: Iterable[tuple[int, int]]) -> list[Pair]:
    at = history.offset
    return [history.pair(a, b) for a, b in pairs if a != b and (not at or (a < at) != (b < at))]
