"""What the user has decided about rows, whatever their scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from pwim_keras.data.matches import Listed
from pwim_keras.data.pairs import folded
from pwim_keras.data.records import record_of_cells
from pwim_keras.data.sheets import Tables
from pwim_keras.errors import InputError
from pwim_keras.evaluation.known import families_of_matches
from pwim_keras.wording import option, places, quoted


def _no_pairs() -> np.ndarray:
    return np.zeros((2, 0), np.int64)


@dataclass(frozen=True, eq=False)
class Rules:
    """Of two tables, the right one's rows are numbered on from the left one's.

    Attributes:
        together, never: Pairs of rows, `(2, any)`.
        apart, unique: For each such column, a number for each row's value, or -1 for none.
    """

    together: np.ndarray = field(default_factory=_no_pairs)
    never: np.ndarray = field(default_factory=_no_pairs)
    apart: tuple[np.ndarray, ...] = ()
    unique: tuple[np.ndarray, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.together.size or self.never.size or self.apart or self.unique)

    def families(self, rows: int) -> np.ndarray:
        """A number for each row, equal for those that have to be together."""
        return families_of_matches(self.together, rows, None)[0] if rows else np.zeros(0, int)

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


def rules_of(
    tables: Tables,
    labels: Listed | None = None,
    same: Sequence[str] = (),
    apart: Sequence[str] = (),
    unique_in: Sequence[str] = (),
) -> Rules:
    """Raises `InputError` if they contradict each other."""
    offset = np.array([[0], [0 if tables.is_single else len(tables.left)]])
    together = [_no_pairs() if labels is None else labels.matches + offset]
    for name in same:
        values = _numbered(tables, name, "same")
        order = np.argsort(values, kind="stable")[np.sum(values < 0) :]
        pairs = np.stack([order[:-1], order[1:]])
        together.append(pairs[:, np.equal(*values[pairs])])
    rules = Rules(
        np.concatenate(together, axis=1),
        _no_pairs() if labels is None else labels.labelled[:, ~labels.is_match] + offset,
        tuple(_numbered(tables, name, "apart") for name in apart),
        tuple(_numbered(tables, name, "unique_in") for name in unique_in),
    )
    families = rules.families(len(tables.right) + int(offset[1, 0]))
    if (broken := rules.broken(families)).size:
        raise _contradiction(tables, labels, offset, families, broken[:, 0], bool(same))
    return rules


def _numbered(tables: Tables, name: str, role: str) -> np.ndarray:
    known = {"": -1}
    sheets = dict.fromkeys([tables.left, tables.right])
    cells = (cell for own in sheets for cell in own.column(own.chooser.find(name, role)))
    keys = (folded(record_of_cells([cell.strip()])) for cell in cells)
    return np.array([known.setdefault(key, len(known) - 1) for key in keys], np.int64)


def _contradiction(
    tables: Tables,
    labels: Listed | None,
    offset: np.ndarray,
    families: np.ndarray,
    pair: np.ndarray,
    has_same: bool,
) -> InputError:
    joining, parting = [option("same")] * has_same, f"{option('apart')} or {option('unique_in')}"
    if labels is not None:
        rows = labels.labelled + offset
        yes = labels.lines[labels.is_match & (families[rows[0]] == families[pair[0]])]
        no = labels.lines[~labels.is_match & (rows == pair[:, None]).all(axis=0)]
        joining += [f"yes on {places(labels.unit, yes.tolist())} of {labels.name}"] * bool(len(yes))
        parting = f"no on {labels.unit} {no[0]} of {labels.name}" if len(no) else parting
    ids = [*tables.left.ids, *([] if tables.is_single else tables.right.ids)]
    a, b = (quoted(str(ids[row])) for row in pair)
    return InputError(
        f"the rows {a} and {b} are joined by {' and '.join(joining) or 'being one row'}, and "
        f"parted by {parting}. Correct one of these."
    )
