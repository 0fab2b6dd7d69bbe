"""Making some training words look like words that were never seen."""

from typing import Any

import keras
import tensorflow as tf

from pwim_keras.layers.shapes import Shape


@keras.saving.register_keras_serializable("pwim_keras")
class WordDisguise(keras.layers.Layer):
    """In training, replaces a word's vector by noise, with a probability of `rate` times its IDF.

    It works on a batch's table of distinct words, so a disguised word still matches itself. The
    model then cannot learn a pair's label from its topic.

    Inputs: `vectors`, `(words, width)`, and `facts`, whose first channel is the IDF.
    """

    def __init__(self, rate: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rate = rate
        self.seed_generator = keras.random.SeedGenerator()

    def call(self, vectors: tf.Tensor, facts: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not training or not self.rate:
            return vectors
        idf, seed = facts[:, :1], self.seed_generator
        draws = keras.random.uniform(tf.shape(idf), dtype=idf.dtype, seed=seed)
        noise = keras.random.normal(tf.shape(vectors), dtype=vectors.dtype, seed=seed)
        return tf.where(draws < self.rate * idf, noise, vectors)

    def compute_output_shape(self, vectors_shape: Shape) -> Shape:
        return vectors_shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "rate": self.rate}
