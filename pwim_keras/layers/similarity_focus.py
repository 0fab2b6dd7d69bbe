"""Greedy word alignment, and the weights that it puts on the cube."""

from typing import Any

import keras
from keras import ops

from pwim_keras.layers.pairwise_interaction import PairwiseInteraction
from pwim_keras.layers.shapes import Shape, Tensor

# Values that are equal but for rounding, as in a run of one repeated word, should tie.
_GRID = 2.0**14
_STRUCK = -(2.0**30)


@keras.saving.register_keras_serializable("pwim_keras")
class SimilarityFocus(keras.layers.Layer):
    """Weights aligned cells of the cube by 1 and the others by 0.1 (He and Lin 2016).

    Cells are taken best first while their row and column are both free: once by the sum view's
    cosine, and again from scratch by its negated distance. Values are compared in steps of 2^-14,
    and ties go to the earlier row, then the earlier column. Swapping the sentences therefore
    transposes the choice. The ones channel is left alone, and no gradient flows through the choice.

    Input: a cube from `PairwiseInteraction`, `(batch, m, n, 13)`.
    Outputs: the weighted cube, and `(batch, m, n)` with 1 on cells taken in either pass.

    Example:

    >>> focused, aligned = SimilarityFocus()(np.ones((1, 2, 2, 13)))
    >>> aligned.numpy().tolist()
    [[[1.0, 0.0], [0.0, 1.0]]]
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})

    def build(self, input_shape: Shape) -> None:
        if len(input_shape) != 4 or input_shape[-1] != 13:
            raise ValueError(
                "SimilarityFocus expects a cube of shape (batch, m, n, 13). "
                f"Received: {tuple(input_shape)}"
            )

    def call(self, cube: Tensor) -> tuple[Tensor, Tensor]:
        real = cube[..., PairwiseInteraction.ONES] > 0
        passes = [
            cube[..., PairwiseInteraction.SUM_COSINE],
            cube[..., PairwiseInteraction.SUM_DISTANCE],
        ]
        taken = greedy(ops.concatenate(passes, axis=0), ops.concatenate([real, real], axis=0))
        aligned = ops.maximum(*ops.split(taken, 2))
        floor = ops.convert_to_tensor([0.1] * 12 + [1.0])
        return cube * ops.maximum(aligned[..., None], floor), aligned

    def compute_output_shape(self, input_shape: Shape) -> tuple[Shape, Shape]:
        return input_shape, input_shape[:-1]


def greedy(scores: Tensor, real: Tensor) -> Tensor:
    """1 on the cells of the greedy matching, found without a sort or a loop over cells.

    A cell that leads both its row and its column would be taken by the greedy order too. Each
    round takes all such cells and strikes out their rows and columns.
    """
    # Whole numbers, but floats, since a GPU has no argmax of int32. No -0 is left to lose to a 0.
    keys = ops.round(ops.stop_gradient(scores) * _GRID)
    keys = ops.where(keys == 0, 0.0, keys)
    keys = ops.where(real & (keys > _STRUCK), keys, _STRUCK)  # NaN is struck too
    rows, columns = (ops.arange(ops.shape(keys)[axis], dtype="int32") for axis in (1, 2))

    def one_round(keys: Tensor, taken: Tensor) -> tuple[Tensor, Tensor]:
        # Of equal cells, argmax gives the first.
        leads_row = ops.equal(ops.argmax(keys, axis=2)[:, :, None], columns)
        leads_column = ops.equal(ops.argmax(keys, axis=1)[:, None, :], rows[:, None])
        new = leads_row & leads_column & (keys > _STRUCK)
        used = ops.any(new, axis=2, keepdims=True) | ops.any(new, axis=1, keepdims=True)
        return ops.where(used, _STRUCK, keys), taken | new

    start = (keys, ops.zeros_like(real))
    _, taken = ops.while_loop(lambda keys, _: ops.max(keys) > _STRUCK, one_round, start)
    return ops.cast(taken, "float32")
