"""Lan and Xu's model, stage by stage, as in their figure.

The other files of this folder add to it by overriding a stage, and `model.py` joins the stages.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import keras
from keras import KerasTensor

from pwim_keras import layers
from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.runs.vocabulary import FIRST_NGRAM, Vocabulary

# By name. What is known of each of the two texts ends in _a and _b.
Tensors = Mapping[str, KerasTensor]


def both(tensors: Tensors, name: str) -> list[KerasTensor]:
    return [tensors[f"{name}_a"], tensors[f"{name}_b"]]


@dataclass
class Paper:
    """Each method calls new layers on symbolic tensors. `suffix` ends the names of those layers."""

    config: Config
    vocabulary: Vocabulary
    task: Task
    suffix: str = ""

    def words(self, table: Tensors) -> KerasTensor:
        """Stage 1: each word's vector, from its character n-grams or from a table."""
        config, vocabulary, ngrams = self.config, self.vocabulary, self.known_ngrams
        if config.encoder == "cnn":
            sizes = (config.char_dim, config.cnn_filters, config.spread_words)
            return layers.CharCNN(ngrams, *sizes, name=self.named("char_cnn"))(table["ngrams"])
        if config.encoder == "c2w":
            widths = (config.char_dim, config.c2w_units, config.word_dim, config.spread_words)
            return layers.C2W(ngrams, *widths, name=self.named("c2w"))(table["ngrams"])
        return layers.OpenEmbedding(
            len(vocabulary.words) + 1,
            config.word_dim,
            fixed=len(vocabulary.vector_words),
            limit=0.05,
            trainable=config.update_vectors,
            name=self.named("word_table"),
        )(table["word_ids"])  # (words, width)

    def context(self, text: Tensors) -> KerasTensor:
        """Stage 2: one BiLSTM reads both texts."""
        bilstm = layers.BiLSTM(self.config.context_units, 0.0, name=self.named("context"))
        return bilstm(text["vectors"], text["tokens"] > 0)  # (batch, time, 2 * units)

    def compare(self, pair: Tensors) -> dict[str, KerasTensor]:
        """Stages 3 to 5: interaction, focus, and the ConvNet."""
        config, real = self.config, [tokens > 0 for tokens in both(pair, "tokens")]
        interaction = layers.PairwiseInteraction(config.scale_cube, name=self.named("interaction"))
        cube = interaction(*both(pair, "states"), *real)  # (batch, m, n, 13)
        focused, aligned = layers.SimilarityFocus(name=self.named("focus"))(cube)
        pooled = self.conv_net(focused, real)  # (batch, maps)
        logits = self.head(keras.layers.Dropout(config.dropout)(pooled))  # (batch, outputs)
        return {"logits": logits, "aligned": aligned, "cosine": cube[..., interaction.SUM_COSINE]}

    def conv_net(self, cube: KerasTensor, real: list[KerasTensor], sided: int = 0) -> KerasTensor:
        shape = (self.config.conv_filters, self.config.mean_pool, self.symmetric, sided)
        return layers.ConvNet(*shape, name=self.named("conv_net"))(cube, *real)

    def head(self, features: KerasTensor, start: str = "glorot_uniform") -> KerasTensor:
        hidden = keras.layers.Dense(self.config.dense_units, "relu", name=self.named("hidden"))
        output = keras.layers.Dense(
            self.task.outputs, kernel_initializer=start, dtype="float32", name=self.named("output")
        )
        return output(hidden(features))

    def language_model(self) -> layers.LanguageModelLoss:
        """Stage 6: a second BiLSTM predicts each word's neighbours from the word vectors."""
        config = self.config
        words = min(config.lm_words, self.vocabulary.common)
        shape = (config.lm_units, config.lm_dim, config.lm_projection)
        return layers.LanguageModelLoss(words, *shape, name="language_model")

    @property
    def known_ngrams(self) -> int:
        return FIRST_NGRAM + len(self.vocabulary.ngrams)

    @property
    def symmetric(self) -> bool:
        return not self.config.is_ordered(self.task)

    def named(self, name: str) -> str:
        return name + self.suffix
