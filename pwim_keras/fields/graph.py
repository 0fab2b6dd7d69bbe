"""The scoring graph of a run that was fitted to a table, for Python and for the export alike."""

import copy
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from pwim_keras import runs
from pwim_keras.data.task import Task
from pwim_keras.evaluation.predictions import Alignment
from pwim_keras.execution import runtime
from pwim_keras.execution.chunks import in_chunks, unsort
from pwim_keras.fields import values
from pwim_keras.fields.comparisons import evidence
from pwim_keras.fields.model import FACTS, START, FieldNetwork, field_model
from pwim_keras.fields.values import Tensors
from pwim_keras.lexical.token_rules import DEFAULT_MAX_TOKENS

Arrays = dict[str, np.ndarray]

# The most pairs of words in one chunk, and the fewest words that a record is taken to have.
_WORD_PAIRS, _LEAST_WORDS = 2**19, 11
_ALIGNED_FROM = 0.6


class FieldScorer:
    """Each step is traced once, whatever the table and however its `facts` change.

    It stands in for a `Scorer`. It has no `states`, since reading a record again costs no more.
    """

    task, state_width = Task(), 1

    def __init__(self, network: FieldNetwork, facts: Arrays) -> None:
        runtime.start()
        self.network, self.facts = network, Tensors()
        self.learn(facts)
        self._parsed, self._read = traced_once(values.parsed), traced_once(network.read)
        self._evidence, self._verdict = traced_once(evidence), traced_once(network.verdict)

    @classmethod
    def of_run(cls, run: runs.Run) -> "FieldScorer":
        runtime.start()
        network = FieldNetwork(name="network")
        with runs.reading(run.path / runs.WEIGHTS):
            network.set_arrays(run.weights)
            return cls(network, {name: run.weights[f"facts/{name}"] for name in FACTS})

    @classmethod
    def new(cls) -> "FieldScorer":
        """With the network that ships, and no facts yet."""
        runtime.start()
        network = FieldNetwork(name="network")
        network.set_arrays(runs.read_arrays(START))
        return cls(network, {})

    @property
    def known(self) -> Arrays:
        return {name: each.numpy() for name, each in self.facts.items()}

    def arrays(self) -> Arrays:
        return self.network.arrays() | {f"facts/{name}": each for name, each in self.known.items()}

    @cached_property
    def model(self) -> keras.Model:
        """A copy, so changing it changes no score."""
        return field_model(self.network.arrays(), self.known)

    @property
    def parts(self) -> list[keras.Layer]:
        """What an export has to hold. The facts become constants of its graph."""
        return [self.network]

    def fork(self) -> "FieldScorer":
        """A scorer with the same graphs, which can learn without changing this one."""
        other = copy.copy(self)
        other.facts = dict(self.facts)
        return other

    def learn(self, facts: Arrays) -> None:
        self.facts |= {name: tf.constant(each, FACTS[name][1]) for name, each in facts.items()}

    def parsed(self, texts: Sequence[str]) -> Tensors:
        return self._parsed(_tensor(texts), self.facts)

    def values(self, texts: Sequence[str]) -> Arrays:
        return {name: tensor.numpy() for name, tensor in self.parsed(texts).items()}

    def evidence(
        self, texts: Sequence[str], pairs: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Tensors]]:
        """For `(2, pairs)` positions in `texts`: which pairs each chunk has, and its evidence."""
        with runtime.exactly():
            read = self._read(self.parsed(texts), self.facts)
        sides = np.maximum(np.diff(read["word_starts"].numpy())[pairs].max(axis=0), _LEAST_WORDS)
        order, start = np.argsort(sides, kind="stable"), 0
        costs = sides[order].astype(np.int64) ** 2
        while start < len(order):
            ahead = costs[start : start + _WORD_PAIRS // _LEAST_WORDS**2]
            size = max(np.sum(ahead * np.arange(1, len(ahead) + 1) <= _WORD_PAIRS), 1)
            own, start = order[start : start + size], start + size
            with runtime.exactly():
                found = self._evidence(read, *map(tf.constant, pairs[:, own].astype(np.int32)))
            yield own, found

    def verdict(self, found: Tensors) -> Tensors:
        with runtime.exactly():
            return self._verdict(found, self.facts)

    def logits(self, text_a: Sequence[str], text_b: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        found = self.score_rows([*text_a, *text_b], np.arange(2 * len(text_a)).reshape(2, -1))
        return found["logits"], found["cut"]

    def states(self, texts: Sequence[str]) -> list[np.ndarray]:
        return [np.zeros((0, 1), np.float32)] * len(texts)

    def score_rows(self, texts: Sequence[str], pairs: np.ndarray, states: Any = None) -> Arrays:
        """Each pair's `logits`, and whether it was `cut`."""
        logits, cut = np.zeros((pairs.shape[1], 2), np.float32), np.zeros(pairs.shape[1], bool)
        for own, found in self.evidence(texts, pairs) if len(cut) else ():
            logits[own], cut[own] = self.verdict(found)["logits"], found["cut"] > 0
        return {"logits": logits, "cut": cut}

    def score_pairs(self, text_a: tf.Tensor, text_b: tf.Tensor) -> Tensors:
        """`score_rows` as one graph."""
        texts, rows = tf.unique(tf.concat([text_a, text_b], axis=0))
        read = self.network.read(values.parsed(texts, self.facts), self.facts)
        rows, starts = tf.reshape(rows, [2, -1]), read["word_starts"]

        def some(pairs: tf.Tensor) -> tf.Tensor:
            found = evidence(read, *tf.unstack(tf.gather(rows, pairs, axis=1), num=2))
            logits = self.network.verdict(found, self.facts)["logits"]
            return tf.concat([logits, tf.cast(found["cut"], tf.float32)[:, None]], axis=1)

        sides = tf.maximum(
            tf.reduce_max(tf.gather(starts[1:] - starts[:-1], rows), 0), _LEAST_WORDS
        )
        found = unsort(*in_chunks(some, sides, sides * sides, _WORD_PAIRS, 3))
        return {"logits": found[:, :2], "cut": found[:, 2] > 0}

    def aligned_words(self, text_a: tf.Tensor, text_b: tf.Tensor) -> Tensors:
        """The words as typed, and for each two their `cosine` and whether they are `aligned`."""
        both = values.typed_words(
            tf.concat([text_a, text_b], 0), self.facts, self.network.spelling, DEFAULT_MAX_TOKENS
        )
        a, b = ({name: tf.split(each, 2)[at] for name, each in both.items()} for at in (0, 1))
        cosine = tf.matmul(a["vectors"], b["vectors"], transpose_b=True)
        is_equal = (a["read"][:, :, None] == b["read"][:, None]) & (b["read"][:, None] != "")
        cosine = tf.where(is_equal, 1.0, cosine)
        best = tf.maximum(tf.reduce_max(cosine, 2, True), tf.reduce_max(cosine, 1, True))
        return {
            "cosine": cosine,
            "aligned": tf.cast((cosine >= best) & (cosine > _ALIGNED_FROM), tf.float32),
            **{f"tokens_{side}": own["typed"] for side, own in (("a", a), ("b", b))},
            **{f"fields_{side}": own["field"] for side, own in (("a", a), ("b", b))},
        }

    def align(self, text_a: Sequence[str], text_b: Sequence[str]) -> list[Alignment]:
        with runtime.exactly():
            found = self.aligned_words(_tensor(text_a), _tensor(text_b))
        every, alignments = {name: each.numpy() for name, each in found.items()}, []
        for row in range(len(text_a)):
            a, b = (
                [word.decode() for word in every[f"tokens_{side}"][row] if word] for side in "ab"
            )
            cosine, aligned = (
                every[name][row, : len(a), : len(b)] for name in ("cosine", "aligned")
            )
            fields = (
                every["fields_a"][row, : len(a)].tolist(),
                every["fields_b"][row, : len(b)].tolist(),
            )
            alignments.append(Alignment(a, b, cosine, aligned > 0, *fields))
        return alignments


def parser(facts: Arrays) -> Callable[[Sequence[str]], Arrays]:
    """`FieldScorer.values`, for whoever has a run's facts and no network."""
    parsed, own = traced_once(values.parsed), {k: tf.constant(each) for k, each in facts.items()}
    return lambda texts: {k: each.numpy() for k, each in parsed(_tensor(texts), own).items()}


def _tensor(texts: Sequence[str]) -> tf.Tensor:
    return tf.constant([text.encode("utf-8", "surrogatepass") for text in texts], tf.string)


def traced_once(function: Callable[..., Tensors]) -> Callable[..., Tensors]:
    """For tensors of any length, and for `of_record`, of any number of fields."""
    graphs: list[Any] = []

    def spec(tensor: tf.Tensor) -> tf.TensorSpec:
        rest = [None] if tensor.dtype == tf.int32 and tensor.shape.rank == 2 else tensor.shape[1:]
        return tf.TensorSpec([None, *rest], tensor.dtype)

    def call(*arguments: Any) -> Tensors:
        if not graphs:
            signature = tf.nest.map_structure(spec, arguments)
            graphs.append(tf.function(function, autograph=False).get_concrete_function(*signature))
        return graphs[0](*arguments)

    return call
