"""Word vectors from a convolution over character n-grams."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from pwim_keras.layers import fast
from pwim_keras.layers.highway import Highway
from pwim_keras.layers.open_embedding import OpenEmbedding
from pwim_keras.layers.shapes import Shape, Tensor, expect_axes

# The expected maximum of about six standard normal values. Unless the bias takes it away, every
# map starts near the top of tanh, all words have a cosine near 1, and little is learned.
_TYPICAL_MAX = 1.25


@keras.saving.register_keras_serializable("pwim_keras")
class CharCNN(keras.layers.Layer):
    """`highway(max_t tanh(W [c_t; ...; c_{t+w-1}] + b))` for each filter width w (Kim et al. 2016).

    A window starts at each n-gram of the word and reads zeros past its end, so a vector does not
    depend on padding.

    Args:
        known: Ids below this have a trained embedding; see `OpenEmbedding`.
        char_dim: Width of an n-gram's embedding.
        filters: Maps for the widths 1, 2, 3, ...; 0 skips a width.
        spread: Start the bias below zero, so that words start far apart.

    Input: n-gram ids padded with 0, `(words, ngrams)`. Output: `(words, sum(filters))`.

    Example:

    >>> tuple(CharCNN(known=50, char_dim=8, filters=[4, 6])(np.array([[7, 9, 0]])).shape)
    (1, 10)
    """

    def __init__(
        self, known: int, char_dim: int, filters: Sequence[int], spread: bool = True, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.known, self.char_dim, self.filters = known, char_dim, tuple(filters)
        self.spread, policy = spread, self.dtype_policy
        self.embedding = OpenEmbedding(known, char_dim, dtype=policy, name="embedding")
        self.widths = tuple(width for width, maps in enumerate(filters, start=1) if maps)
        self.convolutions = [
            keras.layers.Dense(
                filters[width - 1],
                kernel_initializer="lecun_uniform",
                bias_initializer=keras.initializers.Constant(-_TYPICAL_MAX * spread),
                dtype=policy,
                name=f"width_{width}",
            )
            for width in self.widths
        ]
        self.highway = Highway(dtype=policy, name="highway")

    def build(self, input_shape: Shape) -> None:
        expect_axes(self, "ids", input_shape, "words", "ngrams")
        self.embedding.build((None,))
        for width, convolution in zip(self.widths, self.convolutions, strict=True):
            convolution.build((None, width * self.char_dim))
        self.highway.build((None, sum(self.filters)))

    def call(self, ids: Tensor) -> Tensor:
        if fast.available():
            from pwim_keras.layers.fast.words import maxima_without_padding

            maxima = maxima_without_padding(ids, self.embedding, self.widths, self.convolutions)
        else:
            real, length = ids[..., None] > 0, ops.shape(ids)[1]
            embedded = ops.where(real, self.embedding(ids), 0)  # (words, ngrams, char_dim)
            embedded = ops.pad(embedded, [[0, 0], [0, max(self.widths)], [0, 0]])
            shifted = [embedded[:, step : step + length] for step in range(max(self.widths))]
            maxima = [
                ops.max(ops.where(real, convolution(ops.concatenate(shifted[:width], -1)), -1e4), 1)
                for width, convolution in zip(self.widths, self.convolutions, strict=True)
            ]
        # tanh rises, so it can come after the max, on fewer numbers.
        return self.highway(ops.tanh(ops.concatenate(maxima, axis=1)))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], sum(self.filters))

    def get_config(self) -> dict[str, Any]:
        own = {
            "known": self.known,
            "char_dim": self.char_dim,
            "filters": self.filters,
            "spread": self.spread,
        }
        return {**super().get_config(), **own}
