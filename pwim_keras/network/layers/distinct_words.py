"""Encoding each word of a batch once."""

from typing import Any

import keras
from keras import ops

from pwim_keras.layers import fast
from pwim_keras.layers.shapes import Shape, Tensor


@keras.saving.register_keras_serializable("pwim_keras")
class DistinctWords(keras.layers.Layer):
    """Turns what is known of each token into a table with a row for each distinct word.

    Where shapes may not depend on the data, as under XLA, every token gets a row of its own.

    Inputs: `tokens`, the two texts' `(batch, time)`, equal for equal words and 0 on padding; and
    `columns`, by name, the two texts' `(batch, time, ...)`.
    Outputs: the columns by name, `(words, ...)`, and each text's rows in them, `(batch, time)`.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})

    def call(
        self, tokens: list[Tensor], columns: dict[str, list[Tensor]]
    ) -> tuple[dict[str, Tensor], list[Tensor]]:
        table, flat = {name: _flat(sides) for name, sides in columns.items()}, _flat(tokens)
        rows = ops.arange(ops.shape(flat)[0], dtype="int32")
        if fast.available():
            from pwim_keras.layers.fast.words import distinct

            firsts, rows = distinct(flat)
            table = {name: fast.rows_of(column, firsts) for name, column in table.items()}
        split = 1 + ops.size(tokens[0])
        sides = zip((rows[1:split], rows[split:]), tokens, strict=True)
        return table, [ops.reshape(side, ops.shape(like)) for side, like in sides]

    def compute_output_spec(self, tokens: Any, columns: Any) -> tuple[dict[str, Any], list[Any]]:
        table = {
            name: keras.KerasTensor((None, *a.shape[2:]), a.dtype)
            for name, (a, _) in columns.items()
        }
        return table, [keras.KerasTensor(side.shape, "int32") for side in tokens]


def _flat(sides: list[Tensor]) -> Tensor:
    """A row of zeros, so that padding is always the first word, and then every token."""
    shape: Shape = (-1, *ops.shape(sides[0])[2:])
    a, b = (ops.reshape(side, shape) for side in sides)
    return ops.concatenate([ops.zeros_like(a[:1]), a, b], axis=0)
