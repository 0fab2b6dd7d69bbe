"""Which columns of several tables hold the same field, by their values; names are only a hint.

Rows that are alike as wholes are found first, whatever their columns. A column then belongs with
the one in which its values turn up again (Bilke and Naumann 2005).
"""

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pwim_keras.data.pairing import paired_by_values
from pwim_keras.tables.composites import BOTH, EITHER
from pwim_keras.tables.spelling import is_missing, plain

Columns = Mapping[str, Sequence[str]]
_Node = tuple[int, str]  # a table's place, and a column's name
_ROWS, _ASKED, _CHARACTERS, _TABLES_MET = 20_000, 1200, 120, 3
# Shares of trigrams found again, beyond chance: for a whole, for a part, and what a name adds.
_WHOLE, _PART, _SURE, _NAME = 0.25, 0.45, 0.4, 0.25
_CONTACTS = {"e-mail": r".+@.+", "phone": r"(?!\d{4}-\d\d-)(?=.*\d[-) ]+\d|[0+])[-+()\d. ]{8,20}"}


class LineUp(NamedTuple):
    """For each field, its column or columns in each table, or ""; and the columns in doubt."""

    fields: list[list[str]]
    unclear: list[str]


class _Edge(NamedTuple):
    strength: float
    ends: tuple[_Node, _Node]


class _Table:
    def __init__(self, columns: Columns) -> None:
        self.names, rows = [*columns], [*zip(*columns.values(), strict=True)]
        # An order that is random, and the same whatever that of the rows and the columns.
        rows.sort(key=lambda row: sum(zlib.crc32(cell.encode(errors="replace")) for cell in row))
        self.rows = [
            [cell[:_CHARACTERS] * (not is_missing(cell)) for cell in r] for r in rows[:_ROWS]
        ]
        self.samples = {
            name: [*filter(None, (row[at] for row in self.rows[:_ASKED]))]
            for at, name in enumerate(self.names)
        }
        self.contacts = {name: _contact(cells) for name, cells in self.samples.items()}

    @cached_property
    def words(self) -> sparse.csr_matrix:
        def of_row(row: list[str]) -> list[str]:
            numbers = (re.sub(r"\D", "", cell)[-7:] for cell in row)  # a phone, however spaced
            return [*re.findall(r"\w+", " ".join(row).casefold()), *filter(None, numbers)]

        return _hashed(map(of_row, self.rows))

    def squeezed(self, name: str, rows: np.ndarray) -> list[str]:
        at = self.names.index(name)
        return [plain(self.rows[row][at]) for row in rows.tolist()]


def lined_up(given: Sequence[Columns]) -> LineUp:
    """Every column is in one field, if only by itself."""
    tables, edges, places = [*map(_Table, given)], list[_Edge](), dict[_Node, float]()
    for a, b in combinations(range(len(tables)), 2):
        if (a < _TABLES_MET - 1 or b == a + 1) and tables[a].names and tables[b].names:
            edges += _Meeting(tables, a, b).edges(places)
    field_of = {(at, name): [(at, name)] for at, own in enumerate(tables) for name in own.names}
    unclear = []

    def join(one: list[_Node], other: list[_Node]) -> None:
        field_of.update(dict.fromkeys(both := one + other, both))

    for strength, ends in sorted(edges, reverse=True):
        one, other = (field_of[end] for end in ends)
        is_crowded = {at for at, _ in one} & {at for at, _ in other}
        if one is not other and (strength >= _WHOLE or not is_crowded):
            join(one, other)
            names = [name for _, name in ends]
            unclear += names if strength < _SURE and plain(names[0]) != plain(names[1]) else []
    for at, table in enumerate(tables):  # a second phone, which no other table has
        for name, first in product(table.names, repeat=2):
            one, own = field_of[at, name], field_of[at, first]
            is_spare = len(one) == 1 < len(own) and sum(place == at for place, _ in own) == 1
            if is_spare and table.contacts[name] == table.contacts[first] != "":
                join(own, one)

    def spelt(at: int, nodes: list[_Node]) -> str:
        own = sorted((each for each in nodes if each[0] == at), key=lambda n: places.get(n, 9))
        contacts = {tables[at].contacts[name] for _, name in own}
        is_either = len(own) == 2 and len(contacts) == 1 and "" not in contacts
        return (EITHER if is_either else BOTH).join(name for _, name in own)

    fields = {id(nodes): nodes for nodes in field_of.values()}.values()
    found = [[spelt(at, nodes) for at in range(len(tables))] for nodes in fields]
    return LineUp(found, [*dict.fromkeys(unclear)])


