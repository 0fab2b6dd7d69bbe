"""What the user has decided about rows, whatever their scores."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from pwim_keras.data.text_graph import components


def no_pairs() -> np.ndarray:
    return np.zeros((2, 0), np.int64)


@dataclass(frozen=True, eq=False)
class Rules:
    """Of two tables, the right one's rows are numbered on from the left one's.

    Attributes:
        together, never: Pairs of rows, `(2, any)`.
        apart, unique: For each such column, a number for each row's value, or -1 for none.
    """

    together: np.ndarray = field(default_factory=no_pairs)
    never: np.ndarray = field(default_factory=no_pairs)
    apart: tuple[np.ndarray, ...] = ()
    unique: tuple[np.ndarray, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.together.size or self.never.size or self.apart or self.unique)

    def families(self, rows: int) -> np.ndarray:
        """A number for each row, equal for those that have to be together."""
        return components(self.together, rows)

    def forbid(self, cluster: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Given each row's cluster, which of these pairs of clusters may not merge."""
        count = int(max(cluster.max(), ends.max(initial=0))) + 1
        keys = [np.sort(each, axis=0).T @ [count, 1] for each in (ends, cluster[self.never])]
        barred = np.isin(*keys)
        for values in self.apart:
            held = np.full(count, -1)
            np.maximum.at(held, cluster, values)
            a, b = held[ends]
            barred |= (a != b) & (np.minimum(a, b) >= 0)
        for values in self.unique:
            rows = np.flatnonzero(values >= 0)
            cells = np.ones(len(rows)), (cluster[rows], values[rows])
            holds = sparse.csr_array(cells, (count, len(values)))
            barred |= holds[ends[0]].multiply(holds[ends[1]]).sum(axis=1) > 0
        return barred

    def broken(self, cluster: np.ndarray) -> np.ndarray:
        """Pairs of rows of one cluster that may not be: at least one for each such cluster."""
        found = [self.never[:, np.equal(*cluster[self.never])]]
        for columns, is_wrong in ((self.apart, np.not_equal), (self.unique, np.equal)):
            for values in columns:
                order = np.lexsort((values, cluster))
                order = order[values[order] >= 0]
                pairs = np.stack([order[:-1], order[1:]])
                found.append(pairs[:, np.equal(*cluster[pairs]) & is_wrong(*values[pairs])])
        return np.concatenate(found, axis=1)
