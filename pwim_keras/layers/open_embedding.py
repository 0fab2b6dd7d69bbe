"""An embedding that has a vector for every id, known or not."""

from typing import Any

import keras
from keras import ops

from pwim_keras.layers.fast import rows_of
from pwim_keras.layers.shapes import Shape, Tensor

_DIGITS, _BASE = 3, 128


@keras.saving.register_keras_serializable("pwim_keras")
class OpenEmbedding(keras.layers.Layer):
    """Looks up known ids, and gives each other id a fixed random vector of its own.

    One shared "unknown" vector would make all unseen characters or words look identical. Here an
    id past the known ones is written as three digits in base 128, each digit picks a fixed random
    row, and the rows are added: two million distinct vectors from 384 rows.

    Args:
        known: Ids below this have a trainable row.
        width: Width of a vector.
        fixed: This many ids after `known` have a row that is never trained.
        limit: Rows start uniform in ±limit.

    Input: integer ids, any shape. Output: that shape and `width`.

    Example:

    >>> tuple(OpenEmbedding(known=100, width=8)(np.array([[5, 123456]])).shape)
    (1, 2, 8)
    """

    def __init__(
        self, known: int, width: int, fixed: int = 0, limit: float = 3**0.5, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.known, self.width, self.fixed, self.limit = known, width, fixed, limit

    def build(self, input_shape: Shape) -> None:
        def rows(name: str, count: int, limit: float, trainable: bool) -> keras.Variable:
            uniform = keras.initializers.RandomUniform(-limit, limit)
            return self.add_weight(
                (count, self.width), uniform, trainable=trainable, autocast=False, name=name
            )

        self.embeddings = rows("embeddings", self.known, self.limit, True)
        self.digits = rows("digits", _DIGITS * _BASE, self.limit / _DIGITS**0.5, False)
        if self.fixed:
            self.fixed_embeddings = rows("fixed_embeddings", self.fixed, self.limit, False)

    def call(self, ids: Tensor) -> Tensor:
        ids = ops.cast(ids, "int32")
        past = ids - self.known
        vectors = sum(
            rows_of(self.digits, place * _BASE + past // _BASE**place % _BASE)
            for place in range(_DIGITS)
        )
        if self.fixed:
            fixed = rows_of(self.fixed_embeddings, past % self.fixed)
            vectors = ops.where((past < self.fixed)[..., None], fixed, vectors)
        known = rows_of(self.embeddings, ids % self.known)
        return ops.cast(ops.where((past < 0)[..., None], known, vectors), self.compute_dtype)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape, self.width)

    def get_config(self) -> dict[str, Any]:
        own = {"known": self.known, "width": self.width, "fixed": self.fixed, "limit": self.limit}
        return {**super().get_config(), **own}
