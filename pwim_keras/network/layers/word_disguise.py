"""Making some training words look like words that were never seen."""

from typing import Any

import keras
from keras import ops

from pwim_keras.layers.shapes import Shape, Tensor


@keras.saving.register_keras_serializable("pwim_keras")
class WordDisguise(keras.layers.Layer):
    """In training, replaces a word's vector by noise, with a probability of `rate` times its IDF.

    Equal words of a batch get the same noise, so a disguised word still matches itself. The model
    then cannot learn a pair's label from its topic.

    Inputs: `vectors`, `(words, width)`; each word's `idf`; and its `token`, equal for equal words.
    """

    def __init__(self, rate: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rate = rate
        self.seed_generator = keras.random.SeedGenerator()

    def call(self, vectors: Tensor, idf: Tensor, token: Tensor, training: bool = False) -> Tensor:
        if not training or not self.rate:
            return vectors
        (words, width), seed = ops.shape(vectors), self.seed_generator
        draws = keras.random.uniform((words, 1), dtype=idf.dtype, seed=seed)
        noise = keras.random.normal((words, width), dtype=vectors.dtype, seed=seed)
        draws, noise = (ops.take(each, token % words, axis=0) for each in (draws, noise))
        return ops.where(draws < self.rate * idf[:, None], noise, vectors)

    def compute_output_shape(self, vectors_shape: Shape) -> Shape:
        return vectors_shape
