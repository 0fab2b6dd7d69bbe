"""The auxiliary language-model objective."""

from typing import Any

import keras
from keras import ops

from pwim_keras.layers import fast
from pwim_keras.layers.bilstm import BiLSTM
from pwim_keras.layers.shapes import Shape, Tensor

_LOWEST = {"trained": None, "fixed": 0.0, "centred": -0.5}


@keras.saving.register_keras_serializable("pwim_keras")
class LanguageModelLoss(keras.layers.Layer):
    """How badly a BiLSTM of its own predicts each word's neighbours (Lan and Xu 2018; Rei 2017).

    With `m_t = tanh(W h_t)` in each direction, the forward half predicts the next word and the
    backward half the previous one, by softmax. Class 0 is the edge of the sentence, classes 1 to
    `words` are those ids, and one more class stands for all higher ids.

    Args:
        words: The highest id that is a class of its own.
        units: Units in each direction.
        dim: Width of `m_t`.
        projection: "trained"; "fixed", which draws `W` from [0, 1) and never trains it, as the
            authors did; or "centred", the same from [-0.5, 0.5). Over wide word vectors such as
            the char CNN's, "fixed" saturates the tanh within a few steps, and no gradient passes.

    Inputs: `vectors`, `(batch, time, width)`; `word_ids`, `(batch, time)`, from 1; and the mask
    `real`, `(batch, time)`. Output: `(2,)`, the forward and backward cross-entropy, each summed
    over all real words of the batch. Divide by their number for a mean.

    Example:

    >>> ids = np.array([[4, 2, 0]])
    >>> tuple(LanguageModelLoss(9, units=4, dim=3)(np.ones((1, 3, 8)), ids, ids > 0).shape)
    (2,)
    """

    def __init__(
        self, words: int, units: int, dim: int, projection: str = "trained", **kwargs: Any
    ) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.words, self.units, self.dim = words, units, dim
        self.projection = projection
        self.bilstm = BiLSTM(units, name="bilstm")

    def build(self, vectors_shape: Shape, real_shape: Shape) -> None:
        self.bilstm.build(vectors_shape, real_shape)
        classes, low = self.words + 2, _LOWEST[self.projection]
        self.heads = [
            [
                self.add_weight(
                    (self.units, self.dim),
                    None if low is None else keras.initializers.RandomUniform(low, low + 1),
                    trainable=low is None,
                    name=f"{name}_projection",
                ),
                self.add_weight((self.dim, classes), name=f"{name}_kernel"),
                self.add_weight((classes,), "zeros", name=f"{name}_bias"),
            ]
            for name in ("forward", "backward")
        ]

    def call(
        self, vectors: Tensor, word_ids: Tensor, real: Tensor, training: bool = False
    ) -> Tensor:
        classes = ops.where(real, ops.minimum(ops.cast(word_ids, "int32"), self.words + 1), 0)
        classes = ops.pad(classes, [[0, 0], [1, 1]])
        states = ops.split(self.bilstm(vectors, real, training=training), 2, axis=-1)
        losses = [
            _real_cross_entropy(ops.tanh(ops.matmul(half, projection)), kernel, bias, targets, real)
            for half, targets, (projection, kernel, bias) in zip(
                states, (classes[:, 2:], classes[:, :-2]), self.heads, strict=True
            )
        ]
        return ops.stack(losses)

    def compute_output_shape(self, vectors_shape: Shape) -> Shape:
        return (2,)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "words": self.words,
            "units": self.units,
            "dim": self.dim,
            "projection": self.projection,
        }


def _real_cross_entropy(
    hidden: Tensor, kernel: Tensor, bias: Tensor, targets: Tensor, real: Tensor
) -> Tensor:
    if fast.available():
        from pwim_keras.layers.fast.softmax import real_cross_entropy

        return real_cross_entropy(hidden, kernel, bias, targets, real)
    logits = ops.matmul(hidden, kernel) + bias
    losses = ops.sparse_categorical_crossentropy(targets, logits, from_logits=True)
    return ops.sum(ops.where(real, losses, 0))
