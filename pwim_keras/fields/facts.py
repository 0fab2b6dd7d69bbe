"""What fitting finds out about a table. The network that judges pairs stays as it ships."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from pwim_keras.fields.kinds import KINDS
from pwim_keras.runs import Arrays

# A cell has one of these agreement levels by its spelling, and one as a number. 0 is the closest.
LEVELS, QUANTILES = 7, 65
# Stands after every real term, so that a search always lands inside the array.
LAST_TERM = np.iinfo(np.int64).max


class LevelShares(NamedTuple):
    """Logarithms of the shares of some pairs that agree at one level of one field."""

    m: Any  # of matches
    u: Any  # of random pairs
    u_of_look_alikes: Any  # of candidates that do not match
    m_no_closer: Any  # of matches, at this level or a worse one


class FieldSummary(NamedTuple):
    """What the judge is told about a field, after its kind. Each is scaled to be near 1."""

    filled: Any
    rarity: Any
    exact_among_look_alikes: Any
    m_exact: Any
    m_clash: Any
    log_u_exact: Any
    log_matches_seen: Any
    mean_match_weight: Any
    slips: Any


class TableSummary(NamedTuple):
    """What the judge is told about the table. Logarithms of counts are divided by 10."""

    log_rows: Any
    log_matches_a_row: Any
    rows_with_a_match: Any
    is_judged: Any
    is_link: Any
    log_fields: Any
    nearest: Any
    second_nearest: Any
    nearest_stands_out: Any


class LabelTerms(NamedTuple):
    """Of a cell: what labels can give a weight to, for each field."""

    is_filled: Any
    closeness: Any
    closeness_cubed: Any
    exact: Any


class Facts(NamedTuple):
    """Arrays, or in a graph, tensors. A term is the hash of one field's value, word or trigram."""

    kinds: Any  # (fields,): places in `KINDS`
    day_first: Any  # (fields,)
    used: Any  # (fields,): 0 if matches share the field only by chance
    filled: Any  # (fields,): the rows that have a value
    quantiles: Any  # (fields, QUANTILES): of a field's numbers
    terms: Any  # (terms,), sorted
    term_frequencies: Any  # (terms,): the rows that hold each; 0 marks a placeholder
    level_shares: Any  # (fields, by spelling and as a number, LEVELS, LevelShares)
    field_summary: Any  # (fields, KINDS and FieldSummary)
    table_summary: Any  # (TableSummary,)
    label_weights: Any  # (fields, LabelTerms)
    label_line: Any  # (2,): the scale and the shift that labels give the judges' verdict
    usual_frequencies: Any  # (fields, 3): of a value, trigram and word that `terms` lacks

    @classmethod
    def blank(cls, fields: int) -> "Facts":
        whole, real = np.zeros(fields, np.int32), np.float32
        return cls(
            kinds=whole,
            day_first=whole,
            used=whole + 1,
            filled=np.zeros(fields, real),
            quantiles=np.zeros((fields, QUANTILES)),
            terms=np.array([LAST_TERM]),
            term_frequencies=np.ones(1, real),
            level_shares=np.zeros((fields, 2, LEVELS, len(LevelShares._fields)), real),
            field_summary=np.zeros((fields, len(KINDS) + len(FieldSummary._fields)), real),
            table_summary=np.zeros(len(TableSummary._fields), real),
            label_weights=np.zeros((fields, len(LabelTerms._fields)), real),
            label_line=np.array([1, 0], real),
            usual_frequencies=np.ones((fields, 3), real),
        )

    @classmethod
    def of_stored(cls, arrays: Mapping[str, np.ndarray], prefix: str = "") -> "Facts":
        # Run format 3 lacks the last.
        own = [arrays[prefix + name] for name in STORED_NAMES[:-1]]
        usual = cls.blank(len(own[0])).usual_frequencies
        return cls._make([*own, arrays.get(prefix + STORED_NAMES[-1], usual)])

    def stored(self, prefix: str = "") -> Arrays:
        return {prefix + name: each for name, each in zip(STORED_NAMES, self, strict=True)}

    def learned(self, **changes: Any) -> "Facts":
        """A copy with these arrays, in the types that the graph was traced for."""
        own = {name: np.asarray(each, getattr(self, name).dtype) for name, each in changes.items()}
        return self._replace(**own)


# As runs, indexes and `.keras` files have them.
_STORED_AS = {
    "terms": "keys",
    "term_frequencies": "counts",
    "level_shares": "levels",
    "field_summary": "fields",
    "table_summary": "table",
    "label_weights": "own",
    "label_line": "line",
}
STORED_NAMES = [_STORED_AS.get(name, name) for name in Facts._fields]
