"""The default model: the paper's stages, made lean, beside evidence that needs no training."""

import keras
from keras import KerasTensor, ops

from pwim_keras.layers.extensions.centre import Centre
from pwim_keras.layers.extensions.soft_alignment import SoftAlignment, unit
from pwim_keras.layers.extensions.word_verdicts import WordVerdicts
from pwim_keras.layers.sides import join_sides
from pwim_keras.models.pwim import Tensors, both
from pwim_keras.models.words import WithWords
from pwim_keras.text.overlap import IDF


class Lexical(WithWords):
    def context(self, text: Tensors) -> KerasTensor:
        """Each word's views of length one, and last its importance. None depends on the pair."""
        states = super().context(text)
        importance = keras.layers.Dense(1, "tanh", dtype="float32", name=self.named("importance"))
        return ops.concatenate([*map(unit, self.views(text, states)), importance(states)], axis=-1)

    def views(self, text: Tensors, states: KerasTensor) -> list[KerasTensor]:
        return [states]

    def split_views(self, states: KerasTensor) -> list[KerasTensor]:
        return [states[..., :-1]]

    def compare(self, pair: Tensors) -> dict[str, KerasTensor]:
        config, real = self.config, [tokens > 0 for tokens in both(pair, "tokens")]
        evidence, states = both(pair, "evidence"), both(pair, "states")
        vectors = [ops.cast(side, "float32") for side in both(pair, "vectors")]
        idf = [side[..., IDF] for side in evidence]
        views = [
            [unit(own), *self.split_views(side)] for own, side in zip(vectors, states, strict=True)
        ]
        alignment = SoftAlignment(name=self.named("alignment"))(*views, pair["matches"], idf, real)

        weights = list(map(_weights, idf, states, real))
        judge = WordVerdicts(
            config.unmatched_units, IDF, self.symmetric, name=self.named("verdicts")
        )
        judged = judge(alignment["best"], evidence, vectors, weights)
        features = [ops.cast(self.conv_net(alignment["cube"], real, sided=1), "float32")]
        features += [judged["verdicts"]] if config.unmatched_units else []
        learned = keras.layers.Dropout(config.dropout, dtype="float32")(
            ops.concatenate(features, -1)
        )

        # A text's gist is the weighted mean of its words in their last view.
        gists = [
            unit(ops.matmul(w[:, None], v[-1])[:, 0]) for w, v in zip(weights, views, strict=True)
        ]
        coverage = join_sides(pair["coverage"][:, 0], pair["coverage"][:, 1], self.symmetric)
        gist_cosine = ops.sum(gists[0] * gists[1], axis=1, keepdims=True)
        summary = ops.concatenate([coverage, judged["covered"], gist_cosine], axis=-1)
        path = keras.layers.Dense(
            self.task.outputs, dtype="float32", name=self.named("lexical_path")
        )
        # The linear path starts as a regression. The network starts silent, and learns its errors.
        centred = Centre(name=self.named("centre"))(summary)
        logits = path(centred) + self.head(ops.concatenate([learned, centred], -1), "zeros")
        return {
            "logits": logits,
            "aligned": alignment["aligned"],
            "cosine": alignment["similarity"],
            "summary": summary,
            "gists": ops.stack(gists, axis=1),
        }


def _weights(idf: KerasTensor, states: KerasTensor, real: KerasTensor) -> KerasTensor:
    """Each word's share of its text: `(IDF + 0.1) * exp(2 * importance)`, scaled to sum to one."""
    weights = (idf + 0.1) * ops.exp(2 * states[..., -1]) * ops.cast(real, "float32")
    return weights / (ops.sum(weights, axis=1, keepdims=True) + 1e-6)
