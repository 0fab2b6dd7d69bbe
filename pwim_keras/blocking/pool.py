"""The distinct texts of a list, and their index."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from pwim_keras.blocking.index import Index, all_grams
from pwim_keras.data.pairs import folded
from pwim_keras.data.records import BETWEEN_FIELDS


def plain(text: str) -> str:
    """A value in one field is not the same as that value in another."""
    marked = folded(unicodedata.normalize("NFKC", text).replace(BETWEEN_FIELDS, "\0"))
    return marked.replace(" \0", "\0").replace("\0 ", "\0").rstrip("\0")


class Pool:
    """Texts that differ only in case, spacing or Unicode form count as one, and blank ones as none.

    They are kept sorted, so that nothing which is worked out from them depends on the order of
    rows.

    Args:
        known_grams, known_states: What a saved index has stored of the texts at some positions.

    Attributes:
        rows: The texts as given.
        texts: The distinct ones.
        of_row: For each row, its place in `texts`, or -1 if it is blank.
        find_grams: What makes the n-grams of texts. A job sets it to suit its run.
        first_rows, copies: For each distinct text, the first row that has it, and how many do.
    """

    def __init__(
        self,
        rows: Sequence[str],
        known_grams: sparse.csr_matrix | None = None,
        known_states: Callable[[Sequence[int]], list[np.ndarray]] | None = None,
    ) -> None:
        self.rows, self._known_grams, self.known_states = rows, known_grams, known_states
        self.find_grams: Callable[[Sequence[str]], sparse.csr_matrix] = all_grams
        keys, chosen = list(map(plain, rows)), dict[str, int]()
        for row, key in enumerate(keys):
            if rows[row] <= rows[chosen.setdefault(key, row)]:
                chosen[key] = row
        places = {key: place for place, key in enumerate(sorted(chosen.keys() - {""}))}
        self.chosen_rows = np.array([chosen[key] for key in places], np.int64)
        self.texts = [rows[row] for row in self.chosen_rows.tolist()]
        self.of_row = np.array([places.get(key, -1) for key in keys], np.int64)
        self.copies = np.bincount(self.of_row + 1, minlength=len(places) + 1)[1:]
        self._by_text = np.argsort(self.of_row, kind="stable")[len(rows) - self.copies.sum() :]
        self._starts = self.copies.cumsum() - self.copies
        self.first_rows = self._by_text[self._starts]

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def grams(self) -> sparse.csr_matrix:
        known = self._known_grams
        return self.find_grams(self.texts) if known is None else known[self.chosen_rows]

    @cached_property
    def index(self) -> Index:
        return Index(self.grams)

    def places(self, texts: Sequence[str]) -> np.ndarray:
        """-1 for a text that the pool lacks."""
        known = {plain(text): at for at, text in enumerate(self.texts)}
        return np.array([known.get(plain(text), -1) for text in texts], np.int64)

    def sort_copies(self, ids: Sequence[str]) -> None:
        """So that which of two equal rows gets a link does not depend on the rows' order."""
        rows = self._by_text
        self._by_text = rows[
            np.lexsort((np.array(ids, object)[rows].astype(str), self.of_row[rows]))
        ]

    def know_grams(self, grams: sparse.csr_matrix) -> None:
        self.grams = grams
        self.__dict__.pop("index", None)

    def expand(self, places: np.ndarray, most: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Every row, or the first `most`, of each of these texts; and its owner in `places`."""
        counts = np.minimum(self.copies[places], most or len(self.rows))
        owners = np.repeat(np.arange(len(places)), counts)
        steps = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
        return self._by_text[self._starts[places][owners] + steps], owners
