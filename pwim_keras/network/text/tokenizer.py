"""The only tokenizer."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import keras
import tensorflow as tf
import tensorflow_text as tf_text

from pwim_keras.data.records import BETWEEN_FIELDS
from pwim_keras.lexical.token_rules import (
    APOSTROPHES,
    DEFAULT_MAX_TOKENS,
    RESPELLINGS,
    TOKEN,
    UNSPACED_CHARACTER,
)
from pwim_keras.network.text import hashtags

_BYTES_PER_TOKEN = 64


class Tokens(NamedTuple):
    """Ragged `tokens`, `(texts, None)`; their `fields`, end to end; and each text's `cut`."""

    tokens: tf.RaggedTensor
    fields: tf.Tensor
    cut: tf.Tensor


@keras.saving.register_keras_serializable("pwim_keras")
class Tokenizer(keras.layers.Layer):
    """Normalises and splits raw text in any script.

    Text is case-folded and NFKC-normalised. Hashtags, mentions, URLs, numbers and contractions
    stay whole; emoji, and the characters of scripts without spaces, are one token each. Control
    characters and invalid UTF-8 count as spaces.

    Args:
        max_tokens: Tokens past this many are dropped, and so are bytes past 64 times as many,
            which bounds the work that one string can cause.
        fields: The number of fields of a record. They share `max_tokens` evenly, each giving up
            what it does not need, and their punctuation is dropped. A plain text is the first.
        respell: Join the two spellings of a letter that `RESPELLINGS` lists.

    Input: strings, `(batch,)`.
    Output: `Tokens`.

    Example:

    >>> Tokenizer()(tf.constant(["Can't log in!! #help"])).tokens.to_list()
    [[b"can't", b'log', b'in', b'!!', b'#help']]
    """

    def __init__(
        self,
        max_tokens: int = DEFAULT_MAX_TOKENS,
        fields: int = 0,
        respell: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.max_tokens, self.fields, self.respell = max_tokens, fields, respell
        self.max_bytes = max_tokens * _BYTES_PER_TOKEN

    def call(self, texts: tf.Tensor, ranks: hashtags.Ranks | None = None) -> Tokens:
        """With a vocabulary's `ranks`, the hashtags that it lacks are split into words."""
        parts, texts = max(self.fields, 1), self.parts(texts)
        words, part, too_long = self.split(texts, ranks)
        lengths = tf.math.unsorted_segment_sum(tf.ones_like(part), part, tf.size(texts))
        place = tf.range(tf.size(part)) - tf.gather(tf.cumsum(lengths, exclusive=True), part)
        lengths = tf.reshape(lengths, [-1, parts])
        allowed = self.allowed(lengths)
        kept = tf.where(place < tf.gather(tf.reshape(allowed, [-1]), part))[:, 0]
        tokens = tf.RaggedTensor.from_row_lengths(
            tf.gather(words, kept), tf.reduce_sum(allowed, axis=1), validate=False
        )
        cut = tf.reduce_any(tf.reshape(too_long, [-1, parts]) | (allowed < lengths), axis=1)
        return Tokens(tokens, tf.gather(part, kept) % parts, cut)

    def parts(self, texts: tf.Tensor) -> tf.Tensor:
        """The fields of all the texts, end to end."""
        if self.fields < 2:
            return texts
        parts = tf.strings.split(texts, BETWEEN_FIELDS, maxsplit=self.fields - 1)
        return tf.reshape(parts.to_tensor(shape=[None, self.fields]), [-1])

    def split(
        self, parts: tf.Tensor, ranks: hashtags.Ranks | None = None
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """All tokens within `max_bytes`, the part that each is of, and which parts go further."""
        parts, too_long = self._normalised(parts)
        parts = tf.strings.regex_replace(parts, TOKEN, r" \0 ")
        if self.fields > 1:
            parts = tf.strings.regex_replace(parts, r" \p{P}+ ", " ")
        found = tf.raw_ops.StringSplitV2(input=parts, sep="")
        part, place = tf.unstack(tf.cast(found.indices, tf.int32), num=2, axis=1)
        if ranks is not None:
            words = hashtags.spaced(found.values, place < self.max_tokens, ranks)
            found = tf.raw_ops.StringSplitV2(input=words, sep="")
            part = tf.gather(part, found.indices[:, 0])
        return found.values, part, too_long

    def _normalised(self, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        texts, too_long = self._clip(texts)
        if self.respell:
            texts = tf.strings.regex_replace(texts, APOSTROPHES, "'")
        # Clipped twice, because one character can normalise to eighteen.
        texts, grew_too_long = self._clip(tf_text.case_fold_utf8(texts))
        # Spaces and controls of ASCII are dealt with already, and most texts have nothing else.
        rows = tf.where(~tf.strings.regex_full_match(texts, "[ -~]*"))
        some = tf.gather_nd(texts, rows)
        for pattern, replacement in (
            (r"[\p{Z}\p{Cc}]+", " "),
            ("[‘’ʼ]", "'"),
            *(RESPELLINGS if self.respell else ()),
            (UNSPACED_CHARACTER, r" \0 "),
        ):
            some = tf.strings.regex_replace(some, pattern, replacement)
        return tf.tensor_scatter_nd_update(texts, rows, some), too_long | grew_too_long

    def allowed(self, lengths: tf.Tensor) -> tf.Tensor:
        """How many tokens of each field are read: all of them, up to the highest cap that fits."""
        if self.fields < 2:
            return tf.minimum(lengths, self.max_tokens)
        totals = tf.reduce_sum(tf.minimum(lengths[..., None], tf.range(self.max_tokens) + 1), 1)
        cap = tf.reduce_sum(tf.cast(totals <= self.max_tokens, tf.int32), axis=1, keepdims=True)
        return tf.minimum(lengths, cap)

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
        return tf.constant([text.encode("utf-8", "surrogatepass") for text in texts], tf.string)

    def get_config(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("max_tokens", "fields", "respell")}
        return {**super().get_config(), **own}
