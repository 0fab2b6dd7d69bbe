"""The cells of some pairs: each is a field that both records fill.

A missing value is neither like nor unlike. What several comparisons need is worked out once.
"""

import math
from functools import cached_property
from typing import NamedTuple

import tensorflow as tf

from pwim_keras.fields.values import LEAST_COUNT, Values, listed

_EDITED = 32
# Of unrelated words, few have a higher cosine.
_CHANCE_COSINE, _SHORT_FORM_COSINE = 0.4, 0.6
_FREQUENT = math.log(15)


class MatchedWords(NamedTuple):
    """One side's words in each cell. Each word is matched with the other side's nearest.

    The first five are sums of IDF, and those from `rarest_unmatched` on are maxima. A word is
    foreign if the other record has nothing like it, and a slip if it has it only nearly. It is
    common if several entities hold it, and frequent if about a fifteenth of the rows do.
    """

    weight: tf.Tensor
    near_weight: tf.Tensor
    exact_weight: tf.Tensor
    weight_in_any_field: tf.Tensor
    weight_with_initials: tf.Tensor
    words: tf.Tensor
    near_words: tf.Tensor
    unmatched_numbers: tf.Tensor
    matched_numbers: tf.Tensor
    first_word_matched: tf.Tensor
    foreign_common: tf.Tensor
    foreign_rare: tf.Tensor
    foreign_numbers: tf.Tensor
    foreign_short: tf.Tensor
    common_slips: tf.Tensor
    rare_slips: tf.Tensor
    slipped_codes: tf.Tensor
    foreign_frequent: tf.Tensor
    foreign_codes: tf.Tensor
    short_forms: tf.Tensor
    shared_rare: tf.Tensor
    shared_common: tf.Tensor
    shared_frequent: tf.Tensor
    shared_codes: tf.Tensor
    rarest_unmatched: tf.Tensor
    rarest_exact: tf.Tensor
    rarest_matched_number: tf.Tensor
    commonest_foreign: tf.Tensor
    commonest_slip: tf.Tensor
    rarest_foreign_common: tf.Tensor


