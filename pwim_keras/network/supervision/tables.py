"""One or two tables, and what is known or can be guessed of which rows match."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from pwim_keras.blocking.nearest import TO_LINK, Candidates, nearest
from pwim_keras.blocking.pool import Pool
from pwim_keras.blocking.siblings import siblings
from pwim_keras.config import Config
from pwim_keras.data.pairs import Pairs, joined
from pwim_keras.data.tables import Tables
from pwim_keras.errors import InputError
from pwim_keras.evaluation.known import Families, families_of_matches
from pwim_keras.network.supervision.holding_out import FOLDS, dealt, with_folds
from pwim_keras.network.supervision.pairs import from_pairs
from pwim_keras.network.training.job import Data
from pwim_keras.wording import option

_NEGATIVES, _MOST_ROWS, _MOST_TEXTS = 10, 10_000, 200_000
# With fewer matches than these, they are cross-validated, and guesses are trained on beside them.
_FEW_TO_SPLIT, FEW_MATCHES = 1_000, 300
_NEAR_COPY = 0.85
# The sure matches of the model of fields, as places in the pools.
Guess = Callable[[Tables], np.ndarray]


class Miner:
    """Pairs of the tables' rows, as places in `left` and `right`, and as `Pairs` to train on."""

    def __init__(self, tables: Tables, config: Config, guess: Guess) -> None:
        self._config, self._is_single = config, tables.is_single
        self._guess = lambda: guess(tables)
        self.left = Pool(tables.left.texts)
        self.right = self.left if tables.is_single else Pool(tables.right.texts)
        name = " and ".join(dict.fromkeys([tables.left.table.name, tables.right.table.name]))
        if min(len(self.left), len(self.right)) < 10:
            raise InputError(f"{name}: a table needs at least 10 different rows to learn from.")
        self._empty = Pairs([], [], np.zeros(0), source=name, fields=tables.fields)

    def from_id_pairs(self, train: Pairs, dev: Pairs | None, test: Pairs | None) -> Data:
        if not train.task.yes_no:
            return self._with_rows(from_pairs(self._config, train, dev, test), None)
        labelled = train if dev is None else joined(train, dev)
        places = self._places(labelled)
        matches, extended = places[:, labelled.labels > 0], None
        if train.labels.sum() < FEW_MATCHES and train.task.kind == "binary":
            guesses = self._guessed_pairs(places)

            def extended(own: Pairs) -> Pairs:
                """The labels are repeated until they are about a quarter of the whole."""
                times = int(np.clip(len(guesses) / (3 * len(own)), 1, 10))
                return joined(*[own] * times, guesses)

        data = from_pairs(self._config, train, dev, test, extended)
        if not data.folds:
            found = self._places(data.dev)[:, data.dev.labels > 0]
            pairs, labels = self._labelled(np.unique(found[0]), matches, TO_LINK)
            # The network knows its training pairs by heart.
            fresh = ~np.isin(
                self._keys(pairs), self._keys(self._places(data.labelled or data.train))
            )
            if labels[fresh].sum() >= 10:
                data = replace(data, candidates=self._pairs(pairs[:, fresh], labels[fresh]))
        return self._with_rows(data, matches)

    def _of_rows(self, rows: np.ndarray) -> np.ndarray:
        matches = np.unique(
            np.stack([self.left.of_row[rows[0]], self.right.of_row[rows[1]]]), axis=1
        )
        matches = matches[
            :, (matches.min(axis=0) >= 0) & ((matches[0] != matches[1]) | (not self._is_single))
        ]
        if matches.shape[1] < 2 * FOLDS:
            raise InputError(
                f"{matches.shape[1]} matches of different rows are too few to learn from. List "
                f"more, or leave out {option('matches')} to learn from the rows alone."
            )
        return matches

    def with_look_alikes(self, rows: np.ndarray) -> Pairs:
        """`(2, matches)` rows of the tables, and the non-matches that are nearest to them."""
        matches = self._of_rows(rows)
        anchors = self._anchors(matches)[0]
        return self._pairs(*self._labelled(anchors, matches, _NEGATIVES, every_match=True))

    def from_matches(self, rows: np.ndarray, test: Pairs | None) -> Data:
        matches = self._of_rows(rows)
        few = matches.shape[1] < FEW_MATCHES
        extra = self._guessed_pairs(matches, whole_rows=True) if few else self._empty
        anchors, families = self._anchors(matches)
        count = FOLDS if len(anchors) < _FEW_TO_SPLIT else round(1 / self._config.dev_share)
        parts = dealt(np.zeros(families.max() + 1), count, self._config.seed)[families]

        def data(own: np.ndarray, held_out: np.ndarray) -> Data:
            dev = self._labelled(anchors[held_out], matches, TO_LINK)
            pairs, labels = self._labelled(anchors[own], matches, _NEGATIVES, every_match=True)
            apart = ~np.isin(self._keys(pairs), self._keys(dev[0]))
            train = self._pairs(pairs[:, apart], labels[apart])
            return Data(joined(train, extra), self._pairs(*dev), test, labelled=train)

        note = f"Mined up to {_NEGATIVES} hard negatives for each of {len(anchors):,} matched rows."
        whole = data(parts > 0, parts == 0)
        if count == FOLDS:
            folds = [data(parts != at, parts == at) for at in range(FOLDS)]
            whole = with_folds(data(parts >= 0, parts < 0), folds)
            note += f" They are cross-validated in {FOLDS} folds, and then all are trained on."
        return self._with_rows(replace(whole, notes=(note,)), matches)

    def from_nothing(self, dev: Pairs | None, test: Pairs | None) -> Data:
        anchors, families = self._anchors(self._guesses)
        if len(np.unique(families)) < 2 * FOLDS:
            raise InputError(
                f"{self._empty.source}: too few rows surely match to train a network on. Leave out "
                "the network's settings, and the model of fields is fitted instead."
            )
        held_out = dealt(np.zeros(families.max() + 1), 5, self._config.seed)[families] == 0
        train = self._pairs(*self._labelled(anchors[~held_out], self._guesses, _NEGATIVES, True))
        guessed = self._pairs(*self._labelled(anchors[held_out], self._guesses, TO_LINK))
        note = (
            f"With no labels, the network learns from {self._guesses.shape[1]:,} pairs that the "
            "model of fields is sure of. Without the network's settings, you get that model itself."
        )
        data = Data(train, dev or guessed, test, (note,), guessed=dev is None)
        return self._with_rows(data, self._guesses)

    def _with_rows(self, data: Data, matches: np.ndarray | None) -> Data:
        """The tables' own rows show which words are rare."""
        texts = self.left.texts + ([] if self._is_single else self.right.texts)
        rows = texts[:: -(-len(texts) // _MOST_TEXTS)]
        folds = tuple(replace(fold, unlabelled=rows) for fold in data.folds)
        is_link = matches is not None and matches.size and not self._is_single
        return replace(
            data,
            siblings=siblings(self.left, self.right, np.asarray(matches)) if is_link else None,
            unlabelled=rows,
            folds=folds,
            best_only=matches is not None and self._one_each(matches),
        )

    def _one_each(self, matches: np.ndarray) -> bool:
        counts = np.unique(np.unique(matches, axis=1)[0], return_counts=True)[1]
        return not self._is_single and bool(len(counts)) and bool(np.mean(counts > 1) < 0.05)

    def _anchors(self, matches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Left rows that have a match, and for each a number that is equal within a cluster."""
        anchors = np.unique(matches if self._is_single else matches[0])
        anchors = np.sort(
            np.random.default_rng(self._config.seed).permutation(anchors)[:_MOST_ROWS]
        )
        return anchors, np.unique(self._families(matches)[0][anchors], return_inverse=True)[1]

    def _families(self, matches: np.ndarray) -> Families:
        return families_of_matches(
            matches, len(self.left), None if self._is_single else len(self.right)
        )

    def _labelled(
        self, anchors: np.ndarray, matches: np.ndarray, k: int, every_match: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """These rows' `k` candidates, each a match if `matches` connects it with its row.

        The list may lack some, so a row that no other claims is left out if it is nearly a copy of
        the known match; and, where rows have several matches, if it is as near as one of those.
        """
        found = self._near(self.left, self.right, anchors, k)
        of_left, of_right = self._families(matches)
        a, b = found.pairs
        labels = of_left[a] == of_right[b]
        both_ways = np.c_[matches, matches[::-1]] if self._is_single else matches
        partner = np.zeros(len(self.left), int)
        partner[both_ways[0]] = both_ways[1]
        grams = self.right.grams
        doubtful = self.right.index.cosines(grams, grams, np.stack([partner[a], b])) >= _NEAR_COPY
        if not self._one_each(matches):
            weakest = np.full(len(self.left), np.inf)
            np.minimum.at(weakest, a[labels], found.shared[labels])
            doubtful |= found.shared >= weakest[a]
        kept = labels | ~doubtful | np.isin(b, both_ways[1])
        pairs, labels = found.pairs[:, kept], labels[kept]
        if every_match:
            own = both_ways[:, np.isin(both_ways[0], anchors)]
            pairs, labels = np.c_[pairs, own], np.r_[labels, np.ones(own.shape[1], bool)]
        first = np.unique(self._keys(pairs), return_index=True)[1]
        return pairs[:, first], labels[first]

    def _near(self, source: Pool, target: Pool, rows: np.ndarray, k: int) -> Candidates:
        """For rising `rows` of `source`. No row is its own candidate."""
        found = nearest(Pool([source.texts[row] for row in rows]), target, k + (source is target))
        found = Candidates(
            np.stack([rows[found.pairs[0]], found.pairs[1]]).astype(np.int64), found.shared
        )
        return found.take(found.pairs[0] != found.pairs[1]) if source is target else found

    @cached_property
    def _guesses(self) -> np.ndarray:
        return self._guess()

    def _guessed_pairs(self, labelled: np.ndarray, whole_rows: bool = False) -> Pairs:
        """What `from_nothing` trains on, less the `labelled` pairs or all pairs of their rows."""
        anchors = self._anchors(self._guesses)[0]
        anchors = (
            np.setdiff1d(anchors, labelled if self._is_single else labelled[0])
            if whole_rows
            else anchors
        )
        pairs, labels = self._labelled(anchors, self._guesses, _NEGATIVES, every_match=True)
        new = ~np.isin(self._keys(pairs), self._keys(labelled))
        return self._pairs(pairs[:, new], labels[new])

    def _places(self, pairs: Pairs) -> np.ndarray:
        """A blank row, which no pool has, counts as the first."""
        return np.maximum([self.left.places(pairs.text_a), self.right.places(pairs.text_b)], 0)

    def _keys(self, pairs: np.ndarray) -> np.ndarray:
        a, b = np.sort(pairs, axis=0) if self._is_single else pairs
        return a.astype(np.int64) * len(self.right) + b

    def _pairs(self, pairs: np.ndarray, labels: np.ndarray) -> Pairs:
        sides = zip((self.left, self.right), pairs.tolist(), strict=True)
        a, b = ([pool.texts[at] for at in places] for pool, places in sides)
        return self._empty.with_rows(a, b, labels)
