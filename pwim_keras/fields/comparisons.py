"""What two records' values have in common. It is the same if the two are swapped.

A cell is a field of a pair that both records fill. A missing value is neither like nor unlike.
"""

import tensorflow as tf

from pwim_keras.fields.values import Tensors, listed

# The first channels of a cell's evidence, which other code reads by name, and how many it has.
EQUAL, RARITY, LIKENESS, GAP, IS_NUMBER, CELL_CHANNELS, PAIR_CHANNELS = 0, 1, 2, 3, 4, 48, 9
# The shares of the words that are matched, by spelling and exactly.
WORDS_NEAR, WORDS_EQUAL = 26, 27
_EDITED = 32
# Of unrelated words, few have a higher cosine.
_CHANCE_COSINE = 0.4


def evidence(values: Tensors, rows_a: tf.Tensor, rows_b: tf.Tensor) -> Tensors:
    """`cells`, `(cells, channels)`, with each one's `pair` and `field`; `pairs`; and `cut`.

    `cut` is 1 if a value was not read to its end, and 2 if all that differs may lie past there.
    """
    sides = [tf.gather(values["of_record"], rows) for rows in (rows_a, rows_b)]  # (pairs, fields)
    has_a, has_b = (tf.gather(values["present"], side) for side in sides)
    places = tf.cast(tf.where(has_a & has_b), tf.int32)
    a, b = (tf.gather_nd(side, places) for side in sides)  # (cells,)

    def both(name: str) -> list[tf.Tensor]:
        return [tf.gather(values[name], own) for own in (a, b)]

    equal = tf.equal(*both("key"))
    unequal = tf.cast(tf.where(~equal), tf.int32)
    spelling = _spelling(values, tf.gather_nd(a, unequal), tf.gather_nd(b, unequal))
    of_equal = tf.tile([[1.0, 1, 1, 1, 1, 1, 1, 1, 0, 0, 1, 1, 1]], [tf.size(a), 1])
    spelling = tf.tensor_scatter_nd_update(of_equal, unequal, spelling)
    by_field, anywhere = _words(values, rows_a, rows_b)
    words, numbers = tf.gather_nd(by_field, places), _numbers(both("numbers"), both("rank"))
    lengths = values["code_starts"][1:] - values["code_starts"][:-1]
    lengths = [tf.math.log(tf.cast(tf.gather(lengths, own), tf.float32)) / 3 for own in (a, b)]
    same, rarity = tf.cast(equal, tf.float32), tf.maximum(*both("rarity"))
    # By letters, by trigrams, or by the words of both: whichever finds the values most alike.
    likeness = tf.reduce_max([1.25 * spelling[:, 0] - 0.25, spelling[:, 1], words[:, 0]], axis=0)
    own = [
        same,
        rarity / 10,
        likeness,
        *numbers,
        same * rarity / 10,
        *_ordered(*(count / 5 for count in both("log_count"))),
        *_ordered(*lengths),
    ]
    cells = tf.concat([tf.stack(own, axis=1), spelling, words], axis=1)

    held = [tf.gather(values["rarity"], side) for side in sides]
    totals = [tf.reduce_sum(each, axis=1) for each in held]
    compared = tf.reduce_sum(tf.minimum(*held), axis=1)
    keys = [
        tf.where(has, tf.gather(values["key"], side), 0)
        for has, side in zip((has_a, has_b), sides, strict=True)
    ]
    differ = tf.not_equal(*keys)
    pairs = [
        tf.math.log1p(compared) / 3,
        *_ordered(*(tf.math.log1p(total) / 3 for total in totals)),
        compared / (tf.minimum(*totals) + 1e-3),
        tf.math.log1p(tf.reduce_sum(tf.cast(has_a != has_b, tf.float32), axis=1)) / 2,
        tf.math.log1p(tf.reduce_sum(tf.cast(has_a & has_b, tf.float32), axis=1)) / 2,
        tf.cast(~tf.reduce_any(differ, axis=1), tf.float32),
        *anywhere,
    ]
    is_cut = tf.gather(values["cut"], sides[0]) | tf.gather(values["cut"], sides[1])
    is_blind = tf.cast(tf.gather_nd(is_cut, places) & ~equal & (likeness > 0.9), tf.int32)
    blind = tf.math.unsorted_segment_sum(is_blind, places[:, 0], tf.size(rows_a))
    return {
        "cells": tf.ensure_shape(cells, [None, CELL_CHANNELS]),
        "pair": places[:, 0],
        "field": places[:, 1],
        "pairs": tf.stack(pairs, axis=1),
        "cut": tf.cast(tf.reduce_any(is_cut & differ, axis=1), tf.int32) + tf.sign(blind),
    }


