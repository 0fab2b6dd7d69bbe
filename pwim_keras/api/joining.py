"""The one place where the engines are joined: a line through both their log odds.

It starts from the verdict of the model of fields, and gives the network as much say as labels that
neither has seen show it to deserve.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import tensorflow as tf
from scipy import optimize

from pwim_keras import runs
from pwim_keras.api.fitting import Fitting
from pwim_keras.api.joined import LINE, JoinedScorer
from pwim_keras.data.pairs import Pairs
from pwim_keras.evaluation.answers import likelihood
from pwim_keras.fields.graph import FieldGraph
from pwim_keras.fields.job import FieldJob, Rows
from pwim_keras.network.graph import NetworkGraph
from pwim_keras.progress import Progress, Quiet
from pwim_keras.runs import Arrays

# The deviations of the two slopes and the shift; and what the network must gain, in log likelihood.
_PRIOR, _MARGIN = np.array([0.5, 0.5, 2.0]), 2.0


@dataclass
class JoinedGraph:
    """A `Graph`. All but its scores are the network's."""

    network: NetworkGraph
    fields: FieldGraph
    line: np.ndarray

    @classmethod
    def of(cls, network: NetworkGraph, run: runs.Run) -> "JoinedGraph":
        return cls(network, FieldGraph.of_run(run), run.weights[LINE])

    def __getattr__(self, name: str) -> Any:
        return getattr(self.network, name)

    def logits(self, text_a: Sequence[str], text_b: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        (first, _), (second, cut) = (
            own.logits(text_a, text_b) for own in (self.fields, self.network)
        )
        return self.joined(first, second), cut

    def score_rows(self, texts: Sequence[str], pairs: np.ndarray, states: Any = None) -> Arrays:
        first = self.fields.score_rows(texts, pairs)
        second = self.network.score_rows(texts, pairs, states)
        return second | {"logits": self.joined(first["logits"], second["logits"])}

    def score_pairs(self, text_a: tf.Tensor, text_b: tf.Tensor) -> dict[str, tf.Tensor]:
        first, second = (own.score_pairs(text_a, text_b) for own in (self.fields, self.network))
        return second | {"logits": self.joined(first["logits"], second["logits"])}

    def prepare_export(self) -> list[Any]:
        return self.network.prepare_export() + self.fields.prepare_export()

    def joined(self, of_fields: Any, of_network: Any) -> Any:
        """Logits, as arrays or tensors."""
        first, second, shift = self.line.tolist()
        return first * of_fields + second * of_network + np.array([0, shift], np.float32)


def join(
    rows: Rows,
    progress: Progress,
    run: runs.Run,
    network: NetworkGraph,
    dev: Pairs,
    logits: np.ndarray,
) -> tuple[JoinedScorer, np.ndarray]:
    """From the network's held-out `logits` of `dev`, the joined run and its own."""
    job = FieldJob(rows, config=run.record.config)
    fitted = Fitting(rows, progress).fitted(job, Quiet())
    fields, labels = fitted.scoring.setup.scorer, rows.labels
    assert labels is not None
    own = fields.graph.logits(dev.text_a, dev.text_b)[0]
    held_out = dict(
        zip(zip(labels.text_a, labels.text_b, strict=True), fitted.held_out, strict=True)
    )
    for at, pair in enumerate(zip(dev.text_a, dev.text_b, strict=True)):
        own[at, 1] = held_out.get(pair, own[at, 1])
    line = _line(own[:, 1], logits[:, 1] - logits[:, 0], dev.labels)
    for name in ("columns", "level", "answers"):
        setattr(run.record, name, getattr(fields.record, name))
    run.record.best_only = False  # a pair's rivals decide that
    run = replace(
        run, weights=run.weights | fields.run.weights | {LINE: line}, decision=fields.decision
    )
    runs.write_model(run.path, run.weights, run.decision)
    of_fields: Any = fields.graph
    graph = JoinedGraph(network, of_fields, line)
    return JoinedScorer(run, graph), graph.joined(own, logits)


def _line(fields: np.ndarray, network: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """On the scale of the first, so that the level which its labels gave still holds."""
    start, terms = np.array([1.0, 0, 0]), np.c_[fields, network, np.ones(len(labels))]

    def fitted(used: list[int]) -> tuple[np.ndarray, float]:
        def loss(change: np.ndarray) -> float:
            odds = terms @ (start + change * _PRIOR * used)
            return float(change @ change / 2 - np.log(likelihood(odds, labels, 0.002)).sum())

        best = optimize.minimize(loss, np.zeros(3))
        return start + best.x * _PRIOR * used, best.fun

    (alone, before), (both, after) = fitted([1, 0, 1]), fitted([1, 1, 1])
    is_better = before - after > _MARGIN and both[1] > 0
    return (both - [0, 0, alone[2]]) / max(alone[0], 0.1) if is_better else start
