"""A backbone's own pieces of each text, and the word that each piece belongs to."""

import base64

import keras
import tensorflow as tf
import tensorflow_text as tf_text

from pwim_keras.lexical.token_rules import BETWEEN_FIELDS
from pwim_keras.runs.vocabulary import PieceRules

_MOST_PIECES, _LONGEST_WORD = 254, 100
_PUNCTUATION = r"\p{P}!-/:-@\[-`{-~"
# The ranges that BERT takes for Chinese. Kana and Hangul are not among them.
_CHINESE = (
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002a6df\U0002a700-\U0002ceaf"
    "\U0002f800-\U0002fa1f"
)


class Pieces(keras.layers.Layer):
    """Reads raw text as the backbone's own tokenizer does, with ops that a stock server links.

    A user's "[SEP]" stays text.
    """

    def __init__(self, pieces: tuple[str, ...], rules: PieceRules) -> None:
        super().__init__()
        self.rules, self.built = rules, True
        with tf.init_scope():
            if rules.sentencepiece:
                model = base64.b64decode(rules.sentencepiece)
                self.splitter, first, self.last = tf_text.SentencepieceTokenizer(model), 0, 2
                self.resource = self.splitter._model_resource  # so that an export finds it
            else:
                ids = tf.lookup.KeyValueTensorInitializer(
                    pieces, tf.range(len(pieces), dtype="int64")
                )
                self.resource = tf.lookup.StaticHashTable(ids, -1)
                # Its limit is in bytes and BERT's in characters, so `_words` has a say.
                self.splitter = tf_text.WordpieceTokenizer(
                    self.resource, max_bytes_per_word=4 * _LONGEST_WORD, token_out_type=tf.string
                )
                first, self.last = pieces.index("[CLS]"), pieces.index("[SEP]")
            self.opening = (first, *self.split(tf.constant([rules.prefix]))[0].numpy().tolist())

    def split(self, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """For every piece, end to end: its id, the text that it is of, and its stretch of that."""
        texts = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8", replacement_char=ord(" "))
        texts = tf.strings.regex_replace(texts, BETWEEN_FIELDS, " ")
        owners = tf.range(tf.size(texts, tf.int64))
        if not self.rules.sentencepiece:
            words = self._words(texts)
            texts, owners = words.values, words.value_rowids()
        elif self.rules.lowercase:
            texts = tf.strings.lower(texts, "utf-8")
        ids, starts, ends = self.splitter.tokenize_with_offsets(texts)
        rows, found = ids.value_rowids(), ids.values
        stretches = tf.strings.substr(tf.gather(texts, rows), starts.values, (ends - starts).values)
        if not self.rules.sentencepiece:
            found = self.resource.lookup(found)
        return tf.cast(found, tf.int32), tf.gather(owners, rows), stretches

    def _words(self, texts: tf.Tensor) -> tf.RaggedTensor:
        """BERT's cleaning, and its split at spaces and punctuation."""
        texts = tf.strings.regex_replace(texts, r"[\t\n\r\p{Z}]", " ")
        texts = tf.strings.regex_replace(texts, "[\\p{C}\ufffd]", "")
        if self.rules.strip_accents:
            texts = tf.strings.regex_replace(tf_text.normalize_utf8(texts, "NFD"), r"\p{Mn}", "")
        if self.rules.lowercase:  # letter by letter, so a final sigma gets no form of its own
            texts = tf.strings.lower(tf.strings.regex_replace(texts, "Σ", "σ"), "utf-8")
        alone = _PUNCTUATION + _CHINESE * self.rules.split_chinese
        words = tf.strings.split(tf.strings.regex_replace(texts, f"[{alone}]", r" \0 "))
        too_long = tf.strings.length(words.values, unit="UTF8_CHAR") > _LONGEST_WORD
        return words.with_values(tf.where(too_long, words.values + "\ufffd", words.values))

    def placed(
        self, parts: tf.Tensor, words: tf.Tensor, word_parts: tf.Tensor, cut: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Each text's ids plus one, and the place from 1 of each one's word, both padded with 0.

        The two tokenizers normalise differently, so a piece finds its word by the number of
        letters before it.

        Args:
            parts: The fields of all the texts, end to end.
            words, word_parts: Every token that is read, and the part that it is of.
            cut: For each text, whether some tokens are not read. Then neither are their pieces.
        """
        ids, owners, stretches = self.split(parts)
        count, texts = tf.size(parts, tf.int64), tf.size(cut, tf.int64)
        fields, word_parts = count // tf.maximum(texts, 1), tf.cast(word_parts, tf.int64)
        word_keys, letters = _keys(words, word_parts, count)
        keys, _ = _keys(stretches, owners, count)
        bounds = tf.searchsorted(word_parts, tf.range(count + 1))
        first, end = tf.gather(bounds, owners), tf.gather(bounds, owners + 1)
        word = tf.maximum(tf.searchsorted(word_keys, keys, "right") - 1, first)
        text = owners // fields
        places = tf.where(first < end, word + 1 - tf.gather(bounds, text * fields), 0)
        is_read = ~tf.gather(cut, text) | (keys % 2**32 <= 2 * tf.gather(letters, owners))

        def framed(values: tf.Tensor, opening: list[int], closing: int) -> tf.Tensor:
            rows = tf.RaggedTensor.from_value_rowids(
                values[is_read], text[is_read], texts, validate=False
            )
            ends = (tf.tile([own], [texts, 1]) for own in (opening, [closing]))
            return tf.concat([next(ends), rows[:, :_MOST_PIECES], next(ends)], axis=1).to_tensor()

        opening = [each + 1 for each in self.opening]
        return framed(ids + 1, opening, self.last + 1), framed(places, [0] * len(opening), 0)


def _keys(strings: tf.Tensor, parts: tf.Tensor, count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """A rising number for each string, by the letters before it; and each part's letters."""
    plain = tf_text.normalize_utf8(tf_text.case_fold_utf8(strings), "NFKD")
    letters = tf.strings.regex_replace(plain, r"[^\p{Ll}\p{Lu}\p{Lo}\p{N}]+", "")
    sizes = tf.cast(tf.strings.length(letters, unit="UTF8_CHAR"), tf.int64)
    totals = tf.math.unsorted_segment_sum(sizes, parts, count)
    before = tf.cumsum(sizes, exclusive=True) - tf.gather(tf.cumsum(totals, exclusive=True), parts)
    return parts * 2**32 + 2 * before + tf.sign(sizes), totals
