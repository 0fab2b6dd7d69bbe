"""`PairwiseInteraction`, unscaled."""

from typing import Any

import numpy as np

from kernels.bridge import Array, Passed, as_op, grown, has_slope, rounded, run, zeros


def call(layer: Any, states_a: Any, states_b: Any, real_a: Any, real_b: Any) -> Any:
    return as_op(_cube, [states_a, states_b], [real_a, real_b], [None, None, None, 13])


def _views(states: Array) -> tuple[Array, Array]:
    pairs, length, width = states.shape
    views = grown(states.reshape(pairs, length, 2, -1), pairs, length, 3, rounded(width // 2))
    views[:, :, 2] = views[:, :, 0] + views[:, :, 1]
    forward, backward, summed = np.einsum("btvh,btvh->vbt", views, views)
    return views, np.ascontiguousarray(
        np.stack([forward, backward, forward + backward, summed], -1)
    )


def _cube(states_a: Array, states_b: Array, real_a: Array, real_b: Array) -> Passed:
    (a, squares_a), (b, squares_b) = _views(states_a), _views(states_b)
    sizes, units = (*real_a.shape, real_b.shape[1], a.shape[3]), states_a.shape[2] // 2
    m, n, cube = real_a.sum(axis=1), real_b.sum(axis=1), zeros(*sizes[:3], 13)
    given = a, b, squares_a, squares_b, cube
    run("cube_forward", *sizes, m, n, *given)

    def backward(slope: Array) -> list[Array]:
        sides = zeros(*a.shape), zeros(*b.shape)
        run("cube_backward", *sizes, m * has_slope(slope), n, *given, slope, *sides)
        found = (side[:, :, :2, :units] + side[:, :, 2:, :units] for side in sides)
        return [side.reshape(len(side), -1, 2 * units) for side in found]

    return cube.copy(), backward  # TensorFlow may write over what it is given
