"""Judging each word by how it is matched, and summing up each text."""

from typing import Any

import keras
from keras import ops

from pwim_keras.layers.shapes import Shape, Tensor, width_of
from pwim_keras.layers.sides import join_sides

# About the best cosine of an ordinary word, taken away so that the outputs start near zero.
_TYPICAL = 0.6


@keras.saving.register_keras_serializable("pwim_keras")
class WordVerdicts(keras.layers.Layer):
    """`h_t = relu(W [evidence_t; best_t] + b)` and `u_t = unmatched_t relu(1 - 1.5 IDF_t) U v_t`.

    `h_t` tells an unmatched code from an unmatched filler. `u_t` says which word is unmatched: an
    extra "not" changes the meaning, and an extra "please" does not. Rare words are left out of it,
    because their few pairs would be learned by heart.

    Args:
        units: The width of `h_t`; 0 leaves `verdicts` out.
        idf: The channel of `evidence` that holds the IDF. The first says if the word is matched.
        symmetric: Give the larger and the smaller of the two texts' values, not a's and b's.

    Inputs: `best`, `(batch, m + n, views + 1)`, from `SoftAlignment`; and for each text its
    `evidence`, its word `vectors`, and its words' `weights`, which sum to one and are 0 on padding.

    Outputs:
        verdicts: `(batch, 6 * units)`: over each text, the weighted mean of `h_t`, its max, and
            the max of `relu(u_t)`.
        covered: `(batch, 2 * views)`: the weighted mean of each text's best cosines.
    """

    def __init__(self, units: int, idf: int, symmetric: bool = False, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.units, self.idf, self.symmetric = units, idf, symmetric

    def build(
        self, best_shape: Shape, evidence_shape: list[Shape], vectors_shape: list[Shape]
    ) -> None:
        if not self.units:
            return
        known = width_of(self, "best", best_shape) + width_of(self, "evidence", evidence_shape[0])
        width = width_of(self, "vectors", vectors_shape[0])
        self.kernel = self.add_weight((known, self.units), "he_uniform", name="kernel")
        self.bias = self.add_weight((self.units,), "zeros", name="bias")
        self.word_kernel = self.add_weight((width, self.units), "lecun_uniform", name="word_kernel")

    def call(
        self, best: Tensor, evidence: list[Tensor], vectors: list[Tensor], weights: list[Tensor]
    ) -> dict[str, Tensor]:
        m = ops.shape(weights[0])[1]

        def means(values: Tensor) -> list[Tensor]:
            sides = zip(weights, (values[:, :m], values[:, m:]), strict=True)
            return [ops.matmul(shares[:, None], side)[:, 0] for shares, side in sides]

        of_a, of_b = means(best[..., :-1])
        outputs = {"covered": join_sides(of_a, of_b, self.symmetric) - _TYPICAL}
        if not self.units:
            return outputs
        both = ops.concatenate(evidence, axis=1)  # (batch, m + n, evidence)
        gate = (1 - both[..., :1]) * ops.relu(1 - 1.5 * both[..., self.idf : self.idf + 1])
        own = ops.einsum("btd,du->btu", ops.concatenate(vectors, axis=1), self.word_kernel)
        known = ops.concatenate([2 * both - 0.5, best], axis=-1)
        hidden = ops.relu(ops.einsum("btd,du->btu", known, self.kernel) + self.bias) / 2
        real = ops.sign(ops.stop_gradient(ops.concatenate(weights, axis=1)))[..., None]
        words = ops.concatenate([hidden * real, ops.relu(own) * (gate * real)], axis=-1)
        highest = ops.max(words[:, :m], axis=1), ops.max(words[:, m:], axis=1)
        a, b = (
            ops.concatenate(pools, axis=-1) for pools in zip(highest, means(hidden), strict=True)
        )
        return {**outputs, "verdicts": join_sides(a, b, self.symmetric)}

    def compute_output_shape(self, best_shape: Shape) -> dict[str, Shape]:
        shapes: dict[str, Shape] = {
            "covered": (best_shape[0], 2 * width_of(self, "best", best_shape) - 2)
        }
        return shapes | ({"verdicts": (best_shape[0], 6 * self.units)} if self.units else {})
