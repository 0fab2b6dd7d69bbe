"""Steps, dev measurements, early stopping and checkpoints."""

import hashlib
import math
import threading
import time
from collections.abc import Callable, Sequence

import numpy as np

from pwim_keras import runs
from pwim_keras.data.pairs import Pairs
from pwim_keras.errors import InputError, TrainingFailed
from pwim_keras.evaluation.decision import fit_decision
from pwim_keras.evaluation.metrics import OBJECTIVES, measure
from pwim_keras.inference.scorer import Scorer
from pwim_keras.training.batches import Batches
from pwim_keras.training.checkpoint import Progress, read_checkpoint, write_checkpoint
from pwim_keras.training.cluster import Cluster
from pwim_keras.training.interruption import Interrupted
from pwim_keras.training.job import Job
from pwim_keras.training.learner import Learner
from pwim_keras.training.observers import EpochReport, Observer, StepReport
from pwim_keras.training.start import Survey, set_first_weights

_QUICK_DEV_PAIRS = 500


class Loop:
    """Trains a job from its checkpoint, or from the start.

    The best model is written before the checkpoint that records it. A kill between the two makes
    the resumed run repeat those steps, and write the same model again.

    Every worker takes every step. The chief alone measures, writes and decides when to end.
    """

    def __init__(
        self,
        job: Job,
        survey: Survey,
        cluster: Cluster,
        record: runs.Record,
        observers: Sequence[Observer],
    ) -> None:
        config, train = job.config, job.data.train
        self.job, self.survey, self.cluster = job, survey, cluster
        self.record, self.observers = record, observers
        self.objective = OBJECTIVES[train.task.kind]
        self.batches = Batches(
            train, survey.lengths, config.batch_size, config.seed, config.by_length
        )
        # Dev pairs go through the very code that will score and serve, on one device.
        self.scorer = Scorer(config, survey.vocabulary, train.task)
        total_steps = job.epochs * self.batches.per_epoch
        self.learner = Learner(config, survey.vocabulary, train.task, cluster.strategy, total_steps)
        self.progress = Progress()
        self._saved_at = time.monotonic()

    def restore(self, note: Callable[[str], None]) -> None:
        job = self.job
        if self.cluster.is_chief and (job.out / runs.CHECKPOINT).exists():
            with runs.reading(job.out / runs.CHECKPOINT):
                self.progress, state = read_checkpoint(job.out)
                self.learner.set_state(state)
        elif self.cluster.is_chief:
            network, preprocessor = self.learner.network, self.scorer.preprocessor
            set_first_weights(job, self.survey, network, preprocessor, note)
        if self.cluster.workers > 1:
            self._share_state()

    def run(self, stop: threading.Event) -> bool:
        """Returns whether training is over, as against paused at `until_epoch`."""
        job, progress, per_epoch = self.job, self.progress, self.batches.per_epoch
        starts_trained = job.config.lexical or job.base is not None
        if self.cluster.is_chief and starts_trained and not progress.history:
            self._end_epoch(0, stop)
        stream = self.batches.distribute(
            self.cluster.strategy, self.scorer.preprocessor, progress.step, job.epochs
        )
        while True:
            if progress.step % per_epoch == 0:
                epoch = progress.step // per_epoch
                if self.cluster.is_chief and epoch > progress.epoch:
                    self._end_epoch(epoch, stop)
                if self.cluster.anyone(stop.is_set()):
                    self._stop()
                if self.cluster.anyone(self.cluster.is_chief and self._is_over()):
                    return True
                if job.options.until_epoch is not None and epoch >= job.options.until_epoch:
                    return False
            elif self.cluster.anyone(stop.is_set()):
                self._stop()
            self._step(stream, len(self.batches.at(progress.step)))
            due = time.monotonic() - self._saved_at >= job.options.checkpoint_seconds
            if self.cluster.is_chief and due:
                self._save()

    def _step(self, stream: object, pairs: int) -> None:
        progress, started = self.progress, time.monotonic()
        figures = self.learner.step(stream)
        self._require_finite(all(map(math.isfinite, figures.values())))
        seconds = time.monotonic() - started
        progress.step += 1
        progress.seconds += seconds
        for name in figures.keys() - {"learning_rate"}:
            progress.sums[name] = progress.sums.get(name, 0.0) + figures[name] * pairs
        report = StepReport(
            progress.step, self.batches.per_epoch, self.job.epochs, pairs, seconds, figures
        )
        for observer in self.observers:
            observer.step(report)

    def _end_epoch(self, epoch: int, stop: threading.Event) -> None:
        """Measure on dev and keep the model if it is the best. A stop puts that off."""
        job, progress, dev = self.job, self.progress, self.job.data.dev
        # The first measurement is always finished, so that a stop leaves a model.
        logits = self._logits(dev, stop if progress.history else None)
        if logits is None:
            return
        decision = fit_decision(dev, logits, job.config.precision)
        predictions = decision.apply(dev.task, logits)
        entry = {
            "epoch": epoch,
            "seconds": round(progress.seconds, 2),
            "losses": {
                name: progress.sums[name] / len(job.data.train) for name in sorted(progress.sums)
            },
            "dev": measure(dev, predictions),
        }
        progress.history.append(entry)
        progress.sums, progress.seconds = {}, 0.0
        is_best = progress.best_epoch(self.objective) == epoch
        if is_best:
            runs.write_model(job.out, self.learner.network.get_weights(), decision)
        report = EpochReport(progress.step, entry, is_best, predictions, self.scorer, decision)
        for observer in self.observers:
            observer.epoch(report)
        self._save()

    def _logits(self, pairs: Pairs, stop: threading.Event | None = None) -> np.ndarray | None:
        self.scorer.network.set_weights(self.learner.network.get_weights())
        blocks = []
        for block in self.scorer.blocks(pairs.text_a, pairs.text_b):
            if stop is not None and stop.is_set():
                return None
            blocks.append(block["logits"])
        logits = np.concatenate(blocks)
        self._require_finite(bool(np.isfinite(logits).all()))
        return logits

    def _is_over(self) -> bool:
        progress, patience = self.progress, self.job.config.patience
        # Epoch 0 may win, but it does not use up the patience of a network that is catching up.
        best = progress.best_epoch(self.objective, since=1)
        stale = best is not None and 0 < patience <= progress.epoch - best
        return stale or progress.epoch >= self.job.epochs

    def _save(self) -> None:
        state = self.learner.get_state()
        self._require_finite(all(np.isfinite(array).all() for array in state))
        write_checkpoint(self.job.out, self.progress, state)
        self.update_record()
        self._saved_at = time.monotonic()

    def update_record(self) -> None:
        self.record.history = self.progress.history
        self.record.best_epoch = self.progress.best_epoch(self.objective)
        runs.write_record(self.job.out, self.record)

    def _stop(self) -> None:
        if self.cluster.is_chief:
            self._save()
            if not self.progress.history:
                # No epoch has ended. Leave the model as it is, calibrated on a few dev pairs.
                dev = self.job.data.dev
                dev = dev.take(np.arange(0, len(dev), -(-len(dev) // _QUICK_DEV_PAIRS)))
                logits = self._logits(dev)
                assert logits is not None
                decision = fit_decision(dev, logits, self.job.config.precision)
                runs.write_model(self.job.out, self.learner.network.get_weights(), decision)
        raise Interrupted(
            f"stopped at step {self.progress.step:,}. {self.job.out} holds the best model so far. "
            "To go on, repeat the command with --resume."
        )

    def _require_finite(self, finite: bool) -> None:
        if not finite:
            raise TrainingFailed(
                f"training diverged near step {self.progress.step + 1:,}: the loss is NaN or "
                f"infinite. The last good checkpoint and best model, if any, stay in "
                f"{self.job.out}. Train again with a lower --learning-rate."
            )

    def _share_state(self) -> None:
        """Give every worker the chief's place, so that the run folder need not be shared."""
        job = self.job
        identity = hashlib.sha256(f"{job.config}{job.fingerprints}".encode()).digest()
        own = np.frombuffer(identity, np.uint8).astype(np.float64)
        if self.cluster.anyone(bool(np.any(self.cluster.from_chief(own) != own))):
            raise InputError("the workers differ in data or settings. Run one command on all.")
        state = self.learner.get_state()
        flat = np.concatenate([[self.progress.step], *map(np.ravel, state)], dtype=np.float64)
        step, *parts = np.split(
            self.cluster.from_chief(flat), np.cumsum([1, *map(np.size, state)])[:-1]
        )
        self.progress.step = int(step[0])
        pieces = zip(parts, state, strict=True)
        self.learner.set_state([new.reshape(old.shape).astype(old.dtype) for new, old in pieces])
