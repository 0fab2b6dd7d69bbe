"""One configuration, trained as far as a search asks for."""

import gc
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pwim_keras import atomic
from pwim_keras.api.plan import Request, plan
from pwim_keras.config import Config
from pwim_keras.errors import TrainingFailed
from pwim_keras.network.training.job import Job
from pwim_keras.progress import Progress, Quiet
from pwim_keras.runs.claims import check_folder
from pwim_keras.tuning import store
from pwim_keras.tuning.space import Space


class Trials:
    """Trains variants of `base` on one split, and never repeats work that is on the disk.

    Attributes:
        space: What varies. A setting that the request gives is fixed.
    """

    def __init__(self, request: Request, space: str | Path | None, progress: Progress) -> None:
        assert request.out is not None
        self.out = Path(request.out)
        begun = store.stored_space(self.out) if space is None else None
        self.space = (begun or Space.load(space)).without(request.settings)
        request = replace(
            request, preset=request.preset or self.space.preset, stored=store.stored_base(self.out)
        )
        job = plan(request, progress, is_run=False)
        assert isinstance(job, Job)
        self._job = job
        self.base = job.config
        self.fingerprints = job.fingerprints
        self.objective = job.objective
        self.space.check(self.base)

    def job(self, config: Config, until_epoch: int | None = None) -> Job:
        options = replace(self._job.options, resume=True, until_epoch=until_epoch)
        folder = store.trial_folder(self.out, config, self.base)
        return replace(self._job, config=config, out=folder, options=options)

    def run(
        self, config: Config, until_epoch: int | None, callbacks: Sequence[Any] = ()
    ) -> store.Result:
        """A failure of this configuration is recorded in the result. Any other is raised."""
        job = self.job(config, until_epoch)
        check_folder(job)
        result = store.read_result(job.out, self.objective, until_epoch)
        if result is None or not (
            result.finished or result.failure or result.epochs == until_epoch
        ):
            # Imported late, so that a search can be planned and refused without TensorFlow.
            from pwim_keras.network.training.run import run_job

            try:
                run_job(job, Quiet(), callbacks)
            except TrainingFailed as error:
                atomic.write_text(job.out / store.FAILURE, str(error))
            gc.collect()  # a model and its traced graphs form cycles
            result = store.read_result(job.out, self.objective, until_epoch)
        return result or store.Result(job.out, job.config, None, 0, False, "it could not start")
