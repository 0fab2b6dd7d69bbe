"""Training for the benchmarks: through the product's own plan, and resumed where it stopped."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from measuring import keep, kept

from pwim_keras import runs
from pwim_keras.api.engines import carried_out
from pwim_keras.api.plan import Request, plan
from pwim_keras.api.sources import Sources
from pwim_keras.cli.progress import Terminal
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.evaluation.metrics import max_f1
from pwim_keras.network.training.job import Job
from pwim_keras.runs.claims import Options

_RESAMPLES = 200


def add_flags(parser: argparse.ArgumentParser, seeds: list[int]) -> None:
    parser.add_argument("--seeds", nargs="+", type=int, default=seeds)
    parser.add_argument("--data-dir", help="holds the corpora (default: download them)")
    parser.add_argument("--runs", type=Path, default=Path("runs/benchmarks"))


def run_cases(parser: argparse.ArgumentParser, measure: Callable[..., dict], name: str) -> None:
    """Each case and seed that has no result. `name` is filled in from them and from the flags."""
    parser.add_argument("--dev", action="store_true")
    add_flags(parser, seeds=[0])
    args = parser.parse_args()
    for seed in args.seeds:
        for case in args.cases:
            if args.dev:
                print(case, measure(args, case, seed))
            elif not kept(result := name.format(case=case, seed=seed, **vars(args))):
                keep(result, measure(args, case, seed))


def train(
    out: Path,
    sources: Sources,
    until_epoch: int | None = None,
    callbacks: Callable[[Job], list] = lambda job: [],
    preset: str | None = None,
    **settings: Any,
) -> tuple[Job, runs.Record]:
    """The folder's file `cpu_seconds` adds up what all the attempts at it took."""
    start_tensorflow(verbose=False)
    started, was_finished = time.process_time(), is_finished(out)
    options = Options(resume=True, tensorboard=False, until_epoch=until_epoch)
    request = Request(sources=sources, out=out, preset=preset, settings=settings, options=options)
    job = plan(request, Terminal())
    try:
        carried_out(job, Terminal(), callbacks(job))
    finally:
        if not was_finished:
            spent = cpu_seconds(out) + time.process_time() - started
            (out / "cpu_seconds").write_text(f"{spent:.0f}")
    return job, runs.read_record(out)


def is_finished(out: Path) -> bool:
    return (out / runs.RECORD).exists() and runs.read_record(out).finished


def cpu_seconds(out: Path) -> int:
    return int((out / "cpu_seconds").read_text()) if (out / "cpu_seconds").exists() else 0


def resampled(labels: np.ndarray, scores: np.ndarray) -> str:
    """Max F1 on bootstrap samples. Every run draws the same ones, so runs can be paired."""
    samples = np.random.default_rng(0).integers(len(labels), size=(_RESAMPLES, len(labels)))
    return " ".join(f"{max_f1(labels[rows], scores[rows]):.4f}" for rows in samples)
