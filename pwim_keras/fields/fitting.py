"""A run of the model of fields, from one or two tables and any labels of their rows."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import special

from pwim_keras import runs
from pwim_keras.blocking.nearest import ranks
from pwim_keras.data.pairs import Pairs
from pwim_keras.errors import InputError
from pwim_keras.evaluation.decision import Decision, choose_threshold
from pwim_keras.evaluation.metrics import measure
from pwim_keras.fields import adapting
from pwim_keras.fields.correcting import correct
from pwim_keras.fields.counting import survey
from pwim_keras.fields.graph import FieldGraph
from pwim_keras.fields.job import FieldJob, Rows
from pwim_keras.fields.scorer import FieldScorer
from pwim_keras.runs.vocabulary import Vocabulary

# Chosen on real tables, whose matches are harder than the generated ones. A row that keeps only its
# best link makes at most one wrong one, so it can be bolder.
_THRESHOLD, _THRESHOLD_OF_BEST, _RISE = 0.2, 0.15, 0.2
_LABELLED_ROUNDS, _WEIGHED_PAIRS = 2, 1000


class Start:
    """All that is learned from the rows alone. Labels can then be tried on it again and again."""

    def __init__(self, rows: Rows) -> None:
        left, right = rows.left, rows.right
        if not min(len(left), len(right)):
            raise InputError("a table has no row with a value in it. Check the columns.")
        self._graph = FieldGraph.new()
        used = np.ones(max(len(rows.fields), 1), bool)
        for _ in range(2):
            self._columns, grams = survey(self._graph, rows.texts, used)
            left.know_grams(grams if left is right else grams[: len(left)])
            right.know_grams(grams if left is right else grams[len(left) :])
            self._sample = adapting.sampled(self._graph, left, right)
            adapting.adapt(self._graph, self._sample)
            idle = adapting.shared_by_chance(self._graph.facts)
            if not used.all() or not idle.any() or idle.all():
                break
            used = ~idle

    def run(self, job: FieldJob) -> tuple[FieldScorer, np.ndarray | None]:
        """With the log odds of any labels that can measure it, each from a fit without it."""
        graph, sample, rows = self._graph.fork(), self._sample, job.data
        record = job.new_record()
        held_out = None if rows.labels is None else _learn_from(graph, sample, rows.labels)
        odds = np.where(sample.is_near, graph.verdict(sample.found).log_odds, -np.inf)
        weights = _weights(graph, sample, odds).astype(float).round(3).tolist()
        record.columns = tuple(
            replace(column, weight=weight)
            for column, weight in zip(self._columns, weights, strict=True)
        )
        # Labels calibrate the scores, and the best threshold for calibrated ones is higher.
        count = 0 if rows.labels is None else len(rows.labels)
        rise = _RISE * count / (count + 30)
        threshold = _THRESHOLD + rise
        if rows.labels is not None and job.config.precision is not None:
            chances = special.expit(held_out)
            threshold = choose_threshold(rows.labels.labels, chances, job.config.precision)
        if sample.is_link:
            record.best_only = _is_one_each(sample, odds)
            if record.best_only and job.config.precision is None:
                record.thresholds["candidates"] = _THRESHOLD_OF_BEST + rise
                if len(rows.fields) <= 2:  # with more, a lone look-alike is as often a relative
                    record.thresholds["candidates"] = _by_runners_up(
                        sample, odds, _THRESHOLD_OF_BEST + rise
                    )
        record.threshold, record.finished = threshold, True
        vocabulary = Vocabulary((), (), 0, 0, fields=rows.fields)
        decision = Decision(1.0, np.zeros(2), threshold)
        run = runs.Run(job.out or Path(), record, vocabulary, graph.arrays(), decision)
        scorer = FieldScorer(run, graph)
        if rows.labels is not None and held_out is not None and not rows.is_mined:
            logits = np.stack([np.zeros_like(held_out), held_out], axis=1)
            figures = measure(rows.labels, decision.apply(record.task, logits))
            record.metrics["dev"] = {"model": figures}
        if rows.test is not None:
            predictions = scorer.predict((rows.test.text_a, rows.test.text_b))
            record.metrics["test"] = {"model": measure(rows.test, predictions)}
        return scorer, None if rows.is_mined else held_out


def _learn_from(graph: FieldGraph, sample: adapting.Sample, labels: Pairs) -> np.ndarray:
    """Labels correct the verdicts, which correct the facts, and so on."""
    rows = np.arange(2 * len(labels)).reshape(2, -1)
    found = graph.evidence(labels.text_a + labels.text_b, rows)
    for _ in range(_LABELLED_ROUNDS):
        correct(graph, found, labels.labels)
        chances = adapting.chances_of(graph, sample.found)
        graph.facts = adapting.estimated(graph.facts, sample, chances)
    return correct(graph, found, labels.labels)


def _is_one_each(sample: adapting.Sample, odds: np.ndarray) -> bool:
    """Whether a left row that has a sure match seldom has a second."""
    order, is_sure = ranks(sample.asked, odds), odds > 2
    return bool(is_sure[order == 1].sum() <= 0.25 * is_sure[order == 0].sum())


def _by_runners_up(sample: adapting.Sample, odds: np.ndarray, usual: float) -> float:
    """A lower threshold, where many rows' best candidates stand clear of the next ones.

    Titles made of common words, such as a year and a team, all score low. A runner-up shows what
    a row with no match would score: by chance, a best is seldom 2.5 times as likely to pass.
    """
    order = ranks(sample.asked, odds)
    best, second = (np.sort(odds[(order == at) & sample.is_near]) for at in (0, 1))
    bars = np.r_[special.logit(usual), best[best < special.logit(usual)]]
    passing = [len(own) - np.array(np.searchsorted(own, bars)) for own in (best, second)]
    clear = (passing[0] - 2.5 * passing[1]) / max(len(best), 1)
    is_plain = len(best) >= 20 and len(second) > len(best) / 2
    if not is_plain or clear.max() < max(0.3, clear[0] + 0.15):
        return usual
    return float(special.expit(bars[clear.argmax()] - 1e-3))


def _weights(graph: FieldGraph, sample: adapting.Sample, odds: np.ndarray) -> np.ndarray:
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