class Cells:
    """Of the records at `rows_a` and `rows_b`.

    Attributes:
        records: Each side's values, `(pairs, fields)`; `has` says which are there.
        pair, field: Of each cell.
        sides: Each cell's two values.
        differing: Those of the cells that are not `equal`.
    """

    def __init__(self, values: Values, rows_a: tf.Tensor, rows_b: tf.Tensor) -> None:
        self.values, self._rows = values, (rows_a, rows_b)
        self.records = [tf.gather(values.of_record, rows) for rows in self._rows]
        self.has = [tf.gather(values.present, side) for side in self.records]
        self.places = tf.cast(tf.where(self.has[0] & self.has[1]), tf.int32)
        self.pair, self.field = self.places[:, 0], self.places[:, 1]
        self.sides = [tf.gather_nd(side, self.places) for side in self.records]
        self.equal = tf.equal(*self.both(values.term))
        self._unequal = tf.cast(tf.where(~self.equal), tf.int32)
        self.differing = [tf.gather_nd(side, self._unequal) for side in self.sides]

    def both(self, of_values: tf.Tensor) -> list[tf.Tensor]:
        return [tf.gather(of_values, side) for side in self.sides]

    def or_if_equal(self, of_differing: list[tf.Tensor], usual: list[float]) -> list[tf.Tensor]:
        """Channels of the differing cells, as those of all cells."""
        found = tf.stack([tf.cast(each, tf.float32) for each in of_differing], axis=1)
        every = tf.tile(tf.constant([usual], tf.float32), [tf.size(self.pair), 1])
        return tf.unstack(tf.tensor_scatter_nd_update(every, self._unequal, found), len(usual), 1)

    @cached_property
    def edits(self) -> list[tf.Tensor]:
        """Of the differing cells: Levenshtein's distance, the shorter length and the longer."""
        values, letters, lengths = self.values, [], []
        for own in self.differing:
            places, cell = listed(values.code_starts, own, _EDITED)
            first = tf.gather(values.code_starts, own)
            at = tf.cast(tf.stack([cell, places - tf.gather(first, cell)], axis=1), tf.int64)
            # One row more, since the op refuses an empty batch.
            shape = tf.cast([tf.size(own) + 1, _EDITED], tf.int64)
            letters.append(tf.SparseTensor(at, tf.gather(values.codes, places), shape))
            length = tf.minimum(tf.gather(values.code_starts, own + 1) - first, _EDITED)
            lengths.append(tf.cast(length, tf.float32))
        # Values that differ only further on are still an edit apart.
        edits = tf.maximum(tf.edit_distance(*letters, normalize=False)[:-1], 1.0)
        return [edits, *ordered(*lengths)]

    @cached_property
    def trigrams(self) -> list[tf.Tensor]:
        """Of the differing cells: the weight that is shared, the lesser whole and the greater.

        Each is `(cells, 2)`: of all trigrams, and of those with a digit.
        """
        values = self.values
        (of_a, cell_a), (of_b, cell_b) = (listed(values.gram_starts, own) for own in self.differing)
        grams, cell = tf.concat([of_a, of_b], 0), tf.concat([cell_a, cell_b], 0)
        keys = tf.gather(values.gram_term, grams) % 2_147_483_647 + tf.cast(cell, tf.int64) * 2**31
        # A trigram of b's is shared if it got its number among a's, which come first.
        is_shared = tf.unique(keys).idx[tf.size(of_a) :] < tf.size(of_a)
        weights = tf.where(is_shared[:, None], tf.gather(values.gram_weight, of_b), 0.0)
        shared = tf.math.unsorted_segment_sum(weights, cell_b, tf.size(self.differing[0]))
        totals = (tf.gather(values.gram_total, own) + 1e-3 for own in self.differing)
        return [shared, *ordered(*totals)]

    @cached_property
    def words(self) -> list[MatchedWords]:
        count = len(MatchedWords._fields)
        return [
            MatchedWords(*tf.unstack(tf.gather_nd(side, self.places), count, 1))
            for side, _ in self.aligned
        ]

    @cached_property
    def aligned(self) -> list[tuple[tf.Tensor, tf.Tensor]]:
        """For each side: `(pairs, fields, MatchedWords)`, and its share that any field matches."""
        values, pairs = self.values, tf.size(self._rows[0])
        words = [_padded(values, rows) for rows in self._rows]  # (pairs, m) and (pairs, n)
        ids = [tf.unstack(tf.gather(values.word_ids, own), num=4, axis=-1) for own in words]
        (word_a, field_a, letter_a, initial_a), (word_b, field_b, letter_b, initial_b) = ids

        def equal(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
            return a[:, :, None] == b[:, None]

        vectors = [tf.gather(values.vectors, word + 1) for word in (word_a, word_b)]
        cosine = tf.matmul(*vectors, transpose_b=True)  # (pairs, m, n)
        # 2 marks an equal word, whose cosine is 1 or, with no vector, 0.
        alike = tf.where(equal(word_a, word_b), 2.0, cosine)
        in_field = equal(field_a, field_b)
        has_initial = initial_a[:, :, None] + initial_b[:, None] > 0
        abbreviates = in_field & equal(letter_a, letter_b) & has_initial
        about = [tf.unstack(tf.gather(values.word_facts, own), num=6, axis=-1) for own in words]
        # As "univ" is of "university", and "aa" is not of "aaa".
        is_short_form = tf.abs(about[0][-1][:, :, None] - about[1][-1][:, None]) > 1
        is_short_form &= in_field & equal(letter_a, letter_b) & (cosine > _SHORT_FORM_COSINE)
        within, fields, sides = tf.where(in_field, alike, 0.0), tf.shape(values.of_record)[1], []
        for own, field, axis in ((words[0], field_a, 2), (words[1], field_b, 1)):
            idf, count, digit, leads, filler, length = about[2 - axis]
            best = tf.reduce_max(within, axis)
            exact, near = tf.cast(best > 1.5, tf.float32), _beyond_chance(best)
            nearest = tf.reduce_max(alike, axis)
            anywhere = _beyond_chance(nearest)
            initial = tf.maximum(near, tf.cast(tf.reduce_any(abbreviates, axis), tf.float32))
            real = tf.cast(own > 0, tf.float32)
            weighted = [idf * each for each in (real, near, exact, anywhere, initial)]
            counted = [real, near * real, digit * (1 - exact), digit * exact, leads * initial]
            peaks = [idf * (1 - anywhere), exact * real * (12 - count), idf * digit * anywhere]
            # A slip is rare and goes anywhere. A variant, such as another size, recurs.
            differs = real * (1 - filler) * tf.cast(nearest < 1.5, tf.float32)
            slip = differs * tf.cast(tf.maximum(anywhere, initial * (1 - digit)) > 0.4, tf.float32)
            slip *= 1 - digit * tf.cast(length < 5, tf.float32)
            foreign, excess = differs - slip, tf.nn.relu(count - math.log(LEAST_COUNT))
            common = tf.cast(excess > 0.1, tf.float32)
            short_form = (
                slip * (1 - digit) * tf.cast(tf.reduce_any(is_short_form, axis), tf.float32)
            )
            slip -= short_form
            short = tf.cast(length < 4, tf.float32)
            counted += [foreign * each for each in (common, 1 - common, digit, short)]
            counted += [slip * each for each in (common, 1 - common, digit)]
            frequent, shared = common * tf.cast(idf < _FREQUENT, tf.float32), real - foreign
            is_code = digit * tf.cast(length > 4, tf.float32)
            counted += [foreign * frequent, foreign * is_code, short_form]
            counted += [shared * own for own in (1 - common, common - frequent, frequent, is_code)]
            peaks += [foreign * excess, slip * excess, foreign * common * (1 - digit) * idf]
            slot = tf.where(own > 0, tf.range(pairs)[:, None] * fields + field, -1)
            size = pairs * fields
            sums = tf.math.unsorted_segment_sum(tf.stack(weighted + counted, -1), slot, size)
            highest = tf.nn.relu(tf.math.unsorted_segment_max(tf.stack(peaks, -1), slot, size))
            shape = [pairs, fields, len(MatchedWords._fields)]
            share = tf.reduce_sum(idf * anywhere, 1) / (tf.reduce_sum(idf * real, 1) + 1e-3)
            sides.append((tf.reshape(tf.concat([sums, highest], 1), shape), share))
        return sides


def ordered(a: tf.Tensor, b: tf.Tensor) -> list[tf.Tensor]:
    """So that a swap of the two records changes nothing."""
    return [tf.minimum(a, b), tf.maximum(a, b)]


def _padded(values: Values, rows: tf.Tensor) -> tf.Tensor:
    first, last = (tf.gather(values.word_starts, rows + step) for step in (0, 1))
    places = first[:, None] + tf.range(tf.maximum(tf.reduce_max(last - first), 1))
    return tf.gather(values.words, tf.where(places < last[:, None], places + 1, 0))


def _beyond_chance(cosine: tf.Tensor) -> tf.Tensor:
    return tf.clip_by_value((cosine - _CHANCE_COSINE) / (1 - _CHANCE_COSINE), 0, 1)
