"""Labelled pairs, which need only be checked and split."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pwim_keras.config import Config
from pwim_keras.data.checks import training_warnings
from pwim_keras.data.pairs import Pairs, folded
from pwim_keras.data.splits import split_dev
from pwim_keras.data.text_graph import components, nodes
from pwim_keras.errors import InputError
from pwim_keras.network.supervision.holding_out import FOLDS, dealt, with_folds
from pwim_keras.network.training.job import Data
from pwim_keras.wording import option

# A tenth of fewer pairs would be too few to choose an epoch and a threshold on.
_FEW_PAIRS = 500


def from_pairs(
    config: Config,
    train: Pairs,
    dev: Pairs | None = None,
    test: Pairs | None = None,
    extended: Callable[[Pairs], Pairs] | None = None,
) -> Data:
    """`extended` adds pairs that nobody labelled to some training pairs."""
    if np.ptp(train.labels) == 0:
        raise InputError(
            f"every pair of {train.source} has the same label (one class only), so there is "
            "nothing to learn. Add pairs with the other label, or give matches alone with "
            f"{option('matches')}."
        )
    others = {name: pairs for name, pairs in (("dev", dev), ("test", test)) if pairs is not None}
    warnings = tuple(
        training_warnings(train, others, config.is_ordered(train.task), extended is None)
    )

    def data(own: Pairs, held_out: Pairs) -> Data:
        more = extended(own) if extended else own
        return Data(more, held_out, test, warnings=warnings, labelled=own if extended else None)

    if dev is not None:
        if np.ptp(dev.labels) == 0:
            raise InputError(
                f"every dev pair of {dev.source} has the same label, so no epoch or threshold can "
                f"be chosen on it. Add other pairs, or leave out {option('dev')} to split some off."
            )
        return data(train, dev)
    if len(train) < _FEW_PAIRS and config.reads_overlap:
        parts = _parts(train, config.seed)
        folds = [
            data(*(train.take(np.flatnonzero(rows)) for rows in (parts != at, parts == at)))
            for at in range(FOLDS)
        ]
        note = f"So few pairs are cross-validated in {FOLDS} folds, and then all are trained on."
        return replace(with_folds(data(train, train), folds), notes=(note,))
    # Candidate pairs of records form one web. Holding out whole left rows loses none of them.
    by_row = len(train.fields) > 1 and train.groups is None
    split = split_dev(
        replace(train, groups=train.text_a) if by_row else train, config.dev_share, config.seed
    )
    sides = [replace(side, groups=None) if by_row else side for side in (split.train, split.dev)]
    return replace(data(*sides), notes=(split.note,), left_out=len(train) - sum(map(len, sides)))


def _parts(pairs: Pairs, seed: int) -> np.ndarray:
    """Pairs that share a text stay together, unless that would put most of them into one fold."""
    a, b, count = nodes(map(folded, pairs.text_a), map(folded, pairs.text_b))
    for groups in (components([a, b], count)[a], a, np.arange(len(pairs))):
        groups = np.unique(groups, return_inverse=True)[1]
        if np.bincount(groups).max() <= max(len(pairs) / (2 * FOLDS), 1):
            break
    return dealt(np.bincount(groups, pairs.labels) / np.bincount(groups), FOLDS, seed)[groups]
