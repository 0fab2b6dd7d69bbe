"""A user's own word encoder."""

from typing import Any

import keras

from pwim_keras.layers.open_embedding import OpenEmbedding
from pwim_keras.layers.shapes import Shape, Tensor


class OwnEncoder(keras.layers.Layer):
    """Embeds n-grams, and hands them to `layer` with their mask.

    `layer(ngrams, real)` maps `(words, ngrams, char_dim)` and `(words, ngrams)` to `(words,
    width)`.
    """

    def __init__(self, known: int, char_dim: int, layer: keras.layers.Layer, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.embedding, self.layer = OpenEmbedding(known, char_dim, name="embedding"), layer

    def build(self, input_shape: Shape) -> None:
        ids = keras.KerasTensor(input_shape, "int32")
        shape = self.call(ids).shape
        if len(shape) != 2 or shape[1] is None:
            raise ValueError(f"An encoder has to return (words, width). Received: {shape}")
        self.width = shape[1]

    def call(self, ids: Tensor) -> Tensor:
        return self.layer(self.embedding(ids), ids > 0)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], self.width)