def _spelling(values: Tensors, a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    count, letters, lengths = tf.size(a), [], []
    for own in (a, b):
        places, cell = listed(values["code_starts"], own, _EDITED)
        first = tf.gather(values["code_starts"], own)
        at = tf.cast(tf.stack([cell, places - tf.gather(first, cell)], axis=1), tf.int64)
        # One row more, since the op refuses an empty batch.
        shape = tf.cast([count + 1, _EDITED], tf.int64)
        letters.append(tf.SparseTensor(at, tf.gather(values["codes"], places), shape))
        length = tf.minimum(tf.gather(values["code_starts"], own + 1) - first, _EDITED)
        lengths.append(tf.cast(length, tf.float32))
    # Values that differ only further on are still an edit apart.
    edits = tf.maximum(tf.edit_distance(*letters, normalize=False)[:-1], 1.0)
    shorter, longer = _ordered(*lengths)

    (of_a, cell_a), (of_b, cell_b) = (listed(values["gram_starts"], own) for own in (a, b))
    grams, cell = tf.concat([of_a, of_b], 0), tf.concat([cell_a, cell_b], 0)
    keys = tf.gather(values["gram_key"], grams) % 2_147_483_647 + tf.cast(cell, tf.int64) * 2**31
    # A trigram of b's is shared if it got its number among a's, which come first.
    is_shared = tf.unique(keys).idx[tf.size(of_a) :] < tf.size(of_a)
    weights = tf.where(is_shared[:, None], tf.gather(values["gram_weight"], of_b), 0.0)
    shared = tf.math.unsorted_segment_sum(weights, cell_b, count)
    least, most = _ordered(*(tf.gather(values["gram_total"], own) + 1e-3 for own in (a, b)))

    texts = [tf.gather(values["squeezed"], own) for own in (a, b)]
    size = tf.minimum(*map(tf.strings.length, texts))
    flags = [
        edits == 1,
        edits == 2,
        edits == longer - shorter,
        tf.equal(*(tf.strings.substr(text, tf.zeros_like(size), size) for text in texts)),
        tf.equal(*(tf.strings.substr(text, -size, size) for text in texts)),
    ]
    shares = [1 - edits / longer, (shared / tf.sqrt(least * most))[:, 0]]
    for each in (shared / least, shared / most, tf.math.log1p(shared) / 6):
        shares += tf.unstack(each, num=2, axis=1)
    return tf.stack([*shares, *(tf.cast(flag, tf.float32) for flag in flags)], axis=1)


def _numbers(numbers: list[tf.Tensor], ranks: list[tf.Tensor]) -> list[tf.Tensor]:
    """How close, from 0 to 1: by the share of the field between them, by ratio, and outright."""
    (a, other_a), (b, other_b) = (tf.unstack(each, num=2, axis=1) for each in numbers)
    distance = tf.abs(a - b)
    is_number = ~tf.math.is_nan(distance)
    gaps = tf.abs(ranks[0] - ranks[1]), distance / (tf.abs(a) + tf.abs(b) + 1e-9), distance / 1e3
    close = [
        tf.where(is_number, -tf.math.log(tf.cast(tf.minimum(gap, 1), tf.float32) + least) / 10, 0.0)
        for gap, least in zip(gaps, (1e-5, 1e-5, 1e-6), strict=True)
    ]
    is_swapped = (distance > 0) & (other_a == b) & (other_b == a)
    return [close[0], tf.cast(is_number, tf.float32), *close[1:], tf.cast(is_swapped, tf.float32)]


def _words(
    values: Tensors, rows_a: tf.Tensor, rows_b: tf.Tensor
) -> tuple[tf.Tensor, list[tf.Tensor]]:
    """Every word of one record against every word of the other, summed up for each field."""
    words = [_padded(values, rows) for rows in (rows_a, rows_b)]  # (pairs, m) and (pairs, n)
    ids = [tf.unstack(tf.gather(values["word_ids"], own), num=4, axis=-1) for own in words]
    (word_a, field_a, letter_a, initial_a), (word_b, field_b, letter_b, initial_b) = ids

    def equal(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
        return a[:, :, None] == b[:, None]

    vectors = [tf.gather(values["vectors"], word + 1) for word in (word_a, word_b)]
    cosine = tf.matmul(*vectors, transpose_b=True)  # (pairs, m, n)
    # 2 marks an equal word, whose cosine is 1 or, with no vector, 0.
    alike = tf.where(equal(word_a, word_b), 2.0, cosine)
    in_field = equal(field_a, field_b)
    abbreviates = (
        in_field & equal(letter_a, letter_b) & (initial_a[:, :, None] + initial_b[:, None] > 0)
    )
    within, fields = tf.where(in_field, alike, 0.0), tf.shape(values["of_record"])[1]
    sums, highest, whole = [], [], []
    for own, field, axis in ((words[0], field_a, 2), (words[1], field_b, 1)):
        idf, count, digit, leads = tf.unstack(tf.gather(values["word_facts"], own), num=4, axis=-1)
        best = tf.reduce_max(within, axis)
        exact, near = tf.cast(best > 1.5, tf.float32), _beyond_chance(best)
        anywhere = _beyond_chance(tf.reduce_max(alike, axis))
        initial = tf.maximum(near, tf.cast(tf.reduce_any(abbreviates, axis), tf.float32))
        real = tf.cast(own > 0, tf.float32)
        weighted = [idf * each for each in (real, near, exact, anywhere, initial)]
        counted = [real, near * real, digit * (1 - exact), digit * exact, leads * initial]
        peaks = [
            idf * near,
            idf * (1 - anywhere),
            exact * real * (12 - count),
            idf * digit * anywhere,
        ]
        slot = tf.where(own > 0, tf.range(tf.size(rows_a))[:, None] * fields + field, -1)
        size = tf.size(rows_a) * fields
        sums.append(tf.math.unsorted_segment_sum(tf.stack(weighted + counted, -1), slot, size))
        highest.append(tf.nn.relu(tf.math.unsorted_segment_max(tf.stack(peaks, -1), slot, size)))
        whole.append(tf.reduce_sum(weighted[3], 1) / (tf.reduce_sum(weighted[0], 1) + 1e-3))

    def of_side(total: tf.Tensor, peak: tf.Tensor) -> tf.Tensor:
        return tf.concat(
            [
                total[:, 1:5] / (total[:, :1] + 1e-3),  # shares that are matched, four ways
                tf.math.log1p(total[:, 5:6]) / 2,  # words
                tf.math.log1p(tf.nn.relu(total[:, 5:6] - total[:, 6:7])),  # words left over
                tf.minimum(total[:, 7:8], 2) / 2,  # numbers left over
                total[:, 9:],  # the first word is matched
                peak[:, 1:2] / 10,  # the rarest word left over
            ],
            axis=1,
        )

    least, most = _ordered(*map(of_side, sums, highest))
    shared = [
        tf.math.log1p(sums[0][:, 1] + sums[1][:, 1]) / 4,
        tf.minimum(sums[0][:, 8] + sums[1][:, 8], 4) / 4,
    ]
    shared += [tf.maximum(highest[0][:, at], highest[1][:, at]) / 10 for at in (2, 3)]
    joined = tf.concat([least, most, tf.stack(shared, axis=1)], axis=1)
    return tf.reshape(joined, [tf.size(rows_a), fields, joined.shape[-1]]), _ordered(*whole)


def _padded(values: Tensors, rows: tf.Tensor) -> tf.Tensor:
    first, last = (tf.gather(values["word_starts"], rows + step) for step in (0, 1))
    places = first[:, None] + tf.range(tf.maximum(tf.reduce_max(last - first), 1))
    return tf.gather(values["words"], tf.where(places < last[:, None], places + 1, 0))


def _beyond_chance(cosine: tf.Tensor) -> tf.Tensor:
    return tf.clip_by_value((cosine - _CHANCE_COSINE) / (1 - _CHANCE_COSINE), 0, 1)


def _ordered(a: tf.Tensor, b: tf.Tensor) -> list[tf.Tensor]:
    return [tf.minimum(a, b), tf.maximum(a, b)]
