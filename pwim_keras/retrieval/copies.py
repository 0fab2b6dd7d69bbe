"""Collapsing texts that differ only in case, spacing or Unicode form."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pwim_keras.data.pairs import folded


@dataclass(frozen=True, eq=False)
class Copies:
    """The distinct texts of a list. Blank texts are not among them.

    Attributes:
        texts: Each distinct text, as it was first typed.
        first_rows: Where in the list that was.
        of_row: For each text of the list, its place in `texts`, or -1 if it is blank.
    """

    texts: list[str]
    first_rows: np.ndarray
    of_row: np.ndarray


def plain(text: str) -> str:
    return folded(unicodedata.normalize("NFKC", text))


def collapse(texts: Sequence[str]) -> Copies:
    places = {"": -1}
    of_row = np.array([places.setdefault(plain(text), len(places) - 1) for text in texts], np.int64)
    distinct, first_rows = np.unique(of_row, return_index=True)
    first_rows = first_rows[distinct >= 0]
    return Copies([texts[row] for row in first_rows], first_rows, of_row)
