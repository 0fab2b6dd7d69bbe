"""The language model's cross-entropy, summed over the real words."""

from typing import Any

import numpy as np

from kernels.bridge import Array, Passed, as_op, empty, run, zeros


def cross_entropy(hidden: Any, kernel: Any, bias: Any, targets: Any, real: Any) -> Any:
    return as_op(_cross_entropy, [hidden, kernel, bias], [targets, real], [])


def _cross_entropy(
    hidden: Array, kernel: Array, bias: Array, targets: Array, real: Array
) -> Passed:
    rows, wanted = hidden[real], targets[real].astype(np.int64)
    slopes, losses, dbias = rows @ kernel, empty(len(rows)), zeros(len(bias))
    run("softmax", *slopes.shape, slopes, bias, wanted, losses, dbias)

    def backward(slope: Array) -> list[Array]:
        dhidden = zeros(*hidden.shape)
        dhidden[real] = slopes @ kernel.T * slope
        return [dhidden, (rows * slope).T @ slopes, dbias * slope]

    return losses.sum(), backward
