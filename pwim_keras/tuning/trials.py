"""One configuration, trained as far as a search asks for."""

import gc
from dataclasses import replace
from pathlib import Path

from pwim_keras import atomic
from pwim_keras.config import Config
from pwim_keras.errors import TrainingFailed
from pwim_keras.evaluation.metrics import OBJECTIVES
from pwim_keras.training.folder import check_folder
from pwim_keras.training.job import Data, Job, Options, plan_job
from pwim_keras.training.observers import Observer
from pwim_keras.tuning import store


class Trials:
    """Trains variants of `base` on one split, and never repeats work that is on the disk."""

    def __init__(self, base: Config, data: Data, out: Path, options: Options | None = None) -> None:
        self.data, self.out = data, out
        self.objective = OBJECTIVES[data.train.task.kind]
        self._options = replace(options or Options(), resume=True)
        planned = plan_job(base, data, out, self._options)
        self.base, self.fingerprints = planned.config, planned.fingerprints

    def job(self, config: Config, until_epoch: int | None = None) -> Job:
        folder = store.trial_folder(self.out, config, self.base)
        return plan_job(config, self.data, folder, replace(self._options, until_epoch=until_epoch))

    def run(self, config: Config, until_epoch: int | None, observer: Observer) -> store.Result:
        """A failure of this configuration is recorded in the result. Any other is raised."""
        job = self.job(config, until_epoch)
        check_folder(job)
        result = store.read_result(job.out, self.objective, until_epoch)
        if result is None or not (
            result.finished or result.failure or result.epochs == until_epoch
        ):
            # Imported late, so that a search can be planned and refused without TensorFlow.
            from pwim_keras.training.run import run_job

            try:
                run_job(job, observer)
            except TrainingFailed as error:
                atomic.write_text(job.out / store.FAILURE, str(error))
            gc.collect()  # a model and its traced graphs form cycles
            result = store.read_result(job.out, self.objective, until_epoch)
        return result or store.Result(job.out, job.config, None, 0, False, "it could not start")
