"""A run of the model of fields, from one or two tables and any labels of their rows."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import special

from pwim_keras import runs
from pwim_keras.data.pairs import Pairs
from pwim_keras.errors import InputError
from pwim_keras.evaluation.decision import Decision, choose_threshold
from pwim_keras.evaluation.metrics import measure
from pwim_keras.fields import adapting
from pwim_keras.fields.agreement import MATCHES, STRANGERS
from pwim_keras.fields.correcting import correct
from pwim_keras.fields.counting import survey
from pwim_keras.fields.graph import FieldScorer
from pwim_keras.fields.report import field_lines, write_field_report
from pwim_keras.matching.candidates import ranks
from pwim_keras.matching.estimate import Labelled
from pwim_keras.matching.grouping import clusters
from pwim_keras.matching.linking import links_of
from pwim_keras.matching.pair_scores import PairScorer, Setup
from pwim_keras.network.supervision.look_alikes import siblings, threshold_within
from pwim_keras.network.training.job import FieldJob, Rows
from pwim_keras.progress import Progress, Quiet
from pwim_keras.runs import claims as folder
from pwim_keras.runs.scorer import Loaded
from pwim_keras.runs.vocabulary import Vocabulary

# Chosen on real tables, whose matches are harder than the generated ones. A row that keeps only its
# best link makes at most one wrong one, so it can be bolder.
_THRESHOLD, _THRESHOLD_OF_BEST, _RISE = 0.2, 0.15, 0.2
_LABELLED_ROUNDS, _WEIGHED_PAIRS, _SURE = 2, 1000, 0.9


def fit(job: FieldJob, progress: Progress) -> Loaded:
    """Afterwards the job's pools have their n-grams."""
    with ExitStack() as stack:
        record = stack.enter_context(folder.claimed(job)) if job.out else job.new_record()
        if job.out and record.finished:
            progress.note(f"{job.out} has already been fitted.")
            return Loaded(runs.open_run(job.out))
        progress.note("Fitting the model of fields.")
        loaded, labelled = Start(job.data).run(job, record)
        with Setup(loaded, Quiet()).scoring(job.data.left, job.data.right) as scorer:
            if labelled is not None:
                record.estimate = labelled.estimate(scorer)
            if job.out:
                write_run(scorer)
    for line in field_lines(loaded.run):
        progress.note(line)
    return loaded


def write_run(scorer: PairScorer) -> None:
    """Of a job on the run's own tables, into a folder that is locked."""
    loaded, left, right = scorer.setup.loaded, scorer.left, scorer.right
    run = loaded.run
    if left is not right and len(links := links_of(scorer)):
        matches = np.stack([left.of_row[links.left], right.of_row[links.right]])
        scores = loaded.predict(siblings(left, right, matches)).score
        run.record.thresholds["within"] = threshold_within(scores, run.decision.threshold)
    folder.clear(run.path)
    run.record.finished = False
    runs.write_start(run.path, run.record, run.vocabulary)
    runs.write_model(run.path, run.weights, run.decision)
    write_field_report(run)
    run.record.finished = True
    runs.write_record(run.path, run.record)


def sure_matches(rows: Rows) -> np.ndarray:
    """Places in the pools, for a network to learn from."""
    setup = Setup(fit(FieldJob(rows), Quiet()), Quiet())
    with setup.scoring(rows.left, rows.right) as scorer:
        if rows.left is not rows.right:
            links = links_of(scorer, _SURE, one_to_one=True)
            places = [rows.left.of_row[links.left], rows.right.of_row[links.right]]
        else:
            found = clusters(scorer, _SURE)
            places = [rows.left.of_row, rows.left.of_row[found.representative]]
    pairs = np.unique(places, axis=1)
    return pairs[:, (pairs[0] != pairs[1]) | (rows.left is not rows.right)]


