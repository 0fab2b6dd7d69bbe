"""One preset, corpus and seed: trained or resumed, measured, and kept as a small result file."""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from measuring import RESULTS, keep
from pwim_keras.training.observers import EpochReport, Observer

from pwim_keras import runs
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.config import Config
from pwim_keras.data.corpora import load_corpus
from pwim_keras.data.pairs import Pairs
from pwim_keras.evaluation.metrics import HEADLINES, max_f1, measure
from pwim_keras.training.job import Job, Options, plan_job, prepare_data

_RESAMPLES = 200


def add_flags(parser: argparse.ArgumentParser, seeds: list[int]) -> None:
    parser.add_argument("--seeds", nargs="+", type=int, default=seeds)
    parser.add_argument("--data-dir", help="holds the corpora (default: download them)")
    parser.add_argument("--runs", type=Path, default=Path("runs/benchmarks"))


def train(job: Job, observer: Observer | None = None) -> runs.Record:
    start_tensorflow(verbose=False)
    from pwim_keras.training.run import run_job

    run_job(job, observer or Log(job))
    return runs.read_record(job.out)


class Log(Observer):
    def __init__(self, job: Job) -> None:
        self.job = job

    def epoch(self, report: EpochReport) -> None:
        entry, names = report.entry, HEADLINES[self.job.data.dev.task.kind]
        figures = ", ".join(f"{name} {entry['dev'][name]:.3f}" for name in names)
        print(f"{self.job.out.name}, epoch {entry['epoch']}: dev {figures}", flush=True)


class _TestEveryEpoch(Log):
    """Keeps each epoch's test logits for the authors' protocol. Training never sees them."""

    def epoch(self, report: EpochReport) -> None:
        super().epoch(report)
        test = self.job.data.test
        logits, _ = report.scorer.logits(test.text_a, test.text_b)
        figures = measure(test, report.decision.apply(test.task, logits))
        runs.write_arrays(
            self.job.out / f"test-{report.entry['epoch']}.npz",
            {"logits": logits, "figures": json.dumps(figures)},
        )


@dataclass(frozen=True)
class Trial:
    corpus: str
    preset: str
    seed: int

    @property
    def name(self) -> str:
        return f"{self.corpus}.{self.preset}.{self.seed}"

    def result(self) -> dict[str, Any] | None:
        path = RESULTS / f"accuracy/{self.name}.json"
        return json.loads(path.read_text("utf-8")) if path.exists() else None

    def run(self, args: argparse.Namespace, epochs: int | None = None, **settings: Any) -> None:
        """Train up to `epochs`, or to the end, unless the kept result already got that far."""
        kept = self.result()
        if kept and (kept["finished"] or (epochs is not None and kept["epochs"] >= epochs)):
            return
        config = Config.load(self.preset, seed=self.seed, **settings)
        corpus = load_corpus(self.corpus, args.data_dir, print)
        data = prepare_data(config, corpus.train, corpus.dev, corpus.test)
        options = Options(resume=True, tensorboard=False, until_epoch=epochs)
        job = plan_job(config, data, args.runs / self.name, options)
        record = train(job, _TestEveryEpoch(job))
        keep(f"accuracy/{self.name}", _summary(record, job.out, data.test), quiet=True)


def _summary(record: runs.Record, folder: Path, test: Pairs) -> dict[str, Any]:
    headline = HEADLINES[test.task.kind][0]
    stored = {
        e["epoch"]: runs.read_arrays(folder / f"test-{e['epoch']}.npz") for e in record.history
    }
    figures = {epoch: json.loads(str(arrays["figures"])) for epoch, arrays in stored.items()}
    chosen = {
        "chosen_on_dev": record.best_epoch,
        "best_on_test": max(figures, key=lambda epoch: figures[epoch][headline]),
    }
    protocols = {name: {"epoch": epoch, **figures[epoch]} for name, epoch in chosen.items()}
    if test.task.kind == "binary":
        for name, epoch in chosen.items():
            logits = stored[epoch]["logits"]
            protocols[name]["resampled"] = _resampled(test.labels, logits[:, 1] - logits[:, 0])
    return {
        "finished": record.finished,
        "epochs": record.history[-1]["epoch"],
        "training_seconds": round(sum(entry["seconds"] for entry in record.history)),
        "dev": {entry["epoch"]: round(entry["dev"][headline], 4) for entry in record.history},
        **protocols,
        "baselines": {k: v for k, v in record.metrics.get("test", {}).items() if k != "model"},
        "config": record.config.model_dump(),
    }


def _resampled(labels: np.ndarray, scores: np.ndarray) -> str:
    """Max F1 on bootstrap samples. Every run draws the same ones, so seeds can be averaged."""
    samples = np.random.default_rng(0).integers(len(labels), size=(_RESAMPLES, len(labels)))
    return " ".join(f"{max_f1(labels[rows], scores[rows]):.4f}" for rows in samples)
