"""Which words of the training text are nobody's own."""

from collections.abc import Sequence

import numpy as np
import regex
from scipy import sparse

from pwim_keras.blocking import holders
from pwim_keras.blocking.holders import Role
from pwim_keras.blocking.index import all_grams
from pwim_keras.data.records import cells_of

# An e-mail address or a long number is somebody's, in however many unlike texts it stands.
_KEY = regex.compile(r".*(.@.|(\p{N}\P{N}*){6}).*")


def are_shared(
    words: Sequence[bytes], texts: Sequence[str], in_text: sparse.csr_array, fields: int
) -> np.ndarray:
    """For each of `words`, which are the columns of `in_text`. `texts` are distinct."""
    order, fields = holders.shuffled(texts), max(fields, 1)
    sketches, copies, roles = [], [], []
    records = (cells_of(texts[at], fields) for at in order.tolist())
    for cells in zip(*records, strict=True):
        values, places, counts = np.unique(np.array(cells, object), False, True, True)
        grams = all_grams(values.tolist()).tocoo()
        sketches.append(holders.sketches(grams.col, grams.row, len(values))[places])
        copies.append((counts * (grams.getnnz(axis=1) > 0))[places])
        roles.append(_role(values[:: len(values) // 1000 + 1]) if fields > 1 else Role.NAME)
    holds = sparse.csr_matrix(in_text[order])
    rows = holds.getnnz(axis=0) * [not _KEY.fullmatch(word.decode()) for word in words]
    known = holders.Cells(np.stack(sketches, axis=1), np.stack(copies, axis=1), roles)
    return holders.frequencies(rows, np.full(len(rows), -1), holders.first_rows(holds), known) > 0


def _role(values: np.ndarray) -> Role:
    if np.mean([" " in value.strip() for value in values]) > 0.5:
        return Role.NAME
    return Role.KEY if np.mean([bool(_KEY.fullmatch(own)) for own in values]) > 0.5 else Role.LABEL
