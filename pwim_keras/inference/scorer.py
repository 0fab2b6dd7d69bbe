"""The scoring graph: raw strings to logits, for Python and for the export alike."""

from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from pwim_keras import runs
from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.evaluation.predictions import Alignment
from pwim_keras.inference.chunks import in_chunks, unsort
from pwim_keras.models.model import build_network
from pwim_keras.runs.vocabulary import Vocabulary
from pwim_keras.text.preprocessor import Encoded, Preprocessor

# The most work in one chunk of each stage: large enough to hide each op's overhead, small enough
# to stay in cache.
_NGRAMS, _TOKENS, _CELLS = 4096, 1024, 16384
# Pairs in one call from Python. Words and texts that repeat within a call are encoded once.
BLOCK = 2048


class Sentences(NamedTuple):
    """Texts that are ready to be compared.

    Attributes:
        encoded: Their tokens and table of words.
        vectors: A vector for each row of that table.
        states: The BiLSTM's state at every token of every text, end to end, and then a zero row.
        starts: Where each text's states start.
    """

    encoded: Encoded
    vectors: tf.Tensor
    states: tf.Tensor
    starts: tf.Tensor


class Scorer:
    """Runs the model's three stages, each over chunks of similar length.

    Each distinct word and each distinct text of a request is encoded once, and one long text does
    not pad the short ones beside it. Methods that take tensors can be traced.
    """

    def __init__(self, config: Config, vocabulary: Vocabulary, task: Task) -> None:
        self.config, self.task = config, task
        self.preprocessor = Preprocessor(config, vocabulary)
        self.network = build_network(config, vocabulary, task)
        strings = tf.TensorSpec([None], tf.string)
        self._traced = tf.function(self.score_pairs, [strings, strings], autograph=False)

    @classmethod
    def of_run(cls, run: runs.Run) -> "Scorer":
        scorer = cls(run.record.config, run.vocabulary, run.record.task)
        with runs.reading(run.path / runs.WEIGHTS):
            scorer.network.set_weights(run.weights)
        return scorer

    def blocks(
        self, text_a: Sequence[str], text_b: Sequence[str]
    ) -> Iterator[dict[str, np.ndarray]]:
        """`score_pairs` of Python strings, a block at a time and at least once."""
        to_tensor = self.preprocessor.tokenizer.to_tensor
        for start in range(0, max(len(text_a), 1), BLOCK):
            block = slice(start, start + BLOCK)
            outputs = self._traced(to_tensor(text_a[block]), to_tensor(text_b[block]))
            yield {name: tensor.numpy() for name, tensor in outputs.items()}

    def logits(self, text_a: Sequence[str], text_b: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's logits, and whether it was cut."""
        blocks = list(self.blocks(text_a, text_b))
        logits, cut = (np.concatenate([b[name] for b in blocks]) for name in ("logits", "cut"))
        return logits, cut

    def align(self, text_a: Sequence[str], text_b: Sequence[str]) -> list[Alignment]:
        """The alignments of a few pairs, at least one."""
        sentences = self.read(self.preprocessor.tokenizer.to_tensor([*text_a, *text_b]))
        pairs, encoded = len(text_a), sentences.encoded
        outputs = self._compare_at_once(sentences, tf.range(pairs), pairs + tf.range(pairs))
        words = [word.decode() for word in encoded.words.numpy()]
        tokens = [[words[row] for row in rows] for rows in encoded.tokens.to_list()]
        grids = (outputs["cosine"].numpy(), outputs["aligned"].numpy() > 0)
        return [
            Alignment(a, b, cosine[: len(a), : len(b)], aligned[: len(a), : len(b)])
            for a, b, cosine, aligned in zip(tokens[:pairs], tokens[pairs:], *grids, strict=True)
        ]

    def score_pairs(self, text_a: tf.Tensor, text_b: tf.Tensor) -> dict[str, tf.Tensor]:
        """Each pair's `logits`, and whether it was `cut`."""
        texts, rows = tf.unique(tf.concat([text_a, text_b], axis=0))
        sentences, (rows_a, rows_b) = self.read(texts), tf.split(rows, 2)
        logits = self.compare(sentences, rows_a, rows_b, itemgetter("logits"), self.task.outputs)
        cut = sentences.encoded.cut
        return {"logits": logits, "cut": tf.gather(cut, rows_a) | tf.gather(cut, rows_b)}

    def read(self, texts: tf.Tensor) -> Sentences:
        encoded = self.preprocessor.encode(texts)
        vectors = self.word_vectors(encoded.table)
        lengths = _lengths(encoded)

        def contextualise(rows: tf.Tensor) -> tf.Tensor:
            tokens = _tokens(encoded, rows)
            states = self.network.context([tf.gather(vectors, tokens), tokens > 0])
            return tf.gather_nd(states, tf.where(tokens > 0))

        order = tf.argsort(lengths, stable=True)
        states = in_chunks(
            contextualise, order, lengths, _TOKENS, self.network.context.output.shape[-1]
        )
        starts = unsort(tf.cumsum(tf.gather(lengths, order), exclusive=True), order)
        return Sentences(encoded, vectors, tf.pad(states, [[0, 1], [0, 0]]), starts)

    def word_vectors(self, table: dict[str, tf.Tensor]) -> tf.Tensor:
        words = self.network.words
        if "ngrams" not in words.input:
            return words({"word_ids": table["word_ids"]})
        sizes = tf.reduce_sum(tf.sign(table["ngrams"]), axis=1)

        def encode(rows: tf.Tensor) -> tf.Tensor:
            inputs = {name: tf.gather(table[name], rows) for name in words.input}
            longest = tf.reduce_max(tf.gather(sizes, rows))
            return words({**inputs, "ngrams": inputs["ngrams"][:, :longest]})

        order = tf.argsort(sizes, stable=True)
        vectors = in_chunks(encode, order, sizes, _NGRAMS, words.output.shape[-1])
        return unsort(vectors, order)

    def compare(
        self,
        sentences: Sentences,
        rows_a: tf.Tensor,
        rows_b: tf.Tensor,
        keep: Callable[[dict[str, tf.Tensor]], tf.Tensor],
        width: int,
    ) -> tf.Tensor:
        """What `keep` makes of the comparer's outputs for these pairs: `(pairs, width)`."""

        def compare_some(pairs: tf.Tensor) -> tf.Tensor:
            some_a, some_b = tf.gather(rows_a, pairs), tf.gather(rows_b, pairs)
            return keep(self._compare_at_once(sentences, some_a, some_b))

        lengths = _lengths(sentences.encoded)
        m, n = tf.gather(lengths, rows_a), tf.gather(lengths, rows_b)
        longer = tf.maximum(m, n)
        order = tf.argsort(longer * (2 * self.config.max_tokens + 1) + m - n, stable=True)
        return unsort(in_chunks(compare_some, order, longer * longer, _CELLS, width), order)

    def _compare_at_once(
        self, sentences: Sentences, rows_a: tf.Tensor, rows_b: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        """All the comparer's outputs for at least one pair, padded to the longest."""
        tables = {**sentences.encoded.table, "vectors": sentences.vectors}
        inputs = {}
        for side, rows in (("a", rows_a), ("b", rows_b)):
            tokens = inputs[f"tokens_{side}"] = _tokens(sentences.encoded, rows)
            places = tf.gather(sentences.starts, rows)[:, None] + tf.range(tf.shape(tokens)[1])
            places = tf.where(tokens > 0, places, tf.shape(sentences.states)[0] - 1)
            inputs[f"states_{side}"] = tf.gather(sentences.states, places)
            for name, table in tables.items():
                if f"{name}_{side}" in self.network.comparer.input:
                    inputs[f"{name}_{side}"] = tf.gather(table, tokens)
        return self.network.comparer(inputs)


def _lengths(encoded: Encoded) -> tf.Tensor:
    return tf.cast(encoded.tokens.row_lengths(), tf.int32)


def _tokens(encoded: Encoded, rows: tf.Tensor) -> tf.Tensor:
    """These texts' rows of the word table, padded with 0 to the longest and to at least one."""
    splits = tf.cast(encoded.tokens.row_splits, tf.int32)
    starts, ends = tf.gather(splits, rows)[:, None], tf.gather(splits, rows + 1)[:, None]
    places = starts + tf.range(tf.maximum(tf.reduce_max(ends - starts), 1))
    with_padding = tf.pad(encoded.tokens.flat_values, [[1, 0]])
    return tf.gather(with_padding, tf.where(places < ends, places + 1, 0))
