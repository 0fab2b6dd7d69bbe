"""Raw strings to the model's inputs."""

from collections.abc import Collection
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from pwim_keras.config import Config
from pwim_keras.lexical.idf import rarity
from pwim_keras.network.text import overlap, terms
from pwim_keras.network.text.abridging import Paired, abridged
from pwim_keras.network.text.concealing import concealed, hashes, keys_of
from pwim_keras.network.text.hashtags import Ranks
from pwim_keras.network.text.ngrams import code_points, key_of, ngram_keys, scramble
from pwim_keras.network.text.pieces import Pieces
from pwim_keras.network.text.tokenizer import Tokenizer
from pwim_keras.runs.vocabulary import FIRST_NGRAM, UNSEEN_IDS, WORD_END, WORD_START, Vocabulary

Tensors = dict[str, tf.Tensor]


class Encoded(NamedTuple):
    """A batch of texts.

    Attributes:
        words: The batch's distinct words. Row 0 is the empty word, which stands for padding.
        table: What `Preprocessor.describe` says of each of them.
        tokens: Every token's row of that table and its field, after one of padding: `(any, 2)`.
        starts, lengths: Where in `tokens` each text is.
        cut: Whether each text was longer than the limit.
        pieces: With a backbone, each text's `pieces` and `piece_words`.
        states: Once a model has read the texts, its state of each of `tokens`.
    """

    words: tf.Tensor
    table: Tensors
    tokens: tf.Tensor
    starts: tf.Tensor
    lengths: tf.Tensor
    cut: tf.Tensor
    pieces: tuple[tf.Tensor, ...] = ()
    states: tf.Tensor | None = None

    def places(self, texts: tf.Tensor, multiple: int = 1) -> tf.Tensor:
        """Where these texts' tokens are, padded with 0 to the longest and to at least one."""
        lengths = tf.gather(self.lengths, texts)
        longest = tf.maximum(tf.reduce_max(lengths), 1)
        steps = tf.range(longest if multiple == 1 else -(-longest // multiple) * multiple)
        return tf.where(steps < lengths[:, None], tf.gather(self.starts, texts)[:, None] + steps, 0)

    def padded(self, places: tf.Tensor) -> list[tf.Tensor]:
        """The rows of the table, and the fields, at `places`."""
        return tf.unstack(tf.gather(self.tokens, places), num=2, axis=-1)


@keras.saving.register_keras_serializable("pwim_keras")
class Preprocessor(keras.layers.Layer):
    """Holds the tokenizer and the vocabulary, and makes a `PWIM`'s inputs from raw strings.

    It is made of TensorFlow ops. Under another backend, call it in `tf.data`.

    Inputs: `text_a` and `text_b`, strings, `(batch,)`. Output: the inputs that `PWIM` lists.
    """

    def __init__(self, config: Config, vocabulary: Vocabulary, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.settings, self.vocabulary = config, vocabulary
        self.tokenizer = Tokenizer(
            config.max_tokens, len(vocabulary.fields), config.earlier.respell
        )
        # Even for a run that stored every word, since this table goes into the export.
        words = keys_of([*concealed(vocabulary, config).words, *vocabulary.vector_words])
        self.word_count = len(words)
        # A list, because a vocabulary from `adapt` does not survive saving.
        self.word_lookup = keras.layers.IntegerLookup(vocabulary=words)
        self.pieces = None
        if vocabulary.backbone is not None and vocabulary.backbone.rules is not None:
            self.pieces = Pieces(vocabulary.backbone.pieces, vocabulary.backbone.rules)
        topics = np.array([0, *vocabulary.word_topics, *[0] * len(vocabulary.vector_words)])
        self.idf = rarity(topics, vocabulary.topics).astype(np.float32)
        # The last key is past every real one, so a search always lands inside the array.
        keys = np.array([*map(key_of, vocabulary.ngrams), np.iinfo(np.int64).max])
        self.ngram_order = np.argsort(keys).astype(np.int32)
        self.sorted_ngrams = keys[self.ngram_order]
        self.built = True

    def __call__(self, text_a: Any, text_b: Any, *args: Any, **kwargs: Any) -> Tensors:
        if isinstance(text_a, keras.KerasTensor):
            return super().__call__(text_a, text_b, *args, **kwargs)
        # Keras would make these the backend's tensors, and only TensorFlow's can hold strings.
        return self.call(*map(tf.convert_to_tensor, (text_a, text_b)), *args, **kwargs)

    def call(
        self, text_a: tf.Tensor, text_b: tf.Tensor, multiple: int = 1, any_cut: bool = True
    ) -> Tensors:
        """Lengths are padded to a `multiple`, which gives a GPU or XLA few distinct shapes.

        A caller who knows that no text is cut saves the second that it takes to trace `paired`.
        """
        texts = tf.concat([text_a, text_b], axis=0)
        rows = tf.reshape(tf.range(tf.size(texts)), [2, -1])
        if any_cut:
            texts, rows, _ = self.paired(text_a, text_b)
        names = [f"{name}_{side}" for side in "ab" for name in self.text_inputs]
        if self.settings.reads_overlap:
            names += ["matches", "evidence_a", "evidence_b", "coverage", "is_copy"]
        return self.of_pairs(self.encode(texts), rows[0], rows[1], names, multiple)

    def paired(self, text_a: tf.Tensor, text_b: tf.Tensor) -> Paired:
        """One `text_a` serves every pair."""
        texts, rows = tf.unique(tf.concat([text_a, text_b], axis=0))
        a, b = rows[: tf.size(text_a)], rows[tf.size(text_a) :]
        return self.abridged(texts, tf.stack([tf.broadcast_to(a, tf.shape(b)), b]))

    def abridged(self, texts: tf.Tensor, rows: tf.Tensor) -> Paired:
        return abridged(self.tokenizer, self._hashtag_ranks, texts, rows)

    def encode(self, texts: tf.Tensor) -> Encoded:
        tokens, fields, cut = self.tokenizer.call(texts, self._hashtag_ranks)
        words, rows = tf.unique(tf.concat([[""], tokens.flat_values], axis=0))
        splits = tf.cast(tokens.row_splits, tf.int32)
        flat = tf.stack([rows, tf.pad(fields, [[1, 0]])], axis=1)
        starts, lengths = splits[:-1] + 1, splits[1:] - splits[:-1]
        encoded = Encoded(words, self.describe(words), flat, starts, lengths, cut)
        if self.pieces is None:
            return encoded
        parts = tf.strings.substr(self.tokenizer.parts(texts), 0, self.tokenizer.max_bytes)
        of_parts = tf.cast(tokens.value_rowids(), tf.int32) * max(self.tokenizer.fields, 1) + fields
        return encoded._replace(pieces=self.pieces.placed(parts, tokens.values, of_parts, cut))

    def describe(self, words: tf.Tensor) -> Tensors:
        """A row for each word, of whatever the configuration needs to know about it."""
        known = tf.cast(self.ranks(words), tf.int32)
        hashed = tf.cast(tf.strings.to_hash_bucket_fast(words, UNSEEN_IDS), tf.int32)
        table = {"word_ids": tf.where(known > 0, known, self.word_count + 1 + hashed)}
        if self.settings.encoder != "word":
            table["ngrams"] = self._ngram_ids(words)
        if self.settings.reads_overlap:
            table |= overlap.describe(words, tf.gather(self.idf, known))
        if self.vocabulary.categories:
            table |= terms.describe(words)
        return table

    def of_texts(
        self, encoded: Encoded, rows: tf.Tensor, names: Collection[str], multiple: int = 1
    ) -> Tensors:
        """The inputs in `names`, for these texts of `encoded`."""
        places, table = encoded.places(rows, multiple), encoded.table
        tokens, fields = encoded.padded(places)
        inputs = {name: tf.gather(table[name], tokens) for name in names if name in table}
        if "states" in names:
            inputs["states"] = tf.gather(encoded.states, places)
        if "terms" in names:
            inputs["terms"] = terms.of_texts(table, tokens)
        if "pieces" in names:
            ids, words = (tf.gather(each, rows) for each in encoded.pieces)
            longest = tf.reduce_max(tf.reduce_sum(tf.sign(ids), axis=1))
            inputs |= {"pieces": ids[:, :longest], "piece_words": words[:, :longest]}
        for name in inputs.keys() & {"ngrams", "terms", "pieces", "piece_words"}:
            inputs[name] = _widened(inputs[name], 4 * multiple) if multiple > 1 else inputs[name]
        inputs |= {"tokens": tokens, "fields": fields}
        return {name: inputs[name] for name in names}

    def of_pairs(
        self,
        encoded: Encoded,
        rows_a: tf.Tensor,
        rows_b: tf.Tensor,
        names: Collection[str],
        multiple: int = 1,
    ) -> Tensors:
        """The inputs in `names`, for these pairs of the texts of `encoded`."""
        inputs = Tensors()
        for side, rows in (("a", rows_a), ("b", rows_b)):
            wanted = [n[:-2] for n in names if n.endswith(f"_{side}") and n[:-2] != "evidence"]
            own = self.of_texts(encoded, rows, [*wanted, "tokens", "fields"], multiple)
            inputs |= {f"{name}_{side}": tensor for name, tensor in own.items()}
        if self.settings.reads_overlap:
            tokens, fields = ([inputs[f"{n}_a"], inputs[f"{n}_b"]] for n in ("tokens", "fields"))
            inputs |= overlap.compare(encoded.table, tokens, fields, len(self.vocabulary.fields))
        return {name: inputs[name] for name in names}

    def ranks(self, words: tf.Tensor) -> tf.Tensor:
        return self.word_lookup(hashes(words))

    @property
    def _hashtag_ranks(self) -> Ranks | None:
        return (
            self.ranks if self.settings.lexical and self.settings.earlier.split_hashtags else None
        )

    @property
    def text_inputs(self) -> list[str]:
        return [
            *("tokens", "word_ids"),
            *["ngrams"] * (self.settings.encoder != "word"),
            *["terms"] * bool(self.vocabulary.categories),
            *["pieces", "piece_words"] * (self.vocabulary.backbone is not None),
        ]

    def _ngram_ids(self, words: tf.Tensor) -> tf.Tensor:
        config = self.settings
        codes = code_points(words, config.max_ngrams * config.ngram)
        keys = ngram_keys(codes, config.ngram, config.overlap)[:, : config.max_ngrams]
        places = tf.searchsorted(self.sorted_ngrams, tf.reshape(keys, [-1]))
        places = tf.reshape(places, tf.shape(keys))
        ids = FIRST_NGRAM + tf.where(
            tf.equal(tf.gather(self.sorted_ngrams, places), keys),
            tf.gather(self.ngram_order, places),
            len(self.sorted_ngrams) - 1 + scramble(keys, UNSEEN_IDS),
        )
        real = tf.cast(keys > 0, tf.int32)
        if config.encoder == "c2w":
            # Its LSTMs would end every word on the same mark, and give all words one direction.
            return ids * real
        ids = tf.pad(ids * real, [[0, 0], [0, 1]])
        ids += tf.one_hot(tf.reduce_sum(real, axis=1), tf.shape(ids)[1], WORD_END, 0)
        return tf.pad(ids, [[0, 0], [1, 0]], constant_values=WORD_START)

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, **stored(self.settings, self.vocabulary)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Preprocessor":
        return cls(*restored(config), name=config["name"])


def stored(config: Config, vocabulary: Vocabulary) -> dict[str, str]:
    """As text, which Keras neither walks word by word nor takes for objects to build."""
    return {
        "settings": config.model_dump_json(),
        "vocabulary": vocabulary.to_json(),
    }


def restored(parts: dict[str, Any]) -> tuple[Config, Vocabulary]:
    config = Config.model_validate_json(parts["settings"])
    return config, Vocabulary.of_json(parts["vocabulary"])


def _widened(tensor: tf.Tensor, multiple: int) -> tf.Tensor:
    return tf.pad(
        tensor, [*[[0, 0]] * (tensor.shape.rank - 1), [0, -tf.shape(tensor)[-1] % multiple]]
    )
