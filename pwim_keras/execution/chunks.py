"""Running part of a graph over items of similar size, a bounded amount at a time."""

from collections.abc import Callable

import tensorflow as tf

_CHUNKS_AT_ONCE = 4
_LEAST_COST = 8


def in_chunks(
    function: Callable[[tf.Tensor], tf.Tensor],
    keys: tf.Tensor,
    costs: tf.Tensor,
    budget: int,
    width: int,
) -> tuple[tf.Tensor, tf.Tensor]:
    """`function`'s results on slices of the items, joined, and the order of the items in them.

    That is the order of `keys`, along which `costs` have to rise.

    A slice is as long as fits the budget when all its items are padded to the costliest. Results
    are float32, `(any, width)`.
    """
    order = tf.argsort(keys, stable=True)
    costs = tf.clip_by_value(tf.gather(costs, order), _LEAST_COST, budget)

    def one_chunk(start: tf.Tensor, chunk: tf.Tensor, results: tf.TensorArray) -> tuple:
        ahead = costs[start : start + budget // _LEAST_COST]
        fits = ahead * tf.range(1, tf.size(ahead) + 1) <= budget
        end = start + tf.reduce_sum(tf.cast(fits, tf.int32))
        return end, chunk + 1, results.write(chunk, function(order[start:end]))

    results = tf.TensorArray(
        tf.float32, 1, dynamic_size=True, infer_shape=False, element_shape=[None, width]
    )
    *_, results = tf.while_loop(
        lambda start, *_: start < tf.size(order),
        one_chunk,
        # An empty first entry gives an empty request a result of the right shape.
        (0, 1, results.write(0, tf.zeros([0, width]))),
        parallel_iterations=_CHUNKS_AT_ONCE,
    )
    return results.concat(), order


def unsort(values: tf.Tensor, order: tf.Tensor) -> tf.Tensor:
    """Put values that follow `order` back in their first places."""
    return tf.gather(values, tf.math.invert_permutation(order))
