"""The one place that asks which engine a run, a job or an index is of. `plan.py` chooses one."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pwim_keras.api.fitting import fit
from pwim_keras.api.joined import LINE, JoinedScorer
from pwim_keras.blocking.grams import grams
from pwim_keras.fields.facts import Facts
from pwim_keras.fields.job import FieldJob
from pwim_keras.fields.scorer import FieldScorer
from pwim_keras.network.scorer import NetworkScorer
from pwim_keras.network.training.job import Job, is_chief
from pwim_keras.progress import Progress
from pwim_keras.runs import Arrays, Record, Run
from pwim_keras.runs.scorer import Grams, Scorer


def is_of_fields(record: Record) -> bool:
    return bool(record.columns) and not record.history


def opened(run: Run, before_tensorflow: Callable[[], None] | None = None) -> Scorer:
    kind = FieldScorer if is_of_fields(run.record) else NetworkScorer
    return (JoinedScorer if LINE in run.weights else kind)(run, None, before_tensorflow)


def carried_out(
    job: Job | FieldJob, progress: Progress, callbacks: Sequence[Any] = ()
) -> Scorer | None:
    """The run that the job makes. Workers other than the chief get None."""
    if isinstance(job, FieldJob):
        return fit(job, progress) if is_chief() else None
    from pwim_keras.api.joining import join
    from pwim_keras.network.training.run import run_job

    scorer = run_job(
        job, progress, callbacks, job.data.rows and partial(join, job.data.rows, progress)
    )
    # A joined run that had finished before comes back as its network.
    return (
        opened(scorer.run)
        if type(scorer) is NetworkScorer and LINE in scorer.run.weights
        else scorer
    )


def grams_from(blocking_facts: Arrays) -> Grams:
    """`Scorer.grams`, for whoever has a saved index and no run."""
    if not blocking_facts:
        return grams
    from pwim_keras.fields.blocking import Reader

    return partial(Reader().grams, facts=Facts.of_stored(blocking_facts))
