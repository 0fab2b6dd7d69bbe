"""Term frequencies: the rows that hold each value, word and trigram that is nobody's own."""

from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pwim_keras.blocking import holders
from pwim_keras.blocking.holders import Role
from pwim_keras.fields.facts import LAST_TERM, Facts
from pwim_keras.fields.kinds import KINDS
from pwim_keras.fields.values import FIELDS, SORTS, Parsed, Sort

_SHORT_CODE = 6


class Tally(NamedTuple):
    """Of a block of rows."""

    terms: np.ndarray
    rows: np.ndarray  # that hold each
    seen: np.ndarray  # terms again, each once for each of its first few rows
    seen_in: np.ndarray
    sketches: np.ndarray  # by row and field, as are the next two
    values: np.ndarray  # their terms, or -1
    is_short: np.ndarray

    @classmethod
    def of(cls, values: Parsed, facts: Facts, first_row: int) -> "Tally":
        count, of_record = len(values.term), values.of_record
        owners = np.r_[np.arange(count), values.word_owner, values.gram_owner]
        every = np.r_[values.term, values.word_term, values.gram_term]
        terms, places = np.unique(every, return_inverse=True)
        starts = np.arange(len(of_record) + 1) * of_record.shape[1]
        has = sparse.csr_matrix((np.ones(of_record.size, bool), of_record.ravel(), starts))
        holds = has @ sparse.csr_matrix((values.present[owners], (owners, places)), dtype=bool)
        term, row = holders.first_rows(holds)
        is_code = facts.kinds[values.field] == KINDS.index("code")
        is_word = np.bincount(values.word_owner, minlength=count) < 2
        of_values = (
            holders.sketches(values.gram_term, values.gram_owner, count),
            np.where(values.present, values.term, -1),
            np.where(is_code, np.diff(values.code_starts) < _SHORT_CODE, is_word),
        )
        by_cell = (each[of_record] for each in of_values)
        return cls(terms, holds.getnnz(axis=0), terms[term], row + first_row, *by_cell)


def with_frequencies(facts: Facts, tallies: list[Tally]) -> Facts:
    """From blocks of rows in a random order. The terms that `facts` has are placeholders."""
    whole = Tally(*map(np.concatenate, zip(*tallies, strict=True)))
    terms, places = np.unique(whole.terms, return_inverse=True)
    rows, is_filled = np.bincount(places, whole.rows), whole.values >= 0
    filled, (field, sort) = is_filled.sum(axis=0), np.divmod(terms % (FIELDS * SORTS), SORTS)
    is_short = np.sum(whole.is_short & is_filled, axis=0) > filled / 2
    roles = [_role(KINDS[kind], short) for kind, short in zip(facts.kinds, is_short, strict=True)]
    # A category, such as "32 GB", names no one where a more varied field does.
    is_category = facts.kinds == KINDS.index("category")
    if Role.NAME in compress(roles, ~is_category):
        roles = [Role.LABEL if own else role for role, own in zip(roles, is_category, strict=True)]
    copies = (rows[np.searchsorted(terms, whole.values)] * is_filled).astype(np.int32)
    # Trigrams of digits are evenly spread, so any excess would spell a number out. A field gets
    # one figure for them all.
    is_pooled = (sort == Sort.TRIGRAM) & (facts.kinds[field] > KINDS.index("e-mail"))
    logs, sums = (
        np.bincount(field, rows * is_pooled * each, len(roles))
        for each in (np.log(np.maximum(rows, 1)), 1)
    )
    usual = np.ones((len(roles), SORTS))
    usual[:, Sort.TRIGRAM] = np.exp(logs / np.maximum(sums, 1))
    seen = np.stack([np.searchsorted(terms, whole.seen), whole.seen_in])
    cells = holders.Cells(whole.sketches, copies, roles)
    found = holders.frequencies(rows * ~is_pooled, field, seen, cells)
    kept = (found > 0) | np.isin(terms, facts.terms)
    return facts.learned(
        terms=np.r_[terms[kept], LAST_TERM],
        term_frequencies=np.r_[found[kept], 1],
        usual_frequencies=usual,
        filled=filled,
    )


def _role(kind: str, is_short: bool) -> Role:
    if kind in ("name", "free text", "category"):
        return Role.LABEL if is_short else Role.NAME
    if kind in ("date", "amount") or (kind == "code" and is_short):
        return Role.NUMBER
    return Role.PLACE if kind == "coordinate" else Role.KEY
