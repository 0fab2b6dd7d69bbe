"""The scoring graph: raw strings to logits, for Python and for the export alike."""

from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
import tensorflow as tf

from pwim_keras import runs
from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.evaluation.predictions import Alignment
from pwim_keras.execution import runtime
from pwim_keras.execution.chunks import in_chunks, unsort
from pwim_keras.network.dataset import length_multiple
from pwim_keras.network.model import PWIM
from pwim_keras.network.text.preprocessor import Encoded, Tensors
from pwim_keras.network.weights import set_arrays
from pwim_keras.runs.vocabulary import Vocabulary

# The most work in one chunk of each stage: large enough to hide each op's overhead, small enough
# to stay in cache.
_NGRAMS, _TOKENS, _CELLS = 16384, 4096, 49152
# Pairs in one call from Python. Words and texts that repeat within a call are encoded once.
BLOCK = 8192


class NetworkGraph:
    """A `Graph`. It runs a model's three parts, each over chunks of similar length.

    Each distinct word and each distinct text of a request is encoded once, and one long text does
    not pad the short ones beside it. Methods that take tensors can be traced.

    Attributes:
        multiple: Texts are padded to a multiple of this.
    """

    def __init__(self, model: PWIM) -> None:
        self.model, self.config, self.task = model, model.config, model.task
        self.preprocessor, self.multiple = model.preprocessor, length_multiple()
        self._words, self._contexts, self._comparer = map(
            model.get_layer, ("words", "contexts", "comparer")
        )
        self.state_width = self._contexts.output.shape[-1]
        texts, rows = tf.TensorSpec([None], tf.string), tf.TensorSpec([None], tf.int32)
        states, pairs = tf.TensorSpec([None, self.state_width]), tf.TensorSpec([2, None], tf.int32)
        # Each is traced when it is first called, and then serves calls of any size.
        self._scores = tf.function(self._score_rows, [texts, rows, rows], autograph=False)
        self._with_states = tf.function(
            self._score_rows, [texts, rows, rows, states], autograph=False
        )
        self._abridged = tf.function(self.preprocessor.abridged, [texts, pairs], autograph=False)
        self._states = tf.function(self._states_and_lengths, [texts], autograph=False)

    @classmethod
    def new(cls, config: Config, vocabulary: Vocabulary, task: Task) -> "NetworkGraph":
        """Of a float32 model whose weights are yet to be set."""
        runtime.start()
        return cls(PWIM(config.replace(mixed_precision="off"), vocabulary, task))

    @classmethod
    def of_run(cls, run: runs.Run) -> "NetworkGraph":
        scoring = cls.new(run.record.config, run.vocabulary, run.record.task)
        with runs.reading(run.path / runs.WEIGHTS):
            set_arrays(scoring.model, run.weights)
        return scoring

    def prepare_export(self) -> list[Any]:
        self.multiple = 1  # the graph is for a CPU, even if it is made beside a GPU
        return [self.preprocessor, self._words, self._contexts, self._comparer]

    def blocks(
        self, text_a: Sequence[str], text_b: Sequence[str]
    ) -> Iterator[dict[str, np.ndarray]]:
        """Each pair's `logits` and whether it was `cut`, a block at a time and at least once."""
        for start in range(0, max(len(text_a), 1), BLOCK):
            places: dict[str, int] = {}
            rows = [
                [places.setdefault(text, len(places)) for text in side[start : start + BLOCK]]
                for side in (text_a, text_b)
            ]
            yield self.score_rows(list(places), np.array(rows, np.int32).reshape(2, -1))

    def logits(self, text_a: Sequence[str], text_b: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's logits, and whether it was cut."""
        blocks = list(self.blocks(text_a, text_b))
        logits, cut = (np.concatenate([b[name] for b in blocks]) for name in ("logits", "cut"))
        return logits, cut

    def score_rows(
        self, texts: Sequence[str], pairs: np.ndarray, states: Sequence[np.ndarray] | None = None
    ) -> dict[str, np.ndarray]:
        """`blocks`, for `(2, pairs)` positions in `texts`, whose `states` may be known already."""
        with runtime.exactly():
            inputs = self.preprocessor.tokenizer.to_tensor(texts), *pairs.astype(np.int32)
            if states is not None:
                padding = np.zeros((1, self.state_width), np.float32)
                outputs = self._with_states(*inputs, np.concatenate([padding, *states]))
            else:
                outputs = self._scores(*inputs)
            logits, cut = outputs["logits"].numpy(), outputs["cut"].numpy()
            # Afterwards, since few jobs need that graph, and known states are of whole texts.
            if cut.any():
                every, rows, changed = self._abridged(inputs[0], pairs[:, cut].astype(np.int32))
                if (again := changed.numpy()).any():
                    found = self._scores(every[len(texts) :], *rows.numpy()[:, again] - len(texts))
                    logits[np.flatnonzero(cut)[again]] = found["logits"].numpy()
        return {"logits": logits, "cut": cut}

    def states(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Each text's encoding, `(tokens, state_width)`, for `score_rows`."""
        with runtime.exactly():
            states, lengths = self._states(self.preprocessor.tokenizer.to_tensor(texts))
        return np.split(states.numpy()[1:], lengths.numpy().cumsum())[:-1]

    def align(self, text_a: Sequence[str], text_b: Sequence[str]) -> list[Alignment]:
        """The alignments of a few pairs, at least one."""
        with runtime.exactly():
            sides = map(self.preprocessor.tokenizer.to_tensor, (text_a, text_b))
            pairs, encoded = len(text_a), self.read_pairs(*sides)
            outputs = self._compare_at_once(encoded, tf.range(pairs), pairs + tf.range(pairs))
        rows, fields = encoded.tokens.numpy().T
        words = [word.decode() for word in encoded.words.numpy()[rows]]
        starts, lengths = encoded.starts.numpy(), encoded.lengths.numpy()
        spans = list(map(slice, starts, starts + lengths))
        cosines, aligned = outputs["cosine"].numpy(), outputs["aligned"].numpy() > 0
        found = []
        for row, (a, b) in enumerate(zip(spans[:pairs], spans[pairs:], strict=True)):
            cells = row, slice(lengths[row]), slice(lengths[pairs + row])
            own = fields[a].tolist(), fields[b].tolist()
            found.append(Alignment(words[a], words[b], cosines[cells], aligned[cells], *own))
        return found

    def score_pairs(self, text_a: tf.Tensor, text_b: tf.Tensor) -> Tensors:
        """Each pair's `logits`, and whether it was `cut`."""
        texts, rows, changed = self.preprocessor.paired(text_a, text_b)
        outputs = self._score_rows(texts, rows[0], rows[1])
        return {**outputs, "cut": outputs["cut"] | changed}

    def partners(self, text_a: tf.Tensor, text_b: tf.Tensor) -> Tensors:
        """Every output is `max_tokens` wide, so no request's shape depends on another's."""
        width, pairs = self.config.max_tokens, tf.size(text_a)
        encoded = self.read_pairs(text_a, text_b)

        def best_partners(outputs: Tensors) -> tf.Tensor:
            cosine = tf.where(outputs["aligned"] > 0, outputs["cosine"], -2.0)
            best = tf.reduce_max(cosine, axis=2)
            # Counted from 1 here, so that padding with zeros means "no partner".
            found = tf.stack([tf.cast(tf.argmax(cosine, axis=2) + 1, tf.float32), best], axis=1)
            found = tf.where((best > -2.0)[:, None], found, 0.0)
            found = tf.pad(found, [[0, 0], [0, 0], [0, width - tf.shape(best)[1]]])
            return tf.reshape(found, [-1, 2 * width])

        rows = tf.range(pairs)
        found = self.compare(encoded, rows, pairs + rows, best_partners, 2 * width)
        steps = tf.range(width)
        places = tf.where(steps < encoded.lengths[:, None], encoded.starts[:, None] + steps, 0)
        tokens = tf.gather(encoded.words, encoded.padded(places)[0])
        return {
            "tokens_a": tokens[:pairs],
            "tokens_b": tokens[pairs:],
            "partner": tf.cast(found[:, :width], tf.int32) - 1,
            "cosine": found[:, width:],
        }

    def read_pairs(self, text_a: tf.Tensor, text_b: tf.Tensor) -> Encoded:
        """The first texts and then the second, as they are compared."""
        texts, rows, _ = self.preprocessor.paired(text_a, text_b)
        return self.read(tf.gather(texts, tf.reshape(rows, [-1])))

    def read(self, texts: tf.Tensor, states: tf.Tensor | None = None) -> Encoded:
        """With each word's `vectors` in its table, and each token's state."""
        encoded = self.preprocessor.encode(texts)
        encoded.table["vectors"] = self.word_vectors(encoded.table)
        if states is not None:
            return encoded._replace(states=states)

        def contextualise(rows: tf.Tensor) -> tf.Tensor:
            inputs = self.preprocessor.of_texts(encoded, rows, self._contexts.input, self.multiple)
            return tf.gather_nd(self._contexts(inputs), tf.where(inputs["tokens"] > 0))

        lengths = encoded.lengths
        found, order = in_chunks(contextualise, lengths, lengths, _TOKENS, self.state_width)
        starts = unsort(tf.cumsum(tf.gather(lengths, order), exclusive=True), order)
        rows = tf.raw_ops.RaggedRange(
            starts=starts, limits=starts + lengths, deltas=1
        ).rt_dense_values
        return encoded._replace(states=tf.pad(tf.gather(found, rows), [[1, 0], [0, 0]]))

    def word_vectors(self, table: Tensors) -> tf.Tensor:
        words = self._words
        if "ngrams" not in words.input:
            return words({"word_ids": table["word_ids"]})
        sizes = tf.reduce_sum(tf.sign(table["ngrams"]), axis=1)

        def encode(rows: tf.Tensor) -> tf.Tensor:
            inputs = {name: tf.gather(table[name], rows) for name in words.input}
            longest = tf.maximum(tf.reduce_max(tf.gather(sizes, rows)), 1)
            return words({**inputs, "ngrams": inputs["ngrams"][:, :longest]})

        return unsort(*in_chunks(encode, sizes, sizes, _NGRAMS, words.output.shape[-1]))

    def compare(
        self,
        encoded: Encoded,
        rows_a: tf.Tensor,
        rows_b: tf.Tensor,
        keep: Callable[[Tensors], tf.Tensor],
        width: int,
    ) -> tf.Tensor:
        """What `keep` makes of the comparer's outputs for these pairs: `(pairs, width)`."""

        def compare_some(pairs: tf.Tensor) -> tf.Tensor:
            some_a, some_b = tf.gather(rows_a, pairs), tf.gather(rows_b, pairs)
            return keep(self._compare_at_once(encoded, some_a, some_b))

        m, n = (tf.gather(encoded.lengths, rows) for rows in (rows_a, rows_b))
        longer = tf.maximum(m, n)
        keys = longer * (2 * self.config.max_tokens + 1) + m - n
        return unsort(*in_chunks(compare_some, keys, longer * longer, _CELLS, width))

    def _score_rows(
        self,
        texts: tf.Tensor,
        rows_a: tf.Tensor,
        rows_b: tf.Tensor,
        states: tf.Tensor | None = None,
    ) -> Tensors:
        encoded = self.read(texts, states)
        logits = self.compare(encoded, rows_a, rows_b, itemgetter("logits"), self.task.outputs)
        cut = tf.gather(encoded.cut, rows_a) | tf.gather(encoded.cut, rows_b)
        return {"logits": logits, "cut": cut}

    def _states_and_lengths(self, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        encoded = self.read(texts)
        return encoded.states, encoded.lengths

    def _compare_at_once(self, encoded: Encoded, rows_a: tf.Tensor, rows_b: tf.Tensor) -> Tensors:
        """All the comparer's outputs for at least one pair, padded to the longest."""
        names = self._comparer.input
        return self._comparer(
            self.preprocessor.of_pairs(encoded, rows_a, rows_b, names, self.multiple)
        )
