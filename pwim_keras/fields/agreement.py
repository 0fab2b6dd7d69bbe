"""Agreement levels and match weights (Fellegi and Sunter 1969): evidence in its table's light."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from pwim_keras.fields.comparisons import CHANNELS, Evidence, WholePair
from pwim_keras.fields.facts import (
    DEPTHS,
    LEVELS,
    Facts,
    LabelTerms,
    LevelShares,
    TableSummary,
    WordShares,
)

# The lower edges of the levels: by likeness after that of an exact match, and by closeness in rank.
_LIKENESS, _CLOSENESS = (0.85, 0.7, 0.55, 0.4, 0.2), (0.81, 0.62, 0.46, 0.32, 0.19, 0.09)
_SHARES, _BLANK = len(LevelShares._fields), Facts.blank(1)
# Of `Weighed`. A cell has three match weights, and a pair three sums of them. A cell's inputs stand
# in the order in which they were added, so that a stored judge can read the start of them.
_FIRST_CHANNELS, _SECOND_CHANNELS = 48, 79
_WIDTHS = [
    _FIRST_CHANNELS,
    2 * _SHARES + 3 + _BLANK.field_summary.size,
    len(WordShares._fields) + _BLANK.field_signals.size,
    _SECOND_CHANNELS - _FIRST_CHANNELS,
    2 * len(DEPTHS),
    len(CHANNELS) - _SECOND_CHANNELS,
]
FIRST_CELL_WIDTH, CELL_WIDTH = sum(_WIDTHS[:2]), sum(_WIDTHS)
OF_THE_TABLE = np.repeat([False, True, True, False, True, False], _WIDTHS)
PAIR_WIDTH = len(WholePair._fields) + 3 + _BLANK.table_summary.size


class Weighed(NamedTuple):
    """The inputs of `FieldJudge`; and for each cell, its `LabelTerms`."""

    cells: tf.Tensor
    pair: tf.Tensor
    pairs: tf.Tensor
    label_terms: tf.Tensor


def agreement_levels(found: Evidence) -> tf.Tensor:
    """Each cell's places among all fields' levels, by spelling and as a number: `(cells, 2)`."""

    def level(name: str, edges: tuple[float, ...]) -> tf.Tensor:
        is_below = tf.less(found.channel(name)[:, None], edges)
        return tf.reduce_sum(tf.cast(is_below, tf.int32), axis=1)

    spelt = tf.where(found.channel("exact") > 0, 0, 1 + level("likeness", _LIKENESS))
    own = tf.stack([spelt, level("close_in_rank", _CLOSENESS)], axis=1)
    return (tf.expand_dims(found.field, 1) * 2 + [0, 1]) * LEVELS + own


def word_levels(found: Evidence) -> tf.Tensor:
    """Each cell's place among all fields' levels by words: the first of these that it fits."""

    def has(name: str) -> tf.Tensor:
        return tf.greater(found.channel(name), 0)

    both_ways = has("least_foreign_common") | has("least_foreign_rare")
    ways = [
        (6, has("least_foreign_numbers")),  # one number for another
        (5, has("least_foreign_common") | has("least_common_slips")),  # one variant for another
        (4, both_ways | (has("most_foreign_common") & has("most_foreign_rare"))),
        (3, has("most_foreign_common")),  # a common word more
        (2, has("most_foreign_rare")),
        (1, has("most_common_slips") | has("most_rare_slips")),
    ]
    level = tf.reduce_max([at * tf.cast(fits, tf.int32) for at, fits in ways], axis=0)
    return level + tf.multiply(found.field, LEVELS)


def weighed(found: Evidence, facts: Facts) -> Weighed:
    count, exact, is_number = tf.shape(found.pairs)[0], *map(found.channel, ("exact", "is_number"))
    levels = agreement_levels(found)
    shares = tf.gather(tf.reshape(facts.level_shares, [-1, _SHARES]), levels)
    closest = tf.gather_nd(facts.closest_shares, tf.stack([found.field, levels[:, 0] % LEVELS], 1))
    shares = shares[:, 0], shares[:, 1] * is_number[:, None]
    spelt, near = (LevelShares(*tf.unstack(each, axis=1)) for each in shares)
    # A match weight is log m - log u. For an exact match, u is the value's own term frequency.
    by_spelling = spelt.m - tf.where(exact > 0, -10 * found.channel("rarity"), spelt.u)
    by_number = near.m - near.u
    weight = tf.where(is_number > exact, tf.maximum(by_spelling, by_number), by_spelling)
    signed = tf.stack([tf.nn.relu(weight), tf.nn.relu(-weight)], axis=1)
    sums = tf.math.unsorted_segment_sum(signed, found.pair, count)  # for a match, and against
    table = TableSummary(*tf.unstack(facts.table_summary, len(TableSummary._fields)))
    prior = 10 * (table.log_matches_a_row - table.log_rows)
    of_cells = [
        found.cells[:, :_FIRST_CHANNELS],
        *(each / 5 for each in (*shares, tf.stack([by_spelling, by_number, weight], axis=1))),
        tf.gather(facts.field_summary, found.field),
        tf.gather(tf.reshape(facts.word_shares, [-1, len(WordShares._fields)]), word_levels(found))
        / 5,
        tf.gather(facts.field_signals, found.field),
        found.cells[:, _FIRST_CHANNELS:_SECOND_CHANNELS],
        tf.math.log(closest + 0.02) / 2,
        tf.sqrt(1 - tf.gather(facts.closest_shares[:, 1], found.field)),
        found.cells[:, _SECOND_CHANNELS:],
    ]
    of_pairs = [
        found.pairs,
        tf.math.log1p(sums / 3),
        tf.tanh((sums[:, :1] - sums[:, 1:] + prior) / 12),
        tf.tile(facts.table_summary[None], [count, 1]),
    ]
    close = tf.maximum(found.channel("likeness"), tf.minimum(found.channel("close_in_rank"), 1))
    terms = LabelTerms(tf.ones_like(close), close, close**3, exact)
    return Weighed(tf.concat(of_cells, 1), found.pair, tf.concat(of_pairs, 1), tf.stack(terms, 1))
