"""Examples with categories: split first, and only then made into pairs, so that nothing leaks."""

from dataclasses import replace

import numpy as np

from pwim_keras.blocking.nearest import TO_RANK, nearest
from pwim_keras.blocking.pool import Pool
from pwim_keras.config import Config
from pwim_keras.data.examples import Examples
from pwim_keras.data.pairs import Pairs
from pwim_keras.errors import InputError
from pwim_keras.network.supervision.holding_out import FOLDS, dealt, with_folds
from pwim_keras.network.training.job import Data

_FEW_EXAMPLES, _MOST_HELD_OUT = 3_000, 2_000
_LEAST_PAIRS, _MOST_PAIRS, _HARD_AMONG = 6_000, 200_000, 20
# Dev pairs are scored after every epoch, so they get a shorter list than `rank` would give them.
_DEV_SHORTLIST = 50


def from_examples(
    config: Config, train: Examples, dev: Examples | None, test: Examples | None
) -> Data:
    sizes = np.bincount(train.numbers) if len(train) else np.zeros(0)
    if len(sizes) < 2 or sizes.max() < 2:
        raise InputError(
            f"{train.source} needs at least two categories, and more than one example of some. "
            "Check which column holds the category."
        )

    def data(own: Examples, asked: Examples, final: bool) -> Data:
        drawing, held_out = _Drawing(own, config.seed), {"dev": _answerable(asked, own)}
        if final and test is not None:
            held_out["test"] = _answerable(test, own)
        pairs = {
            name: drawing.routed(each, _DEV_SHORTLIST if name == "dev" else TO_RANK)
            for name, each in held_out.items()
        }
        return Data(
            drawing.draw(0),
            pairs["dev"],
            pairs.get("test"),
            draw=drawing.draw,
            examples=own,
            held_out=held_out,
        )

    if dev is not None:
        return data(train, dev, True)
    is_few = len(train) < _FEW_EXAMPLES
    count = FOLDS if is_few else max(round(1 / config.dev_share), len(train) // _MOST_HELD_OUT)
    # Copies of a text stay together.
    pool = Pool(train.texts)
    parts = dealt(train.numbers[pool.first_rows], count, config.seed)[pool.of_row]
    folds = [
        data(
            train.take(np.flatnonzero(parts != at)), train.take(np.flatnonzero(parts == at)), False
        )
        for at in range(FOLDS if is_few else 1)
    ]
    how = (
        f"in {FOLDS} folds" if is_few else f"on {len(folds[0].held_out['dev']):,} held-out examples"
    )
    note = f"The epoch and the thresholds are chosen {how}, and then all examples are trained on."
    return replace(with_folds(data(train, train.take([]), True), folds), notes=(note,))


def _answerable(asked: Examples, known: Examples) -> Examples:
    categories = set(known.categories)
    return asked.take([row for row, name in enumerate(asked.categories) if name in categories])


class _Drawing:
    def __init__(self, examples: Examples, seed: int) -> None:
        self._examples, self._seed, self._pool = examples, seed, Pool(examples.texts)
        self._empty = Pairs([], [], np.zeros(0), source=examples.source, fields=examples.fields)
        self._numbers = examples.numbers
        a, b = self._candidates(examples, _HARD_AMONG)
        self._hard = [
            a[self._numbers[a] != self._numbers[b]],
            b[self._numbers[a] != self._numbers[b]],
        ]

    def draw(self, epoch: int) -> Pairs:
        """Half are of one category, a quarter are look-alikes of two, and a quarter are random."""
        random, numbers = np.random.default_rng([self._seed, epoch]), self._numbers
        quarter = int(np.clip(4 * len(numbers), _LEAST_PAIRS, _MOST_PAIRS)) // 4
        sizes, by_category = np.bincount(numbers), np.argsort(numbers, kind="stable")
        starts, places = sizes.cumsum() - sizes, np.argsort(by_category)
        a = np.resize(random.permutation(np.flatnonzero(sizes[numbers] > 1)), 2 * quarter)
        size, start = sizes[numbers[a]], starts[numbers[a]]
        pairs = [
            np.stack(
                [a, by_category[start + (places[a] - start + random.integers(1, size)) % size]]
            )
        ]
        if len(self._hard[0]):
            pairs.append(np.stack(self._hard)[:, random.integers(len(self._hard[0]), size=quarter)])
        a = random.integers(len(numbers), size=quarter)
        size, start = sizes[numbers[a]], starts[numbers[a]]
        pairs.append(
            np.stack([a, by_category[(start + random.integers(size, len(numbers))) % len(numbers)]])
        )
        a, b = np.concatenate(pairs, axis=1)
        texts = self._examples.texts
        return self._empty.with_rows(
            (texts[row] for row in a), (texts[row] for row in b), numbers[a] == numbers[b]
        )

    def routed(self, asked: Examples, shortlist: int) -> Pairs:
        """Each asked text with its candidates, as a group."""
        own, (a, b) = self._examples, self._candidates(asked, shortlist)
        alone = np.setdiff1d(np.arange(len(asked)), a)  # it still has to count as a wrong answer
        labels = [asked.categories[i] == own.categories[j] for i, j in zip(a, b, strict=True)]
        a, others = np.r_[a, alone], [*(own.texts[row] for row in b), *[""] * len(alone)]
        pairs = self._empty.with_rows(
            (asked.texts[row] for row in a), others, labels + [False] * len(alone)
        )
        return replace(pairs, groups=[f"{asked.categories[row]} {asked.texts[row]}" for row in a])

    def _candidates(self, asked: Examples, k: int) -> tuple[np.ndarray, np.ndarray]:
        queries = self._pool if asked is self._examples else Pool(asked.texts)
        a, b = nearest(queries, self._pool, k).pairs
        rows, owners = queries.expand(a)
        return rows, self._pool.first_rows[b[owners]]
