"""A learned vector for each common word, beside its spelling."""

from typing import Any

import keras
from keras import ops

from pwim_keras.layers.fast import rows_of
from pwim_keras.layers.shapes import Shape, Tensor

# A row gets a gradient only when its word occurs, so it has to move further at each step.
_GAIN = 5.0


@keras.saving.register_keras_serializable("pwim_keras")
class CommonWords(keras.layers.Layer):
    """A row of a table for the ids up to `words`, and zero for the rest. The table starts at zero.

    Added to a vector from characters, it lets "said" move towards "says" and leave "sail" behind.

    Input: word ids from 1, `(words,)`. Output: `(words, width)`.
    """

    def __init__(self, words: int, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.words, self.width = words, width

    def build(self, input_shape: Shape) -> None:
        shape = (self.words + 1, self.width)
        self.table = self.add_weight(shape, "zeros", autocast=False, name="table")

    def call(self, ids: Tensor) -> Tensor:
        common = ids <= self.words
        rows = rows_of(self.table, ops.where(common, ids, 0))
        return ops.cast(rows * (_GAIN * ops.cast(common, "float32")[:, None]), self.compute_dtype)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], self.width)
