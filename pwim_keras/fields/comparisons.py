"""The library of comparisons: what two values of one field have in common.

To add one, write a function of `Cells` and give it the last line of `COMPARISONS`. A stored
judge reads only the channels that it was trained on, so then train the shipped start again.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from pwim_keras.fields.cells import Cells, MatchedWords, ordered
from pwim_keras.fields.values import Values

# Each is `(cells,)` and near 1 at most.
Channels = list[tf.Tensor]


def exact_match(cells: Cells) -> Channels:
    return [tf.cast(cells.equal, tf.float32)]


def rarity(cells: Cells) -> Channels:
    """A tenth of -log u for an exact match on the rarer value, by its term frequency."""
    return [tf.maximum(*cells.both(cells.values.rarity)) / 10]


def likeness(cells: Cells) -> Channels:
    """By letters, by trigrams, or by the words of both: whichever finds the values most alike."""
    by_words = tf.minimum(*(_share(side.near_weight, side) for side in cells.words))
    by_letters, by_trigrams = cells.or_if_equal(_spelling_shares(cells), [1, 1])
    return [tf.reduce_max([1.25 * by_letters - 0.25, by_trigrams, by_words], axis=0)]


def distance(cells: Cells) -> Channels:
    """How close two numbers are: by the share of the field between them, by ratio, and outright."""
    a, b = (each[:, 0] for each in cells.both(cells.values.numbers))
    ranks, apart = cells.both(cells.values.rank), tf.abs(a - b)
    is_number = ~tf.math.is_nan(apart)
    gaps = tf.abs(ranks[0] - ranks[1]), apart / (tf.abs(a) + tf.abs(b) + 1e-9), apart / 1e3
    close = [
        tf.where(is_number, -tf.math.log(tf.cast(tf.minimum(gap, 1), tf.float32) + least) / 10, 0.0)
        for gap, least in zip(gaps, (1e-5, 1e-5, 1e-6), strict=True)
    ]
    return [close[0], tf.cast(is_number, tf.float32), *close[1:]]


def swapped_date(cells: Cells) -> Channels:
    a, b = cells.both(cells.values.numbers)
    is_swapped = (a[:, 0] != b[:, 0]) & (a[:, 1] == b[:, 0]) & (b[:, 1] == a[:, 0])
    return [tf.cast(is_swapped, tf.float32)]


def term_frequency(cells: Cells) -> Channels:
    counts = (count / 5 for count in cells.both(cells.values.log_frequency))
    return [exact_match(cells)[0] * rarity(cells)[0], *ordered(*counts)]


def length(cells: Cells) -> Channels:
    lengths = cells.both(cells.values.code_starts[1:] - cells.values.code_starts[:-1])
    return ordered(*(tf.math.log(tf.cast(each, tf.float32)) / 3 for each in lengths))


def spelling(cells: Cells) -> Channels:
    return cells.or_if_equal(_spelling_shares(cells), [1, 1])


def shared_trigrams(cells: Cells) -> Channels:
    shared, least, most = cells.trigrams
    found = tf.concat([shared / least, shared / most, tf.math.log1p(shared) / 6], axis=1)
    return cells.or_if_equal(tf.unstack(found, 6, 1), [1] * 6)


def few_edits(cells: Cells) -> Channels:
    edits, shorter, longer = cells.edits
    return cells.or_if_equal([edits == 1, edits == 2, edits == longer - shorter], [0, 0, 1])


def containment(cells: Cells) -> Channels:
    texts = [tf.gather(cells.values.squeezed, own) for own in cells.differing]
    size = tf.minimum(*map(tf.strings.length, texts))
    starts = [tf.zeros_like(size), -size]
    found = [tf.equal(*(tf.strings.substr(text, at, size) for text in texts)) for at in starts]
    return cells.or_if_equal(found, [1, 1])


def matched_words(cells: Cells) -> Channels:
    """The `_OF_A_SIDE`: first the lesser of each, and then the greater."""

    def of_side(side: MatchedWords) -> tf.Tensor:
        weights = side.near_weight, side.exact_weight, side.weight_in_any_field
        channels = [
            *(_share(weight, side) for weight in (*weights, side.weight_with_initials)),
            tf.math.log1p(side.words) / 2,
            tf.math.log1p(tf.nn.relu(side.words - side.near_words)),
            tf.minimum(side.unmatched_numbers, 2) / 2,
            side.first_word_matched,
            side.rarest_unmatched / 10,
        ]
        return tf.stack(channels)

    return tf.unstack(tf.concat(ordered(*map(of_side, cells.words)), axis=0))


def shared_words(cells: Cells) -> Channels:
    a, b = cells.words
    return [
        tf.math.log1p(a.near_weight + b.near_weight) / 4,
        tf.minimum(a.matched_numbers + b.matched_numbers, 4) / 4,
        tf.maximum(a.rarest_exact, b.rarest_exact) / 10,
        tf.maximum(a.rarest_matched_number, b.rarest_matched_number) / 10,
    ]


def differing_words(cells: Cells) -> Channels:
    """The `_DIFFERING`: first the lesser of each, and then the greater."""

    def of_side(side: MatchedWords) -> tf.Tensor:
        found = tf.math.log1p(tf.stack([getattr(side, name) for name in _DIFFERING.split()]))
        return found * tf.cast(~cells.equal, tf.float32)

    return tf.unstack(tf.concat(ordered(*map(of_side, cells.words)), axis=0))


def shared_by_frequency(cells: Cells) -> Channels:
    return [tf.math.log1p(tf.minimum(*(getattr(s, name) for s in cells.words))) for name in _SHARED]


def negation(cells: Cells) -> Channels:
    a, b = (each[:, 0] for each in cells.both(cells.values.numbers))
    return [tf.cast((a == -b) & (a != 0), tf.float32)]


def numbering(cells: Cells) -> Channels:
    """Whether all but the digits is the same, as in "flat 3, 7" and "flat 7, 3"; and the digits."""
    a, b = cells.both(cells.values.parts)
    return tf.unstack(tf.cast((a == b) & (a != 0), tf.float32), 2, 1)


def variety(cells: Cells) -> Channels:
    """Distinct trigrams for each character. Any two texts that repeat a few signs are alike."""
    starts = cells.values.gram_starts, cells.values.code_starts
    grams, codes = (tf.cast(own[1:] - own[:-1] + 1, tf.float32) for own in starts)
    return ordered(*cells.both(grams / codes))


_DIFFERING = """foreign_common foreign_rare foreign_numbers foreign_short common_slips rare_slips
slipped_codes commonest_foreign commonest_slip foreign_frequent foreign_codes
rarest_foreign_common short_forms"""
_SHARED = ["shared_rare", "shared_common", "shared_frequent", "shared_codes"]
_OF_A_SIDE = """near_words exact_words words_in_any_field words_with_initials words unmatched_words
unmatched_numbers first_word_matched rarest_unmatched"""
_TRIGRAMS = "of_shorter", "of_longer", "shared"
# Each comparison, with the names of its channels.
COMPARISONS: list[tuple[Callable[[Cells], Channels], list[str]]] = [
    (exact_match, ["exact"]),
    (rarity, ["rarity"]),
    (likeness, ["likeness"]),
    (distance, ["close_in_rank", "is_number", "close_in_ratio", "close_outright"]),
    (swapped_date, ["day_and_month_swapped"]),
    (term_frequency, ["rarity_if_exact", "least_frequency", "most_frequency"]),
    (length, ["least_length", "most_length"]),
    (spelling, ["unedited_share", "trigram_cosine"]),
    (shared_trigrams, [f"{own}trigrams_{name}" for name in _TRIGRAMS for own in ("", "digit_")]),
    (few_edits, ["one_edit", "two_edits", "only_insertions"]),
    (containment, ["is_prefix", "is_suffix"]),
    (matched_words, [f"{end}_{name}" for end in ("least", "most") for name in _OF_A_SIDE.split()]),
    (shared_words, ["shared_weight", "shared_numbers", "rarest_word", "rarest_number"]),
    (differing_words, [f"{end}_{n}" for end in ("least", "most") for n in _DIFFERING.split()]),
    (shared_by_frequency, _SHARED),
    (negation, ["is_negated"]),
    (numbering, ["same_letters", "same_digits"]),
    (variety, ["least_variety", "most_variety"]),
]
CHANNELS = [name for _, names in COMPARISONS for name in names]


class WholePair(NamedTuple):
    """What is compared of two whole records. A record's weight is the sum of its rarities."""

    compared_weight: tf.Tensor
    least_weight: tf.Tensor
    most_weight: tf.Tensor
    compared_share: tf.Tensor
    fields_of_one: tf.Tensor
    fields_of_both: tf.Tensor
    is_copy: tf.Tensor
    least_words_in_any_field: tf.Tensor
    most_words_in_any_field: tf.Tensor


