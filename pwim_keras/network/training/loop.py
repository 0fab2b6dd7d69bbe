"""Steps, dev measurements, early stopping and checkpoints."""

import math
import threading
import time
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from pwim_keras import runs
from pwim_keras.data.pairs import Pairs
from pwim_keras.errors import TrainingFailed
from pwim_keras.evaluation.decision import fit_decision
from pwim_keras.evaluation.metrics import headlines, measure, title
from pwim_keras.execution.interruption import Interrupted
from pwim_keras.network.graph import NetworkGraph
from pwim_keras.network.start import set_first_weights
from pwim_keras.network.survey import Survey
from pwim_keras.network.training import folds
from pwim_keras.network.training.batches import Batches
from pwim_keras.network.training.board import Board
from pwim_keras.network.training.callbacks import Callbacks
from pwim_keras.network.training.checkpoint import Place, read_checkpoint, write_checkpoint
from pwim_keras.network.training.cluster import Cluster
from pwim_keras.network.training.job import Job
from pwim_keras.network.training.learner import Learner
from pwim_keras.network.weights import get_arrays, set_arrays
from pwim_keras.progress import Progress
from pwim_keras.wording import option

_QUICK_DEV_PAIRS = 500


class Loop:
    """Trains a job from its checkpoint, or from the start.

    The best model is written before the checkpoint that records it. A kill between the two makes
    the resumed run repeat those steps, and write the same model again.

    Every worker takes every step. The chief alone measures, writes and decides when to end.
    """

    def __init__(
        self, job: Job, survey: Survey, cluster: Cluster, record: runs.Record, progress: Progress
    ) -> None:
        config, task = job.config, job.data.train.task
        self.job, self.survey, self.cluster = job, survey, cluster
        self.record, self.progress, self.place = record, progress, Place()
        self.batches = Batches(job.pairs_of, survey.lengths, config)
        self._steps = job.epochs * self.batches.per_epoch
        self.learner = Learner(config, survey.vocabulary, task, cluster.strategy, self._steps)
        # Dev pairs go through the very code that will score and serve, on one device.
        self.scoring = NetworkGraph.new(config, survey.vocabulary, task)
        self._board: Board | None = None
        self._saved_at = time.monotonic()

    def restore(self) -> None:
        job = self.job
        if self.cluster.is_chief and (job.out / runs.CHECKPOINT).exists():
            with runs.reading(job.out / runs.CHECKPOINT):
                self.place, state = read_checkpoint(job.out)
                self.learner.set_state(state)
        elif self.cluster.is_chief:
            self._start()
        if self.cluster.workers > 1:
            step, *state = self.cluster.shared(
                [np.array(self.place.step), *self.learner.get_state()]
            )
            self.place.step = int(step)
            self.learner.set_state(state)
        if self.place.step:
            self.progress.note(f"Resuming after step {self.place.step:,}.")

    def run(self, stop: threading.Event, listeners: Sequence[keras.callbacks.Callback]) -> bool:
        """Returns whether training is over, as against paused at `until_epoch`."""
        job = self.job
        callbacks = Callbacks(listeners, self.learner.model, job, self.batches.per_epoch)
        if self.cluster.is_chief and job.options.tensorboard:
            self._board = Board(job, self.scoring, self.batches.per_epoch)
        try:
            callbacks.begin()
            is_over = self._run(stop, callbacks)
            callbacks.end()
            return is_over
        finally:
            if self._board is not None:
                self._board.close()

    def update_record(self) -> None:
        self.record.history = self.place.history
        self.record.best_epoch = self.place.best_epoch(self.job.objective)
        runs.write_record(self.job.out, self.record)

    def _start(self) -> None:
        job, model = self.job, self.scoring.model
        # A base that was trained without a language model has no weights for one.
        set_arrays(model, get_arrays(self.learner.model) | (job.base.weights if job.base else {}))
        if job.base is None:
            pairs = self.batches.epoch(0).pairs
            set_first_weights(model.graph, model.preprocessor, self.survey, pairs)
        set_arrays(self.learner.model, get_arrays(model))

    def _run(self, stop: threading.Event, callbacks: Callbacks) -> bool:
        job, place, cluster, per_epoch = self.job, self.place, self.cluster, self.batches.per_epoch
        if cluster.is_chief and (job.config.lexical or job.base) and not place.history:
            if job.config.backbone and not job.data.folds:
                self.progress.note("Measuring on dev first, which a backbone can take minutes for.")
            self._end_epoch(0, stop)  # this model knows something before its first step
        if not job.epochs:
            return True
        stream = self.batches.distribute(
            cluster.strategy, self.scoring.model, place.step, job.epochs, self.survey.cut > 0
        )
        while True:
            cut_short = cluster.anyone(callbacks.stop_training)
            if place.step % per_epoch == 0 or cut_short:
                epoch = -(-place.step // per_epoch)
                if cluster.is_chief and epoch > place.epoch and self._end_epoch(epoch, stop):
                    callbacks.end_epoch(place.history[-1])
                # Callbacks are owed every step and epoch.
                if cluster.is_chief and job.data.folds and place.history and not callbacks.any:
                    self._skip_worse_epochs(stop)
                if cluster.anyone(stop.is_set()):
                    self._stop()
                if cluster.anyone(
                    callbacks.stop_training or (cluster.is_chief and self._is_over())
                ):
                    return True
                if job.options.until_epoch is not None and epoch >= job.options.until_epoch:
                    return False
            elif cluster.anyone(stop.is_set()):
                self._stop()
            callbacks.begin_step(place.step)
            self._step(stream)
            callbacks.end_step(place.step - 1, self._mean_losses())
            if (
                cluster.is_chief
                and time.monotonic() - self._saved_at >= job.options.checkpoint_seconds
            ):
                self._save()

    def _step(self, stream: object) -> None:
        place, started, pairs = self.place, time.monotonic(), len(self.batches.at(self.place.step))
        figures = self.learner.step(stream)
        self._require_finite(all(map(math.isfinite, figures.values())))
        seconds = time.monotonic() - started
        place.step, place.seconds = place.step + 1, place.seconds + seconds
        for name in figures.keys() - {"learning_rate"}:
            place.sums[name] = place.sums.get(name, 0.0) + figures[name] * pairs
        if self._board is not None:
            self._board.step(place.step, pairs, seconds, figures)
        epoch = (place.step - 1) // self.batches.per_epoch + 1
        loss = self._mean_losses()["pair_loss"]
        detail = f"epoch {epoch}/{self.job.epochs}, loss {loss:.3f}"
        self.progress.advance("Training", place.step, self._steps, detail)

    def _mean_losses(self) -> dict[str, float]:
        """Of this epoch's steps so far."""
        place, batches = self.place, self.batches
        steps = (place.step - 1) % batches.per_epoch + 1
        # Exact at the end of an epoch; before that, it takes the one short batch for a full one.
        pairs = min(steps * self.job.config.batch_size, batches.pairs_an_epoch)
        return {name: place.sums[name] / pairs for name in sorted(place.sums)}

    def _end_epoch(self, epoch: int, stop: threading.Event) -> bool:
        """Measure on dev and keep the model if it is the best. A stop puts that off."""
        job, place, dev = self.job, self.place, self.job.data.dev
        weights = self._synchronised()
        if job.data.folds:
            logits = folds.held_out_logits(job, epoch)
        # The first measurement is always finished, so that a stop leaves a model.
        elif (found := self._logits(dev, stop if place.history else None)) is None:
            return False
        else:
            logits = found
        if job.options.is_fold:
            folds.keep_logits(job, epoch, logits)
        decision = fit_decision(dev, logits, job.config.precision)
        predictions = decision.apply(dev.task, logits)
        entry: dict[str, Any] = {
            "epoch": epoch,
            "seconds": round(place.seconds, 2),
            "losses": self._mean_losses(),
            "dev": measure(dev, predictions),
        }
        place.history.append(entry)
        place.sums, place.seconds = {}, 0.0
        is_best = place.best_epoch(job.objective) == epoch
        if is_best and not job.options.is_fold:
            runs.write_model(job.out, weights, decision)
        if self._board is not None:
            self._board.epoch(place.step, entry["dev"], predictions, is_best)
        shown = dict.fromkeys([headlines(dev.task, entry["dev"])[0], job.objective])
        parts = [f"{name.replace('_', ' ')} {value:.3f}" for name, value in entry["losses"].items()]
        on_dev = ", ".join(f"{title(name)} {entry['dev'][name]:.3f}" for name in shown)
        when = f"Epoch {epoch}" if epoch else "Before the first step"
        self.progress.note(
            f"{when}: {', '.join([*parts[::-1], f'dev {on_dev}'])}{' (best)' * is_best}"
        )
        self._save()
        return True

    def _skip_worse_epochs(self, stop: threading.Event) -> None:
        """Once the folds' best epoch is reached, the others' figures need no more training."""
        job, place = self.job, self.place
        reached = max(entry["dev"][job.objective] for entry in place.history)
        later = range(place.epoch + 1, job.epochs + 1)
        if not self._is_over() and all(folds.figure(job, epoch) <= reached for epoch in later):
            self.progress.note("Training ends here, since the folds got no better afterwards:")
            while not self._is_over():
                self._end_epoch(place.epoch + 1, stop)

    def _synchronised(self) -> dict[str, np.ndarray]:
        weights = get_arrays(self.learner.model)
        set_arrays(self.scoring.model, weights)
        return weights

    def _logits(self, pairs: Pairs, stop: threading.Event | None = None) -> np.ndarray | None:
        blocks = []
        for block in self.scoring.blocks(pairs.text_a, pairs.text_b):
            if stop is not None and stop.is_set():
                return None
            blocks.append(block["logits"])
        logits = np.concatenate(blocks)
        self._require_finite(bool(np.isfinite(logits).all()))
        return logits

    def _is_over(self) -> bool:
        place, patience = self.place, self.job.config.patience
        # Epoch 0 may win, but it does not use up the patience of a network that is catching up.
        best = place.best_epoch(self.job.objective, since=1)
        stale = best is not None and 0 < patience <= place.epoch - best
        return stale or place.epoch >= self.job.epochs

    def _save(self) -> None:
        state = self.learner.get_state()
        self._require_finite(all(np.isfinite(array).all() for array in state))
        write_checkpoint(self.job.out, self.place, state)
        self.update_record()
        self._saved_at = time.monotonic()

    def _stop(self) -> None:
        if self.cluster.is_chief:
            self._save()
            if not self.place.history:
                # No epoch has ended. Leave the model as it is, calibrated on a few dev pairs.
                weights, dev = self._synchronised(), self.job.data.dev
                dev = dev.take(np.arange(0, len(dev), -(-len(dev) // _QUICK_DEV_PAIRS)))
                logits = self._logits(dev)
                assert logits is not None
                runs.write_model(
                    self.job.out, weights, fit_decision(dev, logits, self.job.config.precision)
                )
        in_place = f" in place of {option('overwrite', True)}" * self.job.options.overwrite
        kept = "" if self.job.options.is_fold else f" {self.job.out} holds the best model so far."
        raise Interrupted(
            f"stopped at step {self.place.step:,}.{kept} To go on, repeat the command with "
            f"{option('resume', True)}{in_place}."
        )

    def _require_finite(self, finite: bool) -> None:
        if finite:
            return
        self.record.failure = f"it diverged near step {self.place.step + 1:,}"
        if self.cluster.is_chief:
            runs.write_record(self.job.out, self.record)
        raise TrainingFailed(
            f"training diverged near step {self.place.step + 1:,}: the loss is NaN or infinite. "
            f"The last good checkpoint and best model, if any, stay in {self.job.out}. Train again "
            f"with a lower {option('learning_rate')}."
        )
