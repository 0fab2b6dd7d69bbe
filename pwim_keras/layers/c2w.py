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

    def __init__(self, known: int, char_dim: int, units: int, word_dim: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.known, self.char_dim, self.units, self.word_dim = known, char_dim, units, word_dim
        self.embedding = OpenEmbedding(known, char_dim, dtype="float32", name="embedding")
        self.bilstm = BiLSTM(units, name="bilstm")
        self.combine = keras.layers.Dense(word_dim, dtype=self.dtype_policy, name="combine")

    def build(self, input_shape: Shape) -> None:
        expect_axes(self, "ids", input_shape, "words", "ngrams")
        self.embedding.build(input_shape)
        self.bilstm.build((*input_shape, self.char_dim), input_shape)
        self.combine.build((None, 2 * self.units))

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        real = ids > 0
        forward, backward = tf.split(self.bilstm(self.embedding(ids), real), 2, axis=-1)
        last = tf.maximum(tf.reduce_sum(tf.cast(real, tf.int32), axis=1) - 1, 0)
        ends = [tf.gather(forward, last, batch_dims=1), backward[:, 0]]
        return self.combine(tf.concat(ends, axis=-1))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], self.word_dim)

    def get_config(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("known", "char_dim", "units", "word_dim")}
        return {**super().get_config(), **own}
