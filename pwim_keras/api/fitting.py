"""Fitting the model of fields, with the parts that need a whole job: estimates and thresholds."""

from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from pwim_keras import runs
from pwim_keras.blocking.nearest import Candidates
from pwim_keras.blocking.siblings import siblings, threshold_within
from pwim_keras.data.sheets import Tables
from pwim_keras.execution.workers import Workers
from pwim_keras.fields.job import FieldJob, Rows
from pwim_keras.fields.report import field_lines, write_field_report
from pwim_keras.fields.scorer import FieldScorer
from pwim_keras.matching.estimate import Labelled
from pwim_keras.matching.grouping import clusters
from pwim_keras.matching.linking import links_of
from pwim_keras.matching.pair_scores import Scoring, Setup
from pwim_keras.progress import Progress, Quiet
from pwim_keras.runs import claims
from pwim_keras.runs.scorer import Scorer

_SURE = 0.9


def fit(job: FieldJob, progress: Progress) -> Scorer:
    """Afterwards the job's pools have their n-grams."""
    with ExitStack() as stack:
        if job.out and stack.enter_context(claims.claimed(job)).finished:
            progress.note(f"{job.out} has already been fitted.")
            return FieldScorer(runs.open_run(job.out))
        scoring = Fitting(job.data, progress).fitted(job, Quiet())
        if job.out:
            write_run(scoring)
    for line in field_lines(scoring.setup.scorer.run):
        progress.note(line)
    return scoring.setup.scorer


class Fitting:
    """Learns from the rows once. Labels can then be tried on them again and again."""

    def __init__(self, rows: Rows, progress: Progress) -> None:
        from pwim_keras.fields.fitting import Start  # which needs TensorFlow

        progress.note("Fitting the model of fields.")
        self._start, self._candidates = Start(rows), dict[str, Candidates]()

    def fitted(self, job: FieldJob, progress: Progress) -> Scoring:
        (scorer, held_out), rows = self._start.run(job), job.data
        scoring = Scoring(Setup(scorer, progress), rows.left, rows.right, None, Workers())
        scoring.found = self._candidates  # labels do not change them
        if rows.labels is not None and held_out is not None:
            labelled = Labelled.of(rows.left, rows.right, rows.labels, held_out)
            scorer.record.estimate = labelled.estimate(scoring)
        return scoring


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
    scoring = Fitting(rows, Quiet()).fitted(FieldJob(rows), Quiet())
    if rows.left is not rows.right:
        links = links_of(scoring, _SURE, one_to_one=True)
        places = [rows.left.of_row[links.left], rows.right.of_row[links.right]]
    else:
        places = [rows.left.of_row, rows.left.of_row[clusters(scoring, _SURE).representative]]
    pairs = np.unique(places, axis=1)
    return pairs[:, (pairs[0] != pairs[1]) | (rows.left is not rows.right)]
