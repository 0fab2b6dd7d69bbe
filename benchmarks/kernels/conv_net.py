"""`ConvNet`, as the paper's presets have it."""

from typing import Any

import numpy as np

from kernels.bridge import Array, Passed, as_op, grown, has_slope, rounded, run, zeros


def call(layer: Any, cube: Any, real_a: Any, real_b: Any) -> Any:
    weights = [each for block in layer.blocks for each in block]
    return as_op(_conv_net, [cube, *weights], [real_a, real_b], [None, layer.filters[-1]])


def _conv_net(cube: Array, *given: Array) -> Passed:
    *weights, real_a, real_b = given
    pairs, rows, columns, channels = cube.shape
    m, n, blocks = real_a.sum(axis=1), real_b.sum(axis=1), []
    x = zeros(pairs, rows + 2, columns + 2, rounded(channels))
    x[:, 1:-1, 1:-1, :channels] = cube
    for kernel, bias in zip(weights[::2], weights[1::2], strict=True):
        maps = rounded(len(bias))
        sizes = pairs, rows, columns, x.shape[3], maps
        wide = grown(kernel, 3, 3, x.shape[3], maps)
        rows, columns = (rows + 1) // 2, (columns + 1) // 2
        y = zeros(pairs, rows + 2, columns + 2, maps)
        taken = np.empty(y.shape, np.uint8)
        run("conv_forward", *sizes, m, n, x, wide, grown(bias, maps), y, taken)
        blocks.append((sizes, m, n, x, kernel, taken))
        x, m, n = y, (m + 1) // 2, (n + 1) // 2
    cells = x.reshape(pairs, -1, maps)

    def backward(slope: Array) -> list[Array]:
        dy, found = zeros(*cells.shape), []
        np.put_along_axis(dy, cells.argmax(axis=1)[:, None], grown(slope, pairs, maps)[:, None], 1)
        for sizes, m, n, x, kernel, taken in reversed(blocks):
            shape, (_, _, inputs, outputs) = (sizes[4], 3, 3, sizes[3]), kernel.shape
            by_map = grown(np.moveaxis(kernel, 3, 0), *shape)
            dx, dkernel, dbias = zeros(*x.shape), zeros(*shape), zeros(shape[0])
            live = m * has_slope(slope)
            run("conv_backward", *sizes, live, n, x, by_map, dy, taken, dx, dkernel, dbias)
            found[:0] = np.moveaxis(dkernel[:outputs, :, :, :inputs], 0, 3), dbias[:outputs]
            dy = dx
        return [dy[:, 1:-1, 1:-1, :channels], *found]

    return cells[:, :, : len(bias)].max(axis=1), backward
