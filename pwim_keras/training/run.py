"""A job from start to end: the folder, the loop, and the final figures."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import tensorflow as tf

from pwim_keras import runs
from pwim_keras.errors import PwimError, TrainingFailed
from pwim_keras.evaluation.baselines import LexicalBaseline, constant_predictions
from pwim_keras.evaluation.metrics import measure
from pwim_keras.inference.scorer import Scorer
from pwim_keras.matcher import Matcher
from pwim_keras.reporting.report import write_report
from pwim_keras.training import folder
from pwim_keras.training.board import Board
from pwim_keras.training.cluster import Cluster
from pwim_keras.training.interruption import stop_requests
from pwim_keras.training.job import Job, is_chief
from pwim_keras.training.loop import Loop
from pwim_keras.training.observers import Observer
from pwim_keras.training.start import Survey, survey_text
from pwim_keras.wording import cut_note


def run_job(job: Job, observer: Observer) -> Matcher | None:
    """Train, and return the best model. Workers other than the chief write nothing and get None."""
    with ExitStack() as stack:
        stack.enter_context(_explained_failures(job))
        record = stack.enter_context(folder.claimed(job)) if is_chief() else job.new_record()
        cluster = Cluster(job.options.devices, job.options.memory_growth)
        if cluster.anyone(record.finished):
            observer.note(f"{job.out} has already finished training.")
            return _finish(job, None, observer) if cluster.is_chief else None

        survey = survey_text(job)
        observers = [observer]
        if cluster.is_chief:
            if not job.options.resume:
                folder.clear(job.out)
            runs.write_start(job.out, record, survey.vocabulary)
            if job.options.tensorboard:
                observers.append(Board(job, survey.vocabulary))
        try:
            loop = Loop(job, survey, cluster, record, observers)
            _introduce(job, survey, loop, observer)
            loop.restore(observer.note)
            with stop_requests() as stop:
                if loop.progress.step:
                    observer.note(f"Resuming after step {loop.progress.step:,}.")
                is_over = loop.run(stop)
        finally:
            for each in observers:
                each.close()
        if not cluster.is_chief:
            return None
        loop.update_record()
        return _finish(job, loop.scorer, observer) if is_over else Matcher(*_best(job, loop.scorer))


def _introduce(job: Job, survey: Survey, loop: Loop, observer: Observer) -> None:
    train = job.data.train
    if survey.cut:
        observer.warning(_cut_message(job, survey.cut, "training"))
    if survey.vectors is not None:
        observer.note(
            f"{job.config.vectors} has vectors for {len(survey.vectors.known):,} of "
            f"{len(survey.vocabulary.words):,} training words."
        )
    observer.note(
        f"Training {loop.learner.network.model.count_params():,} parameters on {len(train):,} "
        f"pairs for up to {job.epochs} epochs, on {loop.cluster.description}."
    )


def _best(job: Job, scorer: Scorer | None) -> tuple[runs.Run, Scorer]:
    run = runs.open_run(job.out)
    if scorer is None:
        return run, Scorer.of_run(run)
    scorer.network.set_weights(run.weights)  # it is traced already
    return run, scorer


def _finish(job: Job, scorer: Scorer | None, observer: Observer) -> Matcher:
    """Measure the chosen model beside the baselines. Only here are test pairs looked at."""
    data, (run, scorer) = job.data, _best(job, scorer)
    record, matcher = run.record, Matcher(run, scorer)
    lexical = LexicalBaseline(data.train, data.dev, job.config.precision)
    predictions = {}
    for name, pairs in (("dev", data.dev), ("test", data.test)):
        if pairs is None:
            continue
        model = matcher.predict(pairs.text_a, pairs.text_b)
        if cut := int(model.cut.sum()):
            observer.warning(_cut_message(job, cut, name))
        predictions[name] = {"model": model, "lexical": lexical.predict(pairs)}
        record.metrics[name] = {
            "model": measure(pairs, model) | {"cut": cut},
            "lexical": measure(pairs, predictions[name]["lexical"]),
            "constant": measure(pairs, constant_predictions(data.train, pairs)),
        }
    wanted, reached = job.config.precision, record.metrics["dev"]["model"].get("precision")
    if wanted is not None and reached is not None and reached < wanted:
        observer.warning(
            f"No threshold reaches precision {wanted} on dev. The one kept gives {reached:.3f}."
        )
    record.finished, record.threshold = True, matcher.threshold
    write_report(run, data.dev, predictions["dev"], scorer.align)
    runs.write_record(job.out, record)
    (job.out / runs.CHECKPOINT).unlink(missing_ok=True)
    return matcher


def _cut_message(job: Job, cut: int, role: str) -> str:
    return f"{cut_note(cut, f'{role} pair', job.config.max_tokens)} --max-tokens raises the limit."


@contextmanager
def _explained_failures(job: Job) -> Iterator[None]:
    kept = f"The last good checkpoint stays in {job.out}"
    full = PwimError(f"the disk is full. {kept}: make room, then add --resume to the command.")
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise full from error
    except tf.errors.OpError as error:
        if "No space left" in error.message or "File too large" in error.message:
            raise full from error
        if isinstance(error, tf.errors.ResourceExhaustedError):
            raise TrainingFailed(
                f"out of memory. {kept}. Lower --batch-size or --max-tokens."
            ) from error
        if "ollective" in error.message or isinstance(error, tf.errors.UnavailableError):
            raise PwimError(
                f"lost contact with another worker. {kept}: start every worker again with --resume."
            ) from error
        raise
