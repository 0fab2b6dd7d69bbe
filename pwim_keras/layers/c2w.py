"""Word vectors from a BiLSTM over character n-grams."""

from typing import Any

import keras
from keras import ops

from pwim_keras.layers import fast
from pwim_keras.layers.bilstm import BiLSTM
from pwim_keras.layers.open_embedding import OpenEmbedding
from pwim_keras.layers.shapes import Shape, Tensor, expect_axes


@keras.saving.register_keras_serializable("pwim_keras")
class C2W(keras.layers.Layer):
    """`W_f h_last + W_b h_first + b` of a BiLSTM over a word's n-grams (Ling et al. 2015).

    Args:
        known: Ids below this have a trained embedding; see `OpenEmbedding`.
        char_dim: Width of an n-gram's embedding.
        units: Units in each direction.
        word_dim: Width of a word's vector.
        spread: Start `W` six times as large as PyTorch would, so that words start far apart.

    Input: n-gram ids padded with 0, `(words, ngrams)`. Output: `(words, word_dim)`.

    Example:

    >>> tuple(C2W(known=50, char_dim=8, units=4, word_dim=6)(np.array([[7, 9, 0]])).shape)
    (1, 6)
    """

    def __init__(
        self,
        known: int,
        char_dim: int,
        units: int,
        word_dim: int,
        spread: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.known, self.char_dim, self.units, self.word_dim = known, char_dim, units, word_dim
        self.spread = spread
        self.embedding = OpenEmbedding(known, char_dim, dtype="float32", name="embedding")
        self.bilstm = BiLSTM(units, name="bilstm")
        # An LSTM's states are small. Unless they are scaled up, the next LSTM hardly sees a word.
        enlarging = keras.initializers.VarianceScaling(
            12.0 if spread else 1 / 3, distribution="uniform"
        )
        self.combine = keras.layers.Dense(
            word_dim, kernel_initializer=enlarging, dtype=self.dtype_policy, name="combine"
        )

    def build(self, input_shape: Shape) -> None:
        expect_axes(self, "ids", input_shape, "words", "ngrams")
        self.embedding.build(input_shape)
        self.bilstm.build((*input_shape, self.char_dim), input_shape)
        self.combine.build((None, 2 * self.units))

    def call(self, ids: Tensor) -> Tensor:
        lengths = ops.sum(ops.cast(ids > 0, "int32"), axis=1)
        if not fast.available():
            return self.combine(self._ends(ids, lengths))
        from pwim_keras.layers.fast.words import longest_apart

        return self.combine(longest_apart(self._ends, ids, lengths))

    def _ends(self, ids: Tensor, lengths: Tensor) -> Tensor:
        forward, backward = ops.split(self.bilstm(self.embedding(ids), ids > 0), 2, axis=-1)
        last = ops.one_hot(lengths - 1, ops.shape(ids)[1], dtype=forward.dtype)
        return ops.concatenate([ops.sum(forward * last[..., None], axis=1), backward[:, 0]], -1)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], self.word_dim)

    def get_config(self) -> dict[str, Any]:
        own = {
            name: getattr(self, name)
            for name in ("known", "char_dim", "units", "word_dim", "spread")
        }
        return {**super().get_config(), **own}
