"""The scoring graph of a run that was fitted to a table, for Python and for the export alike."""

import copy
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import keras
import numpy as np
import tensorflow as tf

from pwim_keras import runs
from pwim_keras.data.fingerprints import digest
from pwim_keras.data.task import Task
from pwim_keras.evaluation.predictions import Alignment
from pwim_keras.execution import runtime
from pwim_keras.fields import values
from pwim_keras.fields.blocking import Reader
from pwim_keras.fields.comparisons import Evidence, compare
from pwim_keras.fields.facts import Facts
from pwim_keras.fields.model import (
    LEAST_WORDS,
    START,
    WORD_PAIRS,
    FieldNetwork,
    Verdict,
    field_model,
)
from pwim_keras.fields.second_values import best_way, every_way
from pwim_keras.fields.tracing import as_arrays, as_tensor, as_tensors, traced_once
from pwim_keras.fields.values import Tensors
from pwim_keras.lexical.token_rules import DEFAULT_MAX_TOKENS
from pwim_keras.runs import Arrays

_ALIGNED_FROM, _CELLS_AT_ONCE = 0.6, 2**13
_TRACED: dict[str, "FieldGraph"] = {}


class FieldGraph:
    """A `Graph`. Each step is traced once, whatever the table and however its `facts` change."""

    task, state_width = Task(), 1

    def __init__(self, network: FieldNetwork) -> None:
        self.network, self.facts, self.reader = network, Facts.blank(1), Reader()
        self._read, self._compare = traced_once(network.read), traced_once(compare)
        self._verdict, self._decider = traced_once(network.verdict), Arrays()

    @classmethod
    def of(cls, weights: Arrays) -> "FieldGraph":
        """Runs with the same network share its traces, which take seconds."""
        runtime.start()
        own = {name: each for name, each in weights.items() if name.startswith("network/")}
        if (
            key := digest(b"".join(own[name].tobytes() for name in sorted(own)), [])
        ) not in _TRACED:
            _TRACED[key] = cls(FieldNetwork.of(own))
        graph = _TRACED[key].fork()
        graph._decider = {name: each for name, each in weights.items() if runs.DECIDER in name}
        return graph

    @classmethod
    def new(cls) -> "FieldGraph":
        """With the network that ships, and no facts yet."""
        return cls.of(runs.read_arrays(START))

    @classmethod
    def of_run(cls, run: runs.Run) -> "FieldGraph":
        with runs.reading(run.path / runs.WEIGHTS):
            graph = cls.of(run.weights)
            graph.facts = Facts.of_stored(run.weights, "facts/")
        return graph

    def arrays(self) -> Arrays:
        return self.network.arrays() | self._decider | self.facts.stored("facts/")

    def as_model(self) -> keras.Model:
        """A copy, so changing it changes no score."""
        return field_model(self.network, self.facts.stored())

    def fork(self) -> "FieldGraph":
        """With the same traces. It can learn without changing this one."""
        return copy.copy(self)

    def learn(self, **facts: np.ndarray) -> None:
        self.facts = self.facts.learned(**facts)

    def evidence(self, texts: Sequence[str], pairs: np.ndarray) -> Evidence:
        """As arrays, for `(2, pairs)` positions in `texts`."""
        chunks = [(own, as_arrays(found)) for own, found in self._chunks(texts, pairs)]
        parts = (found._replace(pair=own[found.pair].astype(np.int32)) for own, found in chunks)
        whole = Evidence(*map(np.concatenate, zip(*parts, strict=True)))
        order = np.argsort(np.concatenate([own for own, _ in chunks]))
        cells = np.argsort(whole.pair, kind="stable")
        return Evidence(*(own[cells] for own in whole[:3]), *(own[order] for own in whole[3:]))

    def verdict(self, found: Evidence) -> Verdict:
        """A few pairs at a time, which stay in the cache. Cells come in the order of pairs."""
        facts, parts = as_tensors(self.facts), []
        starts = np.unique(np.r_[0, found.pair[::_CELLS_AT_ONCE]]).tolist()
        for start, end in pairwise([*starts, len(found.cut)]):
            own = slice(*np.searchsorted(found.pair, [start, end]))
            cells = found.cells[own], found.pair[own] - start, found.field[own]
            some = Evidence(*cells, found.pairs[start:end], found.cut[start:end])
            parts.append(as_arrays(self._verdict(some, facts)))
        return Verdict(*map(np.concatenate, zip(*parts, strict=True)))

    def logits(self, text_a: Sequence[str], text_b: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        found = self.score_rows([*text_a, *text_b], np.arange(2 * len(text_a)).reshape(2, -1))
        return found["logits"], found["cut"]

    def states(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Nothing, since reading a record again costs no more than fetching it would."""
        return [np.zeros((0, 1), np.float32)] * len(texts)

    def score_rows(self, texts: Sequence[str], pairs: np.ndarray) -> Arrays:
        logits, cut = np.zeros((pairs.shape[1], 2), np.float32), np.zeros(pairs.shape[1], bool)
        facts, (texts, pairs, owners) = as_tensors(self.facts), every_way(texts, pairs)
        logits[:, 1] = -np.inf
        for own, found in self._chunks(texts, pairs) if len(cut) else ():
            np.maximum.at(logits[:, 1], owners[own], self._verdict(found, facts).log_odds.numpy())
            cut[owners[own[found.cut.numpy() > 0]]] = True
        return {"logits": logits, "cut": cut}

    def _chunks(
        self, texts: Sequence[str], pairs: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Evidence]]:
        """Which pairs each has, and their evidence."""
        read = self._read(self.reader.parsed(texts, self.facts), self.facts)
        sides = np.maximum(np.diff(read.word_starts.numpy())[pairs].max(axis=0), LEAST_WORDS)
        order, start = np.argsort(sides, kind="stable"), 0
        costs = sides[order].astype(np.int64) ** 2
        while start < len(order):
            ahead = costs[start : start + WORD_PAIRS // LEAST_WORDS**2]
            size = max(np.sum(ahead * np.arange(1, len(ahead) + 1) <= WORD_PAIRS), 1)
            own, start = order[start : start + size], start + size
            yield own, self._compare(read, *pairs[:, own].astype(np.int32))

    def prepare_export(self) -> list[keras.Layer]:
        """The facts become constants of its graph."""
        return [self.network]

    def score_pairs(self, text_a: tf.Tensor, text_b: tf.Tensor) -> Tensors:
        found = best_way(partial(self.network.score, as_tensors(self.facts)), text_a, text_b)
        return {"logits": found[:, :2], "cut": found[:, 2] > 0}

    def partners(self, text_a: tf.Tensor, text_b: tf.Tensor) -> Tensors:
        found = self._aligned_words(text_a, text_b)
        cosine = tf.where(found["aligned"] > 0, found["cosine"], 0.0)
        best = tf.reduce_max(cosine, axis=2)
        partner = tf.where(best > 0, tf.argmax(cosine, 2, tf.int32), -1)
        tokens = {name: found[name] for name in ("tokens_a", "tokens_b")}
        return {**tokens, "partner": partner, "cosine": best}

    def _aligned_words(self, text_a: tf.Tensor, text_b: tf.Tensor) -> Tensors:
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
            found = self._aligned_words(as_tensor(text_a), as_tensor(text_b))
        every, alignments = as_arrays(found), []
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
