"""Words in context, by a pretrained transformer."""

from typing import Any

import keras
from keras import ops

from pwim_keras.layers.shapes import Shape, Tensor


class PretrainedWords(keras.layers.Layer):
    """For each word, the sum of the transformer's vectors of its pieces.

    Inputs: `pieces`, ids plus one and padded with 0, `(batch, pieces)`; `piece_words`, the place
    from 1 of each one's word; and `tokens`, `(batch, time)`. Output: `(batch, time, width)`.
    """

    def __init__(self, transformer: keras.Model, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.transformer, self.built = transformer, True

    def call(self, pieces: Tensor, piece_words: Tensor, tokens: Tensor) -> Tensor:
        inputs = {
            "token_ids": ops.maximum(pieces - 1, 0),
            "segment_ids": ops.zeros_like(pieces),
            "padding_mask": ops.sign(pieces),
        }
        vectors = self.transformer(inputs)["sequence_output"]
        places = ops.arange(ops.shape(tokens)[1], dtype="int32")[:, None] + 1
        return ops.matmul(ops.cast(ops.equal(piece_words[:, None], places), vectors.dtype), vectors)

    def compute_output_shape(self, tokens_shape: Shape) -> Shape:
        return (*tokens_shape, self.transformer.hidden_dim)