class Evidence(NamedTuple):
    """Of some pairs, as tensors or arrays. It is the same if the two records are swapped."""

    cells: Any  # (cells, CHANNELS)
    pair: Any  # of each cell
    field: Any
    pairs: Any  # (pairs, WholePair)
    cut: Any  # 1 if a value was not read to its end; 2 if all that differs may lie past there

    def channel(self, name: str) -> Any:
        return self.cells[:, CHANNELS.index(name)]

    def part(self, pairs: np.ndarray, fields: np.ndarray) -> "Evidence":
        """Of the pairs and the fields that two masks choose."""
        cells = pairs[self.pair] & fields[self.field]
        pair = (np.cumsum(pairs, dtype=np.int32) - 1)[self.pair[cells]]
        own = self.cells[cells], pair, self.field[cells]
        return Evidence(*own, self.pairs[pairs], self.cut[pairs])


def compare(values: Values, rows_a: tf.Tensor, rows_b: tf.Tensor) -> Evidence:
    cells, found = Cells(values, rows_a, rows_b), dict[str, tf.Tensor]()
    for comparison, names in COMPARISONS:
        found.update(zip(names, comparison(cells), strict=True))

    def fields_where(is_so: tf.Tensor) -> tf.Tensor:
        return tf.math.log1p(tf.reduce_sum(tf.cast(is_so, tf.float32), axis=1)) / 2

    held = [tf.gather(values.rarity, side) for side in cells.records]
    totals = [tf.reduce_sum(each, axis=1) for each in held]
    compared = tf.reduce_sum(tf.minimum(*held), axis=1)
    sides = zip(cells.has, cells.records, strict=True)
    differ = tf.not_equal(*(tf.where(has, tf.gather(values.term, own), 0) for has, own in sides))
    least_weight, most_weight = ordered(*(tf.math.log1p(total) / 3 for total in totals))
    whole = WholePair(
        tf.math.log1p(compared) / 3,
        least_weight,
        most_weight,
        compared / (tf.minimum(*totals) + 1e-3),
        fields_where(cells.has[0] != cells.has[1]),
        fields_where(cells.has[0] & cells.has[1]),
        tf.cast(~tf.reduce_any(differ, axis=1), tf.float32),
        *ordered(*(share for _, share in cells.aligned)),
    )
    is_cut = tf.logical_or(*(tf.gather(values.cut, side) for side in cells.records))
    is_blind = tf.gather_nd(is_cut, cells.places) & ~cells.equal & (found["likeness"] > 0.9)
    blind = tf.math.unsorted_segment_sum(tf.cast(is_blind, tf.int32), cells.pair, tf.size(rows_a))
    cut = tf.cast(tf.reduce_any(is_cut & differ, axis=1), tf.int32) + tf.sign(blind)
    return Evidence(
        tf.stack([*found.values()], 1), cells.pair, cells.field, tf.stack(whole, 1), cut
    )


def _spelling_shares(cells: Cells) -> Channels:
    """Of the differing cells: the letters that need no edit, and the trigrams' cosine."""
    (edits, _, longer), (shared, least, most) = cells.edits, cells.trigrams
    return [1 - edits / longer, (shared / tf.sqrt(least * most))[:, 0]]


def _share(weight: tf.Tensor, side: MatchedWords) -> tf.Tensor:
    return weight / (side.weight + 1e-3)
