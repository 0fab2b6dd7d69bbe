"""Fitting the model of fields, with the parts that need a whole job: its level and estimates."""

from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from pwim_keras import runs
from pwim_keras.blocking.siblings import siblings, threshold_within
from pwim_keras.data.records import shown
from pwim_keras.data.tables import Tables
from pwim_keras.evaluation.answers import Belief, tallied, worth
from pwim_keras.execution.workers import Workers
from pwim_keras.fields.job import FieldJob, Rows
from pwim_keras.fields.report import field_lines, write_field_report
from pwim_keras.fields.scorer import FieldScorer
from pwim_keras.matching.deciding import Deciding
from pwim_keras.matching.estimate import Labelled
from pwim_keras.matching.grouping import Clusters, clusters
from pwim_keras.matching.linking import Links, links_of
from pwim_keras.matching.pair_scores import Scoring, Setup
from pwim_keras.matching.rules import Rules
from pwim_keras.progress import Progress, Quiet
from pwim_keras.runs import claims
from pwim_keras.runs.scorer import LEAST_CHANCE, Scorer
from pwim_keras.wording import quoted

_SURE, _NAMED = 0.9, 5


class Fitted(NamedTuple):
    """A new run at work on its own tables, with the labels that can measure it.

    `held_out` has each label's log odds from a fit without it.
    """

    scoring: Scoring
    held_out: np.ndarray
    labelled: Labelled | None = None

    def result(
        self, threshold: float | None = None, rules: Rules | None = None
    ) -> Clusters | Links:
        is_single = self.scoring.left is self.scoring.right
        return (clusters if is_single else links_of)(self.scoring, threshold, rules=rules)

    @property
    def surprising(self) -> list[int]:
        """Which of the labels go against strong evidence, the worst first."""
        level = self.scoring.setup.scorer.record.level
        return [] if self.labelled is None else self.labelled.surprising(level)


def fit(job: FieldJob, progress: Progress) -> Scorer:
    """Afterwards the job's pools have their n-grams."""
    with ExitStack() as stack:
        if job.out and stack.enter_context(claims.claimed(job)).finished:
            progress.note(f"{job.out} has already been fitted.")
            return FieldScorer(runs.open_run(job.out))
        fitted = Fitting(job.data, progress).fitted(job, Quiet())
        scorer = fitted.scoring.setup.scorer
        if fitted.labelled is not None:
            scorer.record.estimate = fitted.labelled.estimate(fitted.result())
        if job.out:
            write_run(fitted.scoring)
    progress.tell(field_lines(scorer.run) + _surprises(job.data, fitted.surprising))
    return scorer


def _surprises(rows: Rows, which: list[int]) -> list[str]:
    if not which or (labels := rows.labels) is None:
        return []
    lines = ["Were these labels meant? They go against strong evidence, and hold all the same:"]
    for at in which[:_NAMED]:
        a, b = (quoted(shown(own[at]), 80) for own in (labels.text_a, labels.text_b))
        place = f"{rows.label_places[at]}: " if rows.label_places else ""
        lines.append(f"  {place}{'yes' if labels.labels[at] else 'no'} for {a} and {b}")
    return lines + [f"  and {len(which) - _NAMED:,} more"] * (len(which) > _NAMED)


class Fitting:
    """Learns from the rows once. Labels can then be tried on them again and again."""

    def __init__(self, rows: Rows, progress: Progress) -> None:
        from pwim_keras.fields.fitting import Start  # which needs TensorFlow

        progress.note("Fitting the model of fields.")
        self._start, self._last = Start(rows), list[Scoring]()

    def fitted(self, job: FieldJob, progress: Progress) -> Fitted:
        (scorer, held_out), rows = self._start.run(job), job.data
        scoring = Scoring(Setup(scorer, progress), rows.left, rows.right, None, Workers())
        for last in self._last:
            scoring.go_on_from(last)
        self._last = [scoring]
        if rows.labels is None or rows.is_mined:
            return Fitted(scoring, held_out)
        labelled, record = Labelled.of(Deciding(scoring), rows.labels, held_out), scorer.record
        labelled.teach(record)
        if job.config.precision is None:
            # That of a pair alone, as a server meets it.
            level = Belief(tallied(held_out, rows.labels.labels, worth(rows.labels))).level
            record.threshold = float(special.expit(special.logit(LEAST_CHANCE) + level))
            scorer.decide_by(replace(scorer.decision, threshold=record.threshold))
        return Fitted(scoring, held_out, labelled)


def write_run(scoring: Scoring) -> None:
    """Of a job on the run's own tables, into a folder that is locked."""
    scorer, left, right = scoring.setup.scorer, scoring.left, scoring.right
    run = scorer.run
    if left is not right and len(links := links_of(scoring)):
        matches = np.stack([left.of_row[links.left], right.of_row[links.right]])
        within = scorer.predict(siblings(left, right, matches)).score
        run.record.thresholds["within"] = threshold_within(within, run.decision.threshold)
    with claims.replacing(run.path) as folder:
        runs.write_start(folder, run.record, run.vocabulary)
        runs.write_model(folder, run.weights, run.decision)
        write_field_report(replace(run, path=folder))


def sure_matches(tables: Tables) -> np.ndarray:
    """Places in the tables' pools, for a network to learn from."""
    rows = Rows.of(tables)
    scoring = Fitting(rows, Quiet()).fitted(FieldJob(rows), Quiet()).scoring
    if rows.left is not rows.right:
        links = links_of(scoring, _SURE, one_to_one=True)
        places = [rows.left.of_row[links.left], rows.right.of_row[links.right]]
    else:
        places = [rows.left.of_row, rows.left.of_row[clusters(scoring, _SURE).representative]]
    pairs = np.unique(places, axis=1)
    return pairs[:, (pairs[0] != pairs[1]) | (rows.left is not rows.right)]
