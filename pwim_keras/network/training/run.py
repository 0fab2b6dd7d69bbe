"""A job from start to end: its folder, its devices, its folds and its loop."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import keras
import tensorflow as tf

from pwim_keras import runs
from pwim_keras.config import Config
from pwim_keras.data.fingerprints import pair_hashes
from pwim_keras.errors import InputError, PwimError, TrainingFailed
from pwim_keras.execution.interruption import stop_requests
from pwim_keras.network.scorer import NetworkScorer
from pwim_keras.network.survey import survey_text
from pwim_keras.network.training import folds
from pwim_keras.network.training.cluster import Cluster
from pwim_keras.network.training.finish import Join, cut_message, finish
from pwim_keras.network.training.job import Job, is_chief
from pwim_keras.network.training.loop import Loop
from pwim_keras.network.weights import named_weights, set_arrays
from pwim_keras.progress import Progress
from pwim_keras.runs import claims
from pwim_keras.runs.vocabulary import Vocabulary
from pwim_keras.wording import option


def run_job(
    job: Job,
    progress: Progress,
    callbacks: Sequence[keras.callbacks.Callback] = (),
    join: Join | None = None,
) -> NetworkScorer | None:
    """Train, and return the best model. Folds, and workers other than the chief, get None."""
    with ExitStack() as stack:
        stack.enter_context(_explained_failures(job))
        record = stack.enter_context(claims.claimed(job)) if is_chief() else job.new_record()
        cluster = Cluster(job.options.devices, job.options.memory_growth)
        has_result = cluster.is_chief and not job.options.is_fold
        if cluster.anyone(record.finished):
            progress.note(f"{job.out} has already finished training.")
            return NetworkScorer(runs.open_run(job.out)) if has_result else None

        out, job = job.out, _agreed(job, cluster, progress)
        holds_run = (out / runs.RECORD).exists()
        is_resumed = job.options.resume and claims.in_progress(out) != out
        if cluster.is_chief and (is_resumed or (job.options.overwrite and holds_run)):
            job = replace(job, out=stack.enter_context(claims.replacing(out, is_resumed)))
        record.config, record.failure = job.config, None
        loop = _prepare(job, cluster, record, progress)
        with stop_requests() as stop:
            is_over = loop.run(stop, callbacks)
        if cluster.is_chief:
            record.finished = is_over and job.options.is_fold
            loop.update_record()
        if not has_result:
            return None
        run, scoring = runs.open_run(job.out), loop.scoring
        set_arrays(scoring.model, run.weights)  # it is traced already
        if not is_over:
            return NetworkScorer(run, scoring)
        best = finish(job, NetworkScorer(run, scoring), progress, join)
        return type(best)(replace(best.run, path=out), best.graph)


def _agreed(job: Job, cluster: Cluster, progress: Progress) -> Job:
    """The job with a batch that suits the devices, and the same on every worker."""
    config, replicas = job.config, cluster.strategy.num_replicas_in_sync
    if job.options.grow_batch and replicas > 1:
        rate = config.learning_rate
        if job.options.grow_rate:
            rate = float(f"{rate * replicas**0.5:.3g}")
        config = config.replace(batch_size=config.batch_size * replicas, learning_rate=rate)
        progress.note(
            f"For {replicas} devices: {config.batch_size} pairs a step, at a rate of {rate}."
        )
    if cluster.workers > 1:
        # Only the chief can see the run that is being resumed, and so its settings.
        chiefs = Config.model_validate_json(cluster.text_from_chief(config.model_dump_json()))
        config = chiefs if job.options.resume else config
        data = repr(job.fingerprints)
        if cluster.anyone(cluster.text_from_chief(data) != data or config != chiefs):
            raise InputError("the workers differ in data or settings. Run one command on all.")
    return replace(job, config=config)


def _known_vocabulary(job: Job, cluster: Cluster) -> Vocabulary | None:
    """Stored weights go on with the one that they began with, and fine-tuning with its base's."""
    stored, weights = "", (job.out / name for name in (runs.CHECKPOINT, runs.WEIGHTS))
    if cluster.is_chief and job.options.resume and any(file.exists() for file in weights):
        with runs.reading(job.out / runs.VOCABULARY):
            stored = (job.out / runs.VOCABULARY).read_text("utf-8")
            Vocabulary.of_json(stored)
    if stored := cluster.text_from_chief(stored) if cluster.workers > 1 else stored:
        return Vocabulary.of_json(stored)
    return job.base.vocabulary if job.base else None


def _prepare(job: Job, cluster: Cluster, record: runs.Record, progress: Progress) -> Loop:
    data, known = job.data, _known_vocabulary(job, cluster)
    survey = survey_text(job.config, data.train, data.unlabelled, data.examples, known)
    # Built first, so that a model which cannot be built leaves no run behind.
    loop = Loop(job, survey, cluster, record, progress)
    if cluster.is_chief:
        runs.write_start(job.out, record, survey.vocabulary)
        runs.write_arrays(job.out / runs.SEEN, {"pairs": pair_hashes(data.train)})
    for number, fold in enumerate(folds.fold_jobs(job), start=1):
        progress.note(f"Fold {number} of {len(data.folds)}, which holds out part of the labels:")
        run_job(fold, progress)
    if data.folds:
        progress.note("The run itself, on all the labels. Its dev figures are those of the folds.")
    if survey.cut and not job.options.is_fold:
        progress.warn(cut_message(job, survey.cut, "training"))
    if survey.vectors is not None:
        progress.note(
            f"{job.config.vectors} has vectors for {len(survey.vectors.known):,} of "
            f"{len(survey.vocabulary.words):,} training words."
        )
    size = runs.scoring_parameters(named_weights(loop.learner.model))
    progress.note(
        f"Training a model of {size:,} parameters on {len(data.train):,} pairs for up to "
        f"{job.epochs} epochs, on {cluster.description}."
        if job.epochs
        else f"Fitting the start of a model of {size:,} parameters, with no epochs."
    )
    loop.restore()
    return loop


@contextmanager
def _explained_failures(job: Job) -> Iterator[None]:
    kept, resume = f"The last good checkpoint stays in {job.out}", option("resume", True)
    full = PwimError(f"the disk is full. {kept}: make room, then add {resume} to the command.")
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise full from error
    except tf.errors.OpError as error:
        if "No space left" in error.message or "File too large" in error.message:
            raise full from error
        if "nccl" in error.message.lower():
            raise PwimError(
                f"the GPUs could not exchange gradients through NCCL. {kept}. NCCL_DEBUG=INFO "
                "shows why; a container often has too little shared memory. To train on one GPU, "
                f"give {option('devices', ['gpu:0'])}."
            ) from error
        if isinstance(error, tf.errors.ResourceExhaustedError):
            raise TrainingFailed(
                f"out of memory. {kept}. Lower {option('batch_size')} or {option('max_tokens')}."
            ) from error
        if "ollective" in error.message or isinstance(error, tf.errors.UnavailableError):
            raise PwimError(
                f"lost contact with another worker. {kept}: start every worker again with {resume}."
            ) from error
        raise
