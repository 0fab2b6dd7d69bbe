"""What fitting finds out about a table. The network that judges pairs stays as it ships."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from pwim_keras.fields.kinds import KINDS
from pwim_keras.runs import Arrays

# A cell has one of these agreement levels by its spelling, one as a number, and one by its words.
# 0 is the closest.
LEVELS, QUANTILES = 7, 65
# How many of a table's closest pairs are looked at, for each row; and when a count says no more.
DEPTHS, PLENTY = (0.02, 0.1, 0.5, 3), 200
# Room for the comparisons, so that one can be added and stored runs keep their shapes.
_CHANNELS = 128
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


class WordShares(NamedTuple):
    """Logarithms of the shares of some pairs whose words differ in one way in one field."""

    m: Any
    u_of_look_alikes: Any
    of_nearest: Any  # of each row beside its nearest, whatever the verdict
    of_next_nearest: Any  # beside the four after that


class FieldSignals(NamedTuple):
    """What the rows say of a field before any verdict, so that no mistake can feed on itself."""

    close_if_rest_agrees: Any  # among pairs that the other fields would match
    exact_if_rest_agrees: Any
    near_if_rest_agrees: Any  # as a number
    log_rest_agrees: Any
    close_among_nearest: Any
    close_at_random: Any
    near_at_random: Any
    fifth_nearest: Any  # of the whole table: how crowded a row's neighbourhood is
    last_nearest: Any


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
    reading: Any  # (fields,): a `Reading`
    word_shares: Any  # (fields, LEVELS, WordShares)
    field_signals: Any  # (fields, FieldSignals)
    channel_weights: Any  # (fields, CHANNELS): what labels give each comparison
    closest_shares: Any  # (fields, LEVELS, DEPTHS): of the closest pairs, at a level or a worse one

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
            reading=whole,
            word_shares=np.zeros((fields, LEVELS, len(WordShares._fields)), real),
            field_signals=np.zeros((fields, len(FieldSignals._fields)), real),
            channel_weights=np.zeros((fields, _CHANNELS), real),
            closest_shares=np.ones((fields, LEVELS, len(DEPTHS)), real),
        )

    @classmethod
    def of_stored(cls, arrays: Mapping[str, np.ndarray], prefix: str = "") -> "Facts":
        blank = cls.blank(arrays[f"{prefix}kinds"].shape[0]).stored(prefix)
        # Run format 3 lacks those after `label_line`.
        later = {name: blank[name] for name in [*blank][cls._fields.index("label_line") + 1 :]}
        return cls._make({**later, **arrays}[name] for name in blank)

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
