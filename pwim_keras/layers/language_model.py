"""The auxiliary language-model objective."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from pwim_keras.layers.bilstm import BiLSTM
from pwim_keras.layers.shapes import Shape

_LOGITS_AT_ONCE = 2**21


@keras.saving.register_keras_serializable("pwim_keras")
class LanguageModelLoss(keras.layers.Layer):
    """How badly a BiLSTM of its own predicts each word's neighbours (Lan and Xu 2018; Rei 2017).

    With `m_t = tanh(W h_t)` in each direction, the forward half predicts the next word and the
    backward half the previous one, by softmax. Class 0 is the edge of the sentence, classes 1 to
    `words` are those ids, and one more class stands for all higher ids. The softmax is exact, and
    works on about two million logits at a time however large the vocabulary.

    Args:
        words: The highest id that is a class of its own.
        units: Units in each direction.
        dim: Width of `m_t`.
        fixed_projection: Draw `W` from [0, 1) and never train it, as the authors did.

    Inputs: `vectors`, `(batch, time, width)`; `word_ids`, `(batch, time)`, from 1; and the mask
    `real`, `(batch, time)`. Output: `(2,)`, the forward and backward cross-entropy, each summed
    over all real words of the batch. Divide by their number for a mean.

    Example:

    >>> ids = np.array([[4, 2, 0]])
    >>> LanguageModelLoss(words=9, units=4, dim=3)(np.ones((1, 3, 8)), ids, ids > 0).shape
    TensorShape([2])
    """

    def __init__(
        self, words: int, units: int, dim: int, fixed_projection: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.words, self.units, self.dim = words, units, dim
        self.fixed_projection = fixed_projection
        self.bilstm = BiLSTM(units, name="bilstm")

    def build(self, vectors_shape: Shape, real_shape: Shape) -> None:
        self.bilstm.build(vectors_shape, real_shape)
        classes, fixed = self.words + 2, self.fixed_projection
        self.heads = [
            [
                self.add_weight(
                    (self.units, self.dim),
                    keras.initializers.RandomUniform(0, 1) if fixed else None,
                    trainable=not fixed,
                    name=f"{name}_projection",
                ),
                self.add_weight((self.dim, classes), name=f"{name}_kernel"),
                self.add_weight((classes,), "zeros", name=f"{name}_bias"),
            ]
            for name in ("forward", "backward")
        ]

    def call(self, vectors: tf.Tensor, word_ids: tf.Tensor, real: tf.Tensor) -> tf.Tensor:
        classes = tf.minimum(tf.cast(word_ids, tf.int32), self.words + 1) * tf.cast(real, tf.int32)
        classes = tf.pad(classes, [[0, 0], [1, 1]])
        places = tf.where(real)
        states = tf.split(tf.gather_nd(self.bilstm(vectors, real), places), 2, axis=-1)
        losses = [
            _summed_cross_entropy(
                tf.tanh(tf.matmul(half, projection)),
                tf.convert_to_tensor(kernel),
                tf.convert_to_tensor(bias),
                tf.gather_nd(targets, places),
            )
            for half, targets, (projection, kernel, bias) in zip(
                states, (classes[:, 2:], classes[:, :-2]), self.heads, strict=True
            )
        ]
        return tf.stack(losses)

    def compute_output_shape(self, vectors_shape: Shape) -> Shape:
        return (2,)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "words": self.words,
            "units": self.units,
            "dim": self.dim,
            "fixed_projection": self.fixed_projection,
        }


@tf.custom_gradient
def _summed_cross_entropy(
    hidden: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, targets: tf.Tensor
) -> tuple[tf.Tensor, Callable]:
    """Works out the gradient along with the loss, so that no chunk's logits have to be kept."""
    rows = max(1, _LOGITS_AT_ONCE // kernel.shape[1])

    def add_chunk(start: tf.Tensor, loss: tf.Tensor, *sums: tf.Tensor) -> tuple[tf.Tensor, ...]:
        chunk, wanted = hidden[start : start + rows], targets[start : start + rows]
        # The fused cross-entropy op is several times slower on a CPU than a plain softmax.
        shares = tf.nn.softmax(tf.nn.bias_add(tf.matmul(chunk, kernel), bias))
        places = tf.stack([tf.range(tf.size(wanted)), wanted], axis=1)
        right = tf.gather_nd(shares, places)
        slope = tf.tensor_scatter_nd_update(shares, places, right - 1)
        return (
            start + rows,
            loss - tf.reduce_sum(tf.math.log(right + 1e-30)),
            tf.concat([sums[0], tf.matmul(slope, kernel, transpose_b=True)], axis=0),
            sums[1] + tf.matmul(chunk, slope, transpose_a=True),
            sums[2] + tf.reduce_sum(slope, axis=0),
        )

    scalar = tf.TensorShape([])
    _, loss, *slopes = tf.while_loop(
        lambda start, *_: start < tf.shape(hidden)[0],
        add_chunk,
        (0, 0.0, hidden[:0], tf.zeros_like(kernel), tf.zeros_like(bias)),
        shape_invariants=(
            *(scalar, scalar),
            *(tf.TensorShape([None, kernel.shape[0]]), kernel.shape, bias.shape),
        ),
        parallel_iterations=1,
    )
    return loss, lambda upstream: (*(upstream * slope for slope in slopes), None)
