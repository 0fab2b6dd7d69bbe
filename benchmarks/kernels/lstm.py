"""`BiLSTM` and `C2W`, with the input's share of the gates worked out once for each distinct row."""

from functools import partial
from typing import Any

import numpy as np

from kernels.bridge import Array, Passed, as_op, empty, grown, has_slope, rounded, run, zeros


def call(layer: Any, sequence: Any, real: Any, training: bool = False) -> Any:
    floats = [sequence, *layer.directions[0], *layer.directions[1]]
    return as_op(_bilstm, floats, [real], [None, None, 2 * layer.units])


def call_c2w(layer: Any, ids: Any) -> Any:
    floats = [layer.embedding(ids), *layer.bilstm.directions[0], *layer.bilstm.directions[1]]
    ends = as_op(partial(_bilstm, ends=True), floats, [ids > 0], [None, 2 * layer.units])
    return layer.combine(ends)


def _distinct(rows: Array, places: Array) -> tuple[Array, Array]:
    """The first of `places` for each distinct row, and for each place, which of those it holds."""
    keys = np.random.default_rng(0).integers(1, 2**32, rows.shape[1], np.uint32)
    hashes = np.empty(len(places), np.uint64)
    run("hash_rows", len(places), len(keys), places, rows, keys, hashes)
    _, firsts, which = np.unique(hashes, return_index=True, return_inverse=True)
    return places[firsts], which


def _bilstm(sequence: Array, *given: Array, ends: bool = False) -> Passed:
    """Equal rows are copies of one word's vector, so the first takes the gradient of them all."""
    *weights, real = given
    kernels, recurrents, biases = weights[::3], weights[1::3], weights[2::3]
    (texts, steps, width), units = sequence.shape, len(recurrents[0])
    size, lengths, places = rounded(units), real.sum(axis=1), np.flatnonzero(real)
    starts, tokens = lengths.cumsum() - lengths, len(places)
    firsts, word = _distinct(sequence.reshape(-1, width), places)
    words = sequence.reshape(-1, width)[firsts]
    # The rows of the output that are filled, and from which tokens in each direction.
    filled = np.flatnonzero(lengths) if ends else places
    read = ((starts + lengths - 1)[filled], starts[filled]) if ends else (slice(None),) * 2

    table, out = zeros(len(words), 2, 4, size), zeros(texts if ends else real.size, 2, units)
    wide = [grown(each.reshape(units, 4, units), units, 4, size) for each in recurrents]
    kept = [(empty(tokens, 4 * size), empty(tokens, size), empty(tokens, size)) for _ in wide]
    for way in (0, 1):
        table[:, way, :, :units] = (words @ kernels[way] + biases[way]).reshape(-1, 4, units)
        layout = way, starts, lengths, word
        run("lstm_forward", texts, steps, units, size, *layout, table, wide[way], *kept[way])
        out[filled, way] = kept[way][2][read[way], :units]

    def narrow(gates: Array) -> Array:
        return gates.reshape(-1, 4, size)[:, :, :units].reshape(-1, 4 * units)

    def backward(slope: Array) -> list[Array]:
        live = lengths * has_slope(slope)
        rows, later = np.unique(word[np.repeat(live > 0, lengths)]), np.maximum(live - 1, 0).sum()
        dtable, slopes, previous = zeros(*table.shape), empty(later, 4 * size), empty(later, size)
        dsequence, found = zeros(real.size, width), []
        for way in (0, 1):
            dstates = zeros(tokens, size)
            dstates[read[way], :units] = slope.reshape(-1, 2, units)[filled, way]
            transposed = grown(wide[way].reshape(units, -1).T, 4 * size, size)
            layout, written = (way, starts, live, word), (dstates, dtable, slopes, previous)
            run("lstm_backward", texts, steps, size, *layout, transposed, *kept[way], *written)
            dgates = narrow(dtable[rows, way])
            dsequence[firsts[rows]] += dgates @ kernels[way].T
            drecurrent = narrow(previous[:, :units].T @ slopes)
            found += [words[rows].T @ dgates, drecurrent, dgates.sum(axis=0)]
        return [dsequence.reshape(sequence.shape), *found]

    return out.reshape(*((texts,) if ends else real.shape), 2 * units), backward
