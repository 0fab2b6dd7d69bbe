"""A cell may hold two values, such as a phone and a mobile. A pair gets its best way's score."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from pwim_keras.data.records import BETWEEN_FIELDS
from pwim_keras.tables.composites import SECOND_VALUE

_FIRST = f"[^{BETWEEN_FIELDS}{SECOND_VALUE}]*{SECOND_VALUE}"


def seconds(texts: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Which texts have any, and those with their second values in place of the first."""
    places = np.flatnonzero([SECOND_VALUE in text for text in texts])
    return places, [re.sub(_FIRST, "", texts[at]) for at in places.tolist()]


def every_way(texts: Sequence[str], pairs: np.ndarray) -> tuple[list[str], np.ndarray, np.ndarray]:
    """More texts and more pairs; and for each pair, the given one that it is a way of."""
    places, more = seconds(texts)
    other, owners = np.full(len(texts), -1), np.arange(pairs.shape[1])
    other[places] = len(texts) + np.arange(len(places))
    for side in (0, 1) if more else ():
        added = pairs[:, (has := other[pairs[side]] >= 0)]
        added[side] = other[added[side]]
        pairs, owners = np.c_[pairs, added], np.r_[owners, owners[has]]
    return [*texts, *more], pairs, owners


def best_way(
    score: Callable[[tf.Tensor, tf.Tensor], tf.Tensor], text_a: tf.Tensor, text_b: tf.Tensor
) -> tf.Tensor:
    """The same in a graph. `score` takes texts and `(2, pairs)` places, and gives a row a pair."""
    texts, rows = tf.unique(tf.concat([text_a, text_b], 0))
    a, b = rows[: tf.size(text_a)], rows[tf.size(text_a) :]
    pairs, owners = tf.stack([tf.broadcast_to(a, tf.shape(b)), b], 1), tf.range(tf.size(b))
    texts, other = tf.unique(tf.concat([texts, tf.strings.regex_replace(texts, _FIRST, "")], 0))
    other = other[tf.size(other) // 2 :]
    for side in ([True, False], [False, True]):
        added = tf.where(side, tf.gather(other, tf.minimum(pairs, tf.size(other) - 1)), pairs)
        has = tf.reduce_any(side & (added != pairs), axis=1)
        pairs, owners = (tf.concat([x, y[has]], 0) for x, y in ((pairs, added), (owners, owners)))
    return tf.math.unsorted_segment_max(score(texts, tf.transpose(pairs)), owners, tf.size(b))
