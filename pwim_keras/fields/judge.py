"""One verdict from the evidence of any number of fields, in any order."""

from typing import Any

import keras
from keras import ops

from pwim_keras.layers.shapes import Shape, Tensor


@keras.saving.register_keras_serializable("pwim_keras")
class FieldJudge(keras.layers.Layer):
    """`g(sum_f h(x_f), max_f h(x_f), p)`, with small networks `h` and `g` (Zaheer et al. 2017).

    Every field goes through the same `h`, so the weights serve any table.

    Args:
        units: Width of each hidden layer.

    Inputs: `cells`, `(cells, any)`; each one's `pair`, `(cells,)`; and `pairs`, `(pairs, any)`.
    Output: the log odds of a match, `(pairs,)`.

    Example:

    >>> tuple(FieldJudge()(np.ones((3, 5)), np.array([0, 0, 1]), np.ones((2, 4))).shape)
    (2,)
    """

    def __init__(self, units: int = 64, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        sizes = {"cell_1": units, "cell_2": units // 2, "pair_1": units, "pair_2": units // 2}
        self.hidden = [keras.layers.Dense(size, "relu", name=name) for name, size in sizes.items()]
        self.verdict = keras.layers.Dense(1, name="verdict")

    def build(self, cells_shape: Shape, pair_shape: Shape, pairs_shape: Shape) -> None:
        widths = cells_shape[-1], self.units, self.units + (pairs_shape[-1] or 0), self.units
        for layer, width in zip(self.hidden, widths, strict=True):
            layer.build((None, width))
        self.verdict.build((None, self.units // 2))

    def call(self, cells: Tensor, pair: Tensor, pairs: Tensor) -> Tensor:
        judged, count = self.hidden[1](self.hidden[0](cells)), ops.shape(pairs)[0]
        total = ops.segment_sum(judged, pair, count)
        highest = ops.relu(ops.segment_max(judged, pair, count))  # 0 where a pair has no cell
        pooled = ops.concatenate([total, highest, pairs], axis=1)
        return self.verdict(self.hidden[3](self.hidden[2](pooled)))[:, 0]

    def compute_output_shape(
        self, cells_shape: Shape, pair_shape: Shape, pairs_shape: Shape
    ) -> Shape:
        return (pairs_shape[0],)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units}