class _Meeting:
    """Two tables, by the pairs of their rows that are most alike."""

    def __init__(self, tables: Sequence[_Table], a: int, b: int) -> None:
        self._tables, self._places = tables, (a, b)
        rows, self._weights = _alike_rows(tables[a], tables[b])
        self._texts = {
            (at, name): tables[at].squeezed(name, own)
            for at, own in zip((a, b), rows, strict=True)
            for name in tables[at].names
        }
        self._grams = {node: _hashed(map(_trigrams, own)) for node, own in self._texts.items()}

    def edges(self, places: dict[_Node, float]) -> Iterator[_Edge]:
        """`places` gets where each part stands within its whole."""
        left, right = ([(at, name) for name in self._tables[at].names] for at in self._places)
        pairs = [*product(left, right)]
        inside = {(a, b): self._inside(a, b) for a, b in (*pairs, *product(right, left))}
        both = {(a, b): (inside[a, b] * inside[b, a]) ** 0.5 for a, b in pairs}
        twins = {(a, b) for a, b in pairs if plain(a[1]) == plain(b[1])}
        partners = {node: list[_Node]() for node in self._texts}
        for a, b in sorted(pairs, key=lambda pair: -both[pair] - _NAME * (pair in twins)):
            part, whole = (a, b) if partners[b] else (b, a)
            if partners[a] or partners[b]:
                is_found = not partners[part] and self._adds(part, whole, partners)
                strength = max(inside[part, whole], _SURE) * is_found
            else:
                part, whole = (a, b) if inside[a, b] > inside[b, a] else (b, a)
                strength = both[a, b] + _NAME * ((a, b) in twins and both[a, b] > 0.05)
            if strength >= _WHOLE:
                partners[a].append(b)
                partners[b].append(a)
                places.update({own: self._place(own, whole) for own in partners[whole][:9]})
                yield _Edge(strength, (a, b))
        # Where the values say nothing, names decide, unless the values showed them to mean nothing.
        misnamed = sum(bool(partners[a] + partners[b]) and b not in partners[a] for a, b in twins)
        for a, b in sorted(twins) if misnamed <= len(twins) / 3 else ():
            if not partners[a] + partners[b]:
                partners[a], partners[b] = [b], [a]
                yield _Edge(0.2, (a, b))
        free = [
            {n: cells for n, cells in self._tables[at].samples.items() if not partners[at, n]}
            for at in self._places
        ]
        for own in paired_by_values(*free):
            yield _Edge(0.1, ((self._places[0], own.left), (self._places[1], own.right)))

    def _inside(self, part: _Node, whole: _Node, known: Sequence[_Node] = ()) -> float:
        """The share of `part`'s trigrams that `whole` has and the `known` lack, beyond chance."""
        if (self._contact(part) == "e-mail") != (self._contact(whole) == "e-mail"):
            return 0.0  # an address holds a name, and is not one
        own, other = self._grams[part], self._grams[whole]
        sizes, weights = own.getnnz(axis=1), self._weights * (other.getnnz(axis=1) > 0)
        weights = weights * (sizes > 0)
        if not weights.any():
            return 0.0
        for each in known:
            own = own - own.multiply(self._grams[each])
        found, by_chance = (
            weights @ (own.multiply(each).sum(axis=1).A1 / sizes.clip(1)) / weights.sum()
            for each in (other, other[np.roll(np.arange(len(sizes)), 1)])
        )
        support = np.count_nonzero(weights > 0.02 * self._weights.max())
        return max(found - by_chance, 0) / (1.05 - by_chance) * support / (support + 1)

    def _adds(self, part: _Node, whole: _Node, partners: Mapping[_Node, list[_Node]]) -> bool:
        """Whether it accounts for some of `whole` that the other parts do not."""
        known = partners[whole]
        if any(len(partners[own]) > 1 or re.search("[+|]", own[1] + part[1]) for own in known):
            return False
        is_second = self._contact(part) == self._contact(whole) != ""
        least = 0.1 if is_second else _PART
        return self._inside(part, whole) >= least and self._inside(whole, part, known) >= 0.04

    def _place(self, part: _Node, whole: _Node) -> float:
        texts = zip(self._texts[part], self._texts[whole], strict=True)
        found = [text.find(own[:3]) / len(text) for own, text in texts if own and own[:3] in text]
        return float(np.median(found)) if found else 1.0

    def _contact(self, node: _Node) -> str:
        return self._tables[node[0]].contacts[node[1]]


def _alike_rows(left: _Table, right: _Table) -> tuple[np.ndarray, np.ndarray]:
    """Some rows of the smaller, each with its nearest: `(2, pairs)`. And how much each counts."""
    from sklearn.feature_extraction.text import TfidfTransformer
    from sparse_dot_topn import sp_matmul_topn

    step = 1 if len(left.rows) <= len(right.rows) else -1
    few, many = (left.words, right.words)[::step]
    weighing = TfidfTransformer().fit(sparse.vstack([few, many]))
    best = sp_matmul_topn(weighing.transform(few[:_ASKED]), weighing.transform(many).T, 1).tocoo()
    return np.stack([best.row, best.col])[::step], best.data**4


def _hashed(rows: Iterator[list[str]]) -> sparse.csr_matrix:
    from sklearn.feature_extraction import FeatureHasher

    found = FeatureHasher(2**18, input_type="string", alternate_sign=False).transform([[], *rows])
    return found[1:].sign()


def _trigrams(text: str) -> list[str]:
    return [text[at : at + 3] for at in range(max(len(text) - 2, bool(text)))]


def _contact(cells: Sequence[str]) -> str:
    for kind, pattern in _CONTACTS.items():
        if sum(bool(re.fullmatch(pattern, cell)) for cell in cells) > 0.6 * len(cells):
            return kind
    return ""
