"""What in a set of pairs would hurt training, or flatter its figures."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

from pwim_keras.data.pairs import Pairs, folded
from pwim_keras.wording import counted, listed, quoted

FEW_PAIRS = 500
FEW_OF_A_LABEL = 20


def training_warnings(
    train: Pairs, others: Mapping[str, Pairs], ordered: bool | None = None, is_all: bool = True
) -> list[str]:
    """Lines to show before training.

    Args:
        others: The held-out sets by name, such as "test".
        ordered: Whether (a, b) and (b, a) are different pairs. By default the task decides.
        is_all: There is nothing to learn from but `train`.
    """
    warnings = []
    counts = label_counts(train)
    if len(np.unique(train.labels)) == 1:
        warnings.append(
            f"Every training pair has the same label, {_only_label(train)}, so there is nothing to "
            "learn. Add pairs with other labels."
        )
    elif train.task.kind != "similarity":
        rare = [f"{n} of {quoted(name)}" for name, n in counts.items() if n < FEW_OF_A_LABEL]
        if rare and len(train) >= FEW_PAIRS:
            warnings.append(f"Too few training pairs to learn some labels: {listed(rare)}.")
    if len(train) < FEW_PAIRS and is_all:
        warnings.append(
            f"Only {counted(len(train), 'training pair')}. With so few, the model is little more "
            "than a regression on shared words and letters."
        )
    if conflicts := conflicting(train, ordered):
        row = conflicts[0]
        warnings.append(
            f"Conflicting labels on {counted(len(conflicts), 'repeated training pair')}, such as "
            f"{quoted(train.text_a[row])} with {quoted(train.text_b[row])}."
        )
    for name, pairs in others.items():
        if shared := shared_pairs(train, pairs, ordered):
            warnings.append(
                f"The training data holds {shared:,} of the {len(pairs):,} {name} pairs, so the "
                f"{name} figures will look better than they are."
            )
        if len(np.unique(pairs.labels)) == 1:
            warnings.append(
                f"Every {name} pair has the same label, {_only_label(pairs)}, so the {name} "
                "figures will say little."
            )
    return warnings


def label_counts(pairs: Pairs) -> dict[str, int]:
    """Pairs for each label; for similarity, for each fifth of the scale."""
    task = pairs.task
    if task.kind == "similarity":
        scores = np.clip(pairs.labels, task.low, task.high)
        counts, edges = np.histogram(scores, bins=5, range=(task.low, task.high))
        return {f"{edges[i]:g} to {edges[i + 1]:g}": int(n) for i, n in enumerate(counts)}
    found = Counter(pairs.labels.tolist())
    return {name: found[index] for index, name in enumerate(task.classes or ("no", "yes"))}


def duplicates(pairs: Pairs, ordered: bool | None = None) -> int:
    """How many rows repeat an earlier pair."""
    return len(pairs) - len(set(_keys(pairs, ordered)))


def conflicting(pairs: Pairs, ordered: bool | None = None) -> list[int]:
    """The first row of each pair that is repeated with another label."""
    task = pairs.task
    # Graded scores seldom agree exactly.
    tolerance = (task.high - task.low) / 4 if task.kind == "similarity" else 0
    rows = defaultdict(list)
    for row, key in enumerate(_keys(pairs, ordered)):
        rows[key].append(row)
    return [r[0] for r in rows.values() if len(r) > 1 and np.ptp(pairs.labels[r]) > tolerance]


def shared_pairs(first: Pairs, second: Pairs, ordered: bool | None = None) -> int:
    """How many rows of `second` hold a pair that `first` has."""
    known = set(_keys(first, ordered))
    return sum(key in known for key in _keys(second, ordered))


def shared_texts(first: Pairs, second: Pairs) -> int:
    """How many rows of `second` hold a text that `first` has."""
    known = {text for key in _keys(first) for text in key}
    return sum(a in known or b in known for a, b in _keys(second))


def _keys(pairs: Pairs, ordered: bool | None = None) -> list[tuple[str, str]]:
    """The same for pairs that differ only in case, spacing or, where it is no matter, order."""
    ordered = pairs.task.is_ordered(ordered)
    sides = zip(map(folded, pairs.text_a), map(folded, pairs.text_b), strict=True)
    return [(a, b) if ordered or a <= b else (b, a) for a, b in sides]


def _only_label(pairs: Pairs) -> str:
    if pairs.task.kind == "similarity":
        return f"{pairs.labels[0]:g}"
    return quoted(list(label_counts(pairs))[int(pairs.labels[0])])
