"""The only tokenizer."""

from collections.abc import Iterable
from typing import Any

import keras
import tensorflow as tf
import tensorflow_text as tf_text

from pwim_keras.data.token_rules import DEFAULT_MAX_TOKENS, TOKEN, UNSPACED_CHARACTER

_BYTES_PER_TOKEN = 64


@keras.saving.register_keras_serializable("pwim_keras")
class Tokenizer(keras.layers.Layer):
    """Normalises and splits raw text in any script.

    Text is case-folded and NFKC-normalised. Hashtags, mentions, URLs, numbers and contractions
    stay whole; emoji, and the characters of scripts without spaces, are one token each. Control
    characters and invalid UTF-8 count as spaces.

    Args:
        max_tokens: Tokens past this many are dropped, and so are bytes past 64 times as many,
            which bounds the work that one string can cause.

    Input: strings, `(batch,)`.
    Output: ragged tokens, `(batch, None)`, and whether each text was cut, `(batch,)`.

    Example:

    >>> tokens, cut = Tokenizer()(tf.constant(["Can't log in!! #help"]))
    >>> tokens.to_list()
    [[b"can't", b'log', b'in', b'!!', b'#help']]
    """

    def __init__(self, max_tokens: int = DEFAULT_MAX_TOKENS, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.max_tokens = max_tokens
        self.max_bytes = max_tokens * _BYTES_PER_TOKEN

    def call(self, texts: tf.Tensor) -> tuple[tf.RaggedTensor, tf.Tensor]:
        texts, too_long = self._clip(texts)
        # Clipped twice, because one character can normalise to eighteen.
        texts, grew_too_long = self._clip(tf_text.case_fold_utf8(texts))
        texts = tf.strings.regex_replace(texts, r"[\p{Z}\p{Cc}]+", " ")
        texts = tf.strings.regex_replace(texts, "[‘’ʼ]", "'")
        texts = tf.strings.regex_replace(texts, UNSPACED_CHARACTER, r" \0 ")
        tokens = tf.strings.split(tf.strings.regex_replace(texts, TOKEN, r" \0 "))
        cut = too_long | grew_too_long | (tokens.row_lengths() > self.max_tokens)
        return tokens[:, : self.max_tokens], cut

    def _clip(self, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        valid = tf.strings.unicode_transcode(
            tf.strings.substr(texts, 0, self.max_bytes),
            "UTF-8",
            "UTF-8",
            replacement_char=ord(" "),
            replace_control_characters=True,
        )
        return valid, tf.strings.length(texts) > self.max_bytes

    def to_tensor(self, texts: Iterable[str]) -> tf.Tensor:
        """Python strings as a tensor, without the bytes that `call` would not look at."""
        return tf.constant(
            [text[: self.max_bytes + 1].encode("utf-8", "surrogatepass") for text in texts],
            tf.string,
        )

    def compute_output_spec(self, texts: Any) -> tuple[Any, Any]:
        return (
            keras.KerasTensor((texts.shape[0], None), "string", ragged=True),
            keras.KerasTensor(texts.shape, "bool"),
        )

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "max_tokens": self.max_tokens}
