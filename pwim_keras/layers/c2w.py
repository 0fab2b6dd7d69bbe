"""Word vectors from a BiLSTM over character n-grams."""

from typing import Any

import keras
import tensorflow as tf

from pwim_keras.layers.bilstm import BiLSTM
from pwim_keras.layers.open_embedding import OpenEmbedding
from pwim_keras.layers.shapes import Shape, expect_axes


@keras.saving.register_keras_serializable("pwim_keras")
class C2W(keras.layers.Layer):
    """`W_f h_last + W_b h_first + b` of a BiLSTM over a word's n-grams (Ling et al. 2015).

    Args:
        known: Ids below this have a trained embedding; see `OpenEmbedding`.
        char_dim: Width of an n-gram's embedding.
        units: Units in each direction.
        word_dim: Width of a word's vector.

    Input: n-gram ids padded with 0, `(words, ngrams)`. Output: `(words, word_dim)`.

    Example:

    >>> C2W(known=50, char_dim=8, units=4, word_dim=6)(np.array([[7, 9, 0]])).shape
    TensorShape([1, 6])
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

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        # The longest sixth of the words runs apart, so that the rest are not padded to a URL.
        lengths = tf.reduce_sum(tf.cast(ids > 0, tf.int32), axis=1)
        order, short = tf.argsort(lengths, stable=True), tf.size(lengths) * 5 // 6
        ends = [
            self._ends(tf.gather(ids, rows), tf.gather(lengths, rows))
            for rows in (order[: short + 1], order[short:])  # one word is in both: none is empty
        ]
        ends = tf.concat([ends[0][:short], ends[1]], axis=0)
        return self.combine(tf.gather(ends, tf.math.invert_permutation(order)))

    def _ends(self, ids: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        ids = tf.pad(ids, [[0, 0], [0, 1]])[:, : tf.maximum(tf.reduce_max(lengths), 1)]
        forward, backward = tf.split(self.bilstm(self.embedding(ids), ids > 0), 2, axis=-1)
        last = tf.gather(forward, tf.maximum(lengths - 1, 0), batch_dims=1)
        return tf.concat([last, backward[:, 0]], axis=-1)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], self.word_dim)

    def get_config(self) -> dict[str, Any]:
        own = {
            name: getattr(self, name)
            for name in ("known", "char_dim", "units", "word_dim", "spread")
        }
        return {**super().get_config(), **own}
