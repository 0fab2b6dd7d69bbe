"""The inputs of the first release's default model, and of a backbone read word by word."""

from collections.abc import Collection
from typing import Any

import keras
import tensorflow as tf

from pwim_keras.config import Config
from pwim_keras.legacy import pieces
from pwim_keras.legacy.first_default import WIDTHS
from pwim_keras.network.text.ngrams import marked, trigram_directions
from pwim_keras.network.text.preprocessor import Encoded, Preprocessor, Tensors
from pwim_keras.runs.vocabulary import Vocabulary

_SPELLING_CHARACTERS = 32


@keras.saving.register_keras_serializable("pwim_keras")
class EarlierPreprocessor(Preprocessor):
    @staticmethod
    def is_needed(config: Config, vocabulary: Vocabulary) -> bool:
        by_word = vocabulary.backbone is not None and vocabulary.backbone.rules is None
        return by_word or (config.lexical and config.earlier.first_default)

    def __init__(self, config: Config, vocabulary: Vocabulary, **kwargs: Any) -> None:
        super().__init__(config, vocabulary, **kwargs)
        self.known_pieces = vocabulary.backbone.pieces if vocabulary.backbone else ()
        if self.known_pieces:
            known = list(self.known_pieces)
            self.piece_lookup = keras.layers.StringLookup(vocabulary=known, oov_token="no piece")

    def describe(self, words: tf.Tensor) -> Tensors:
        table = super().describe(words)
        if self.known_pieces:
            return table | {
                "word_pieces": pieces.describe(words, self.piece_lookup, self.known_pieces)
            }
        digit = tf.cast(tf.strings.regex_full_match(words, r".*\p{N}.*"), tf.float32)
        return table | {
            "idf_and_digit": tf.stack([tf.gather(self.idf, self.ranks(words)), digit], axis=-1),
            "spelling": trigram_directions(marked(words, _SPELLING_CHARACTERS), WIDTHS["spelling"]),
        }

    def of_texts(
        self, encoded: Encoded, rows: tf.Tensor, names: Collection[str], multiple: int = 1
    ) -> Tensors:
        own = [name for name in names if name not in ("pieces", "piece_words")]
        inputs = super().of_texts(encoded, rows, [*own, "tokens"], multiple)
        if "pieces" in names:
            table = encoded.table["word_pieces"]
            inputs |= pieces.of_texts(table, inputs["tokens"], self.known_pieces)
        return {name: inputs[name] for name in names}

    @property
    def text_inputs(self) -> list[str]:
        return [*super().text_inputs, *(() if self.known_pieces else WIDTHS)]
