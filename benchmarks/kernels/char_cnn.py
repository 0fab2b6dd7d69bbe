"""`CharCNN` with its highway layer. The filters of all widths are columns of one kernel."""

from typing import Any

import numpy as np

from kernels.bridge import Array, Passed, as_op, empty, grown, has_slope, rounded, run, zeros


def call(layer: Any, ids: Any) -> Any:
    def weights(*dense: Any) -> list:
        return [weight for each in dense for weight in (each.kernel, each.bias)]

    shape, highway = [None, sum(layer.filters)], layer.highway
    maxima = as_op(_maxima, [layer.embedding(ids), *weights(*layer.convolutions)], [ids > 0], shape)
    return as_op(_highway, [maxima, *weights(highway.transform, highway.gate)], [], shape)


def _maxima(embedded: Array, *given: Array) -> Passed:
    *weights, real = given
    (words, longest, dim), kernels = embedded.shape, weights[::2]
    bias, widest = np.concatenate(weights[1::2]), max(map(len, kernels))
    depth, maps, (word, place) = rounded(widest), rounded(len(bias)), np.nonzero(real)
    padded = grown(embedded * real[..., None], words, longest + widest // dim, dim)
    shifts = [padded[word, place + shift] for shift in range(widest // dim)]
    windows = grown(np.hstack(shifts), len(word), depth)
    joined, reach, parts, low = zeros(depth, maps), np.zeros(maps, np.int64), [], 0
    for kernel in kernels:
        rows, columns = slice(len(kernel)), slice(low, low + kernel.shape[1])
        joined[rows, columns], reach[columns] = kernel, len(kernel)
        parts.append((rows, columns))
        low = columns.stop
    out, taken = empty(words, maps), np.empty((words, maps), np.int32)
    starts, sizes = np.r_[0, real.sum(axis=1).cumsum()], (depth, maps)
    given = starts, windows, joined, grown(bias, maps)
    run("maxima_forward", words, longest, *sizes, *given, out, taken)

    def backward(slope: Array) -> list[Array]:
        dwindows, djoined, dpadded = zeros(*windows.shape), zeros(maps, depth), zeros(*padded.shape)
        given = reach, windows, grown(joined.T, maps, depth), grown(slope, words, maps), taken
        run("maxima_backward", words, *sizes, *given, dwindows, djoined)
        for shift in range(widest // dim):
            dpadded[word, place + shift] += dwindows[:, shift * dim : (shift + 1) * dim]
        dbias = slope[real[:, 0]].sum(axis=0)
        found = (each for part in parts for each in (djoined.T[part], dbias[part[1]]))
        return [dpadded[:, :longest] * real[..., None], *found]

    return out[:, : len(bias)].copy(), backward


def _highway(maxima: Array, kernel: Array, bias: Array, gating: Array, gate_bias: Array) -> Passed:
    x = np.tanh(maxima)
    changed, gate = np.maximum(x @ kernel + bias, 0), 1 / (1 + np.exp(-(x @ gating + gate_bias)))

    def backward(slope: Array) -> list[Array]:
        live, dmaxima = has_slope(slope), zeros(*maxima.shape)
        dy, own, new, share = (each[live] for each in (slope, x, changed, gate))
        through = dy * share
        dnew, dgate = through * (new > 0), through * (new - own) * (1 - share)
        dmaxima[live] = (dy - through + dnew @ kernel.T + dgate @ gating.T) * (1 - own * own)
        return [dmaxima, own.T @ dnew, dnew.sum(axis=0), own.T @ dgate, dgate.sum(axis=0)]

    return x + gate * (changed - x), backward
