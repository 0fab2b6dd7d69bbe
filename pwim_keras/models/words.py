"""What can be added to the paper's word vectors."""

import keras
from keras import KerasTensor

from pwim_keras.config import ENCODERS
from pwim_keras.layers.extensions.common_words import CommonWords
from pwim_keras.layers.extensions.own_encoder import OwnEncoder
from pwim_keras.models.pwim import Paper, Tensors
from pwim_keras.models.registered import registered


class WithWords(Paper):
    """A user's own encoder, a projection, and a learned vector for each common word."""

    def words(self, table: Tensors) -> KerasTensor:
        config = self.config
        if config.encoder in ENCODERS:
            vectors = super().words(table)
        else:
            layer = registered(config.encoder, config.encoder_settings, keras.layers.Layer)
            own = OwnEncoder(self.known_ngrams, config.char_dim, layer, name=self.named("own"))
            vectors = own(table["ngrams"])
        if config.project:
            vectors = keras.layers.Dense(config.word_dim, name=self.named("projection"))(vectors)
        if config.common_words and config.encoder != "word":
            common = min(config.common_words, self.vocabulary.common)
            learned = CommonWords(common, vectors.shape[-1], name=self.named("common_words"))
            vectors += learned(table["word_ids"])
        if config.project:
            vectors = keras.layers.LayerNormalization(name=self.named("word_norm"))(vectors)
        return vectors