class Start:
    """All that is learned from the rows alone. Labels can then be tried on it again and again."""

    def __init__(self, rows: Rows, scorer: FieldScorer | None = None) -> None:
        left, right = rows.left, rows.right
        if not min(len(left), len(right)):
            raise InputError("a table has no row with a value in it. Check the columns.")
        self.scorer = scorer or FieldScorer.new()
        used = np.ones(max(len(rows.fields), 1), bool)
        for _ in range(2):
            self._columns, grams = survey(self.scorer, rows.texts, used)
            left.know_grams(grams if left is right else grams[: len(left)])
            right.know_grams(grams if left is right else grams[len(left) :])
            self._sample = adapting.sampled(self.scorer, left, right)
            adapting.adapt(self.scorer, self._sample)
            idle = _about_the_import(self.scorer.known)
            if not used.all() or not idle.any() or idle.all():
                break
            used = ~idle

    def run(self, job: FieldJob, record: runs.Record) -> tuple[Loaded, Labelled | None]:
        """Fills in `record`. The second result is of the labels that can measure the run."""
        scorer, sample, rows = self.scorer.fork(), self._sample, job.data
        held_out = None if rows.labels is None else _learn_from(scorer, sample, rows.labels)
        odds = np.where(sample.is_near, adapting.log_odds(scorer, sample.found), -np.inf)
        weights = _weights(scorer, sample, odds).astype(float).round(3).tolist()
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
        run = runs.Run(job.out or Path(), record, vocabulary, scorer.arrays(), decision)
        loaded, labelled = Loaded(run, scorer), None
        if rows.labels is not None and held_out is not None and not rows.is_mined:
            logits = np.stack([np.zeros_like(held_out), held_out], axis=1)
            figures = measure(rows.labels, decision.apply(record.task, logits))
            record.metrics["dev"] = {"model": figures}
            labelled = Labelled.of(rows.left, rows.right, rows.labels, held_out)
        if rows.test is not None:
            predictions = loaded.predict((rows.test.text_a, rows.test.text_b))
            record.metrics["test"] = {"model": measure(rows.test, predictions)}
        return loaded, labelled


def _learn_from(scorer: FieldScorer, sample: adapting.Sample, labels: Pairs) -> np.ndarray:
    """Labels correct the verdicts, which correct the facts, and so on."""
    rows = np.arange(2 * len(labels)).reshape(2, -1)
    found = adapting.evidence_of(scorer, labels.text_a + labels.text_b, rows)
    for _ in range(_LABELLED_ROUNDS):
        correct(scorer, found, labels.labels)
        chances = adapting.chances_of(scorer, sample.found)
        scorer.learn(adapting.estimated(scorer.facts, sample, chances))
    return correct(scorer, found, labels.labels)


def _about_the_import(facts: dict[str, np.ndarray]) -> np.ndarray:
    """Fields of few values, which an entity's rows share no more often than strangers do."""
    of_matches, of_strangers = (np.exp(facts["levels"][:, 0, 0, at]) for at in (MATCHES, STRANGERS))
    is_known = np.expm1(5 * facts["fields"][:, adapting.SUPPORT]) >= 15
    return is_known & (of_strangers > 0.02) & (of_matches < 1.1 * of_strangers + 0.08)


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


def _weights(scorer: FieldScorer, sample: adapting.Sample, odds: np.ndarray) -> np.ndarray:
    """How far leaving out each field moves the log odds of the likelier pairs, as shares."""
    likely = np.flatnonzero(odds >= min(np.quantile(odds, 0.9, method="higher"), -2))
    chosen = np.isin(np.arange(len(odds)), likely[:: len(likely) // _WEIGHED_PAIRS + 1])
    fields = np.arange(len(scorer.facts["kinds"]))
    whole, *without = (
        adapting.log_odds(scorer, adapting.part_of(sample.found, chosen, fields != at))
        for at in range(-1, len(fields))
    )
    effects = np.abs(np.array(without) - whole).mean(axis=1)
    return effects / max(effects.sum(), 1e-9)
