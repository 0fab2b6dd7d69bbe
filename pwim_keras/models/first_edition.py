"""The default model of edition 1, which stored runs still use."""

from dataclasses import dataclass, field
from typing import Any

import keras
from keras import KerasTensor, ops

from pwim_keras import layers
from pwim_keras.layers.first_edition.coverage import Coverage
from pwim_keras.layers.first_edition.lexical_match import LexicalMatch
from pwim_keras.layers.first_edition.soft_coverage import SoftCoverage
from pwim_keras.layers.first_edition.unmatched_words import UnmatchedWords
from pwim_keras.layers.first_edition.word_channels import WordChannels
from pwim_keras.models.pwim import Tensors, both
from pwim_keras.models.words import WithWords


@dataclass
class FirstEdition(WithWords):
    """The paper's cube with lexical channels, and two linear paths that the members share."""

    shared: dict[str, Any] = field(default_factory=dict)

    def compare(self, pair: Tensors) -> dict[str, KerasTensor]:
        config, shared = self.config, self.shared or self._share(pair)
        real, matches, counted = shared["real"], shared["matches"], both(pair, "idf_and_digit")
        interaction = layers.PairwiseInteraction(config.scale_cube, name=self.named("interaction"))
        cube = interaction(*both(pair, "states"), *real)
        cosine = cube[..., interaction.SUM_COSINE]
        cube, aligned = layers.SimilarityFocus(name=self.named("focus"))(cube)

        word_cosine = keras.layers.Dot(-1, normalize=True, dtype="float32")(both(pair, "vectors"))
        # Stored weights know this layer by that name.
        importance = keras.layers.Dense(2, "tanh", dtype="float32", name=self.named("traits"))
        weighing = [
            ops.concatenate([own, importance(states)], axis=-1)
            for own, states in zip(counted, both(pair, "states"), strict=True)
        ]
        channels = WordChannels()(matches, aligned, word_cosine, *weighing, *real)
        cube = ops.concatenate([cube, channels], axis=-1)
        cosines = ops.stack([cosine, word_cosine], axis=-1)
        soft, features = SoftCoverage(self.symmetric)(cosines, *weighing, *real), []
        if config.unmatched_units:
            layer = UnmatchedWords(
                config.unmatched_units, self.symmetric, name=self.named("unmatched")
            )
            features.append(layer(matches, *both(pair, "vectors"), *counted, *real))

        pooled = self.conv_net(cube, real, sided=weighing[0].shape[-1] + 1)
        pooled = keras.layers.Dropout(config.dropout)(ops.concatenate([pooled, *features], axis=-1))
        logits = self.head(ops.concatenate([pooled, shared["coverage"], soft], axis=-1), "zeros")
        logits += shared["logits"] + shared["soft_path"](soft)
        return {
            "logits": logits,
            "aligned": aligned,
            "cosine": cosine,
            "coverage": shared["coverage"],
        }

    def _share(self, pair: Tensors) -> dict[str, Any]:
        real = [tokens > 0 for tokens in both(pair, "tokens")]
        matches = LexicalMatch(name="lexical_match")(*both(pair, "tokens"), *both(pair, "spelling"))
        summarise = Coverage(self.symmetric, name="coverage")
        coverage = summarise(matches, *both(pair, "idf_and_digit"), *real)
        lexical_path, soft_path = (
            keras.layers.Dense(self.task.outputs, dtype="float32", name=name)
            for name in ("lexical_path", "soft_path")
        )
        self.shared |= {"real": real, "matches": matches, "coverage": coverage}
        self.shared |= {"logits": lexical_path(coverage), "soft_path": soft_path}
        return self.shared
