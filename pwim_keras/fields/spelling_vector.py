"""A word as a direction, near those of its other spellings."""

from typing import Any

import keras
from keras import ops

from pwim_keras.layers.char_cnn import CharCNN
from pwim_keras.layers.shapes import Shape, Tensor


@keras.saving.register_keras_serializable("pwim_keras")
class SpellingVector(keras.layers.Layer):
    """`v / |v|`, where `v = W CharCNN(mark, characters) + b` and the mark starts the word.

    Args:
        characters: Code points below this have an embedding.
        width: Of a vector.

    Input: code points padded with 0, `(words, length)`. Output: `(words, width)`.

    Example:

    >>> tuple(SpellingVector(128, 8)(np.array([[97, 110, 110, 0]])).shape)
    (1, 8)
    """

    def __init__(self, characters: int, width: int = 48, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.characters, self.width = characters, width
        self.cnn = CharCNN(characters, 16, (24, 72, 64, 32), name="char_cnn")
        self.projection = keras.layers.Dense(width, name="projection")

    def build(self, input_shape: Shape) -> None:
        self.cnn.build(input_shape)
        self.projection.build(self.cnn.compute_output_shape(input_shape))

    def call(self, codes: Tensor) -> Tensor:
        marked = ops.pad(ops.cast(codes, "int32"), [[0, 0], [1, 0]], constant_values=1)
        return ops.normalize(self.projection(self.cnn(marked)), epsilon=1e-6)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], self.width)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "characters": self.characters, "width": self.width}
