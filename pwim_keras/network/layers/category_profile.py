"""What a linear classifier makes of one text."""

from typing import Any

import keras
from keras import ops

from pwim_keras.layers.fast import rows_of
from pwim_keras.layers.shapes import Shape, Tensor, width_of
from pwim_keras.network.layers.soft_alignment import unit

# Turns a support vector machine's margins into something like log probabilities.
SHARPNESS = 5.0
_MEANING = 2.0


def meaning(words: Tensor) -> Tensor:
    """A backbone's vector of a whole text, twice as long as its TF-IDF vector."""
    return _MEANING * unit(ops.sum(ops.cast(words, "float32"), axis=1))


@keras.saving.register_keras_serializable("pwim_keras")
class CategoryProfile(keras.layers.Layer):
    """`softmax(5 * (x W + b))`, scaled to length one, where `x` is a text's TF-IDF vector.

    The weights are a classifier's, fitted before training and never changed by it. Two texts of
    one category get like profiles, and so, more loosely, do two of a category that it never saw.

    Inputs: hashed `terms` padded with 0, `(batch, time, any)`; and with a backbone its `words`,
    `(batch, time, width)`, whose `meaning` is then part of `x`. Output: `(batch, categories)`.
    """

    def __init__(self, terms: int, categories: int, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32", "trainable": False})
        self.terms, self.categories = terms, categories

    def build(self, terms_shape: Shape, words_shape: Shape | None = None) -> None:
        self.idf = self.add_weight((self.terms,), "zeros", name="idf")
        self.kernel = self.add_weight((self.terms, self.categories), "zeros", name="kernel")
        self.bias = self.add_weight((self.categories,), "zeros", name="bias")
        if words_shape is not None:
            shape = (width_of(self, "words", words_shape), self.categories)
            self.meaning_kernel = self.add_weight(shape, "zeros", name="meaning_kernel")

    def call(self, terms: Tensor, words: Tensor | None = None) -> Tensor:
        terms = ops.reshape(terms, (ops.shape(terms)[0], -1))
        weights = unit(rows_of(self.idf, terms))
        margins = ops.matmul(weights[:, None], rows_of(self.kernel, terms))[:, 0] + self.bias
        if words is not None:
            margins += ops.matmul(meaning(words), self.meaning_kernel)
        return unit(ops.softmax(SHARPNESS * margins))

    def compute_output_shape(self, terms_shape: Shape) -> Shape:
        return (terms_shape[0], self.categories)
