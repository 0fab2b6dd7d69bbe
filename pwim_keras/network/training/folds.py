"""Cross-validation: smaller runs whose dev logits stand in for a run's own."""

from dataclasses import replace

import numpy as np

from pwim_keras import runs
from pwim_keras.evaluation.decision import fit_decision
from pwim_keras.evaluation.metrics import measure
from pwim_keras.network.training.job import Job


def fold_jobs(job: Job) -> list[Job]:
    config = job.config.replace(patience=0)  # the run may need any of their epochs
    options = replace(
        job.options, resume=True, overwrite=False, tensorboard=False, grow_batch=False, is_fold=True
    )
    return [
        replace(job, config=config, data=data, out=job.out / runs.FOLDS / str(at), options=options)
        for at, data in enumerate(job.data.folds, start=1)
    ]


def keep_logits(fold: Job, epoch: int, logits: np.ndarray) -> None:
    runs.write_arrays(fold.out / f"dev-{epoch}.npz", {"logits": logits})


def held_out_logits(job: Job, epoch: int) -> np.ndarray:
    """Of the job's dev pairs, each from the fold that did not train on it."""
    files = (fold.out / f"dev-{epoch}.npz" for fold in fold_jobs(job))
    return np.concatenate([runs.read_arrays(file)["logits"] for file in files])


def figure(job: Job, epoch: int) -> float:
    """The job's objective at an epoch, which is known before the job has trained that far."""
    dev, logits = job.data.dev, held_out_logits(job, epoch)
    decision = fit_decision(dev, logits, job.config.precision)
    return measure(dev, decision.apply(dev.task, logits))[job.objective]
