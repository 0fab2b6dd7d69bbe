"""A run of the model of fields, from one or two tables and any labels of their rows."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import special

from pwim_keras import runs
from pwim_keras.errors import InputError
from pwim_keras.evaluation.decision import Decision, choose_threshold
from pwim_keras.evaluation.metrics import measure
from pwim_keras.fields import adapting, idle
from pwim_keras.fields.correcting import correct
from pwim_keras.fields.counting import survey
from pwim_keras.fields.graph import FieldGraph
from pwim_keras.fields.job import FieldJob, Rows
from pwim_keras.fields.sampling import Sample, sampled
from pwim_keras.fields.scorer import FieldScorer
from pwim_keras.runs.scorer import LEAST_CHANCE
from pwim_keras.runs.vocabulary import Vocabulary

_WEIGHED_PAIRS = 1000


class Start:
    """All that is learned from the rows alone. Labels can then be tried on it again and again."""

    def __init__(self, rows: Rows) -> None:
        if not min(len(rows.left), len(rows.right)):
            raise InputError("a table has no row with a value in it. Check the columns.")
        self._graph = graph = FieldGraph.new()
        self._read(rows, used := np.ones(max(len(rows.fields), 1), bool))
        if (surplus := idle.surplus(graph.facts, self._sample)).any():
            self._read(rows, used := ~surplus)
        adapting.adapt(graph, self._sample)
        needed = used & ~idle.shared_by_chance(graph.facts, self._sample)
        if 0 < needed.sum() < used.sum():
            self._read(rows, needed)
            adapting.adapt(graph, self._sample)

    def _read(self, rows: Rows, used: np.ndarray) -> None:
        left, right = rows.left, rows.right
        self._columns, grams = survey(self._graph, rows.texts, used)
        left.know_grams(grams if left is right else grams[: len(left)])
        right.know_grams(grams if left is right else grams[len(left) :])
        self._sample = sampled(self._graph, left, right)

    def run(self, job: FieldJob) -> tuple[FieldScorer, np.ndarray]:
        """With the log odds of any labels, each from a fit without it."""
        graph, sample, rows = self._graph.fork(), self._sample, job.data
        record = job.new_record()
        held_out = np.zeros(0) if rows.labels is None else correct(graph, rows.labels, sample)
        odds = np.where(sample.is_near, graph.verdict(sample.found).log_odds, -np.inf)
        weights = _weights(graph, sample, odds).astype(float).round(3).tolist()
        record.columns = tuple(
            replace(column, weight=weight)
            for column, weight in zip(self._columns, weights, strict=True)
        )
        threshold = LEAST_CHANCE
        if rows.labels is not None and job.config.precision is not None:
            chances = special.expit(held_out)
            threshold = choose_threshold(rows.labels.labels, chances, job.config.precision)
        record.threshold, record.finished = threshold, True
        vocabulary = Vocabulary((), (), 0, 0, fields=rows.fields)
        decision = Decision(1.0, np.zeros(2), threshold)
        run = runs.Run(job.out or Path(), record, vocabulary, graph.arrays(), decision)
        scorer = FieldScorer(run, graph)
        if rows.labels is not None and not rows.is_mined:
            logits = np.stack([np.zeros_like(held_out), held_out], axis=1)
            figures = measure(rows.labels, decision.apply(record.task, logits))
            record.metrics["dev"] = {"model": figures}
        if rows.test is not None:
            predictions = scorer.predict((rows.test.text_a, rows.test.text_b))
            record.metrics["test"] = {"model": measure(rows.test, predictions)}
        return scorer, held_out


def _weights(graph: FieldGraph, sample: Sample, odds: np.ndarray) -> np.ndarray:
    """How far leaving out each field moves the log odds of the likelier pairs, as shares."""
    likely = np.flatnonzero(odds >= min(np.quantile(odds, 0.9, method="higher"), -2))
    chosen = np.isin(np.arange(len(odds)), likely[:: len(likely) // _WEIGHED_PAIRS + 1])
    fields = np.arange(len(graph.facts.kinds))
    whole, *without = (
        graph.verdict(sample.found.part(chosen, fields != at)).log_odds
        for at in range(-1, len(fields))
    )
    effects = np.abs(np.array(without) - whole).mean(axis=1)
    return effects / max(effects.sum(), 1e-9)
