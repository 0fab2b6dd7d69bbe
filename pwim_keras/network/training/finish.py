"""Measuring the chosen model beside the baselines. Only here are test pairs looked at."""

import shutil
from collections.abc import Callable
from typing import Any

import numpy as np

from pwim_keras import runs
from pwim_keras.blocking.siblings import threshold_within
from pwim_keras.data.pairs import Pairs
from pwim_keras.evaluation.baselines import LexicalBaseline, constant_predictions
from pwim_keras.evaluation.classifier import tf_idf_categories
from pwim_keras.evaluation.decision import abstaining_threshold, choose_threshold
from pwim_keras.evaluation.metrics import category_figures, measure
from pwim_keras.evaluation.predictions import Predictions
from pwim_keras.network.graph import NetworkGraph
from pwim_keras.network.scorer import NetworkScorer
from pwim_keras.network.supervision.look_alikes import threshold_among_look_alikes
from pwim_keras.network.training import folds
from pwim_keras.network.training.job import Data, Job
from pwim_keras.progress import Progress
from pwim_keras.reporting.explanation import explain
from pwim_keras.reporting.report import write_report
from pwim_keras.wording import cut_note, option

_LOST_BY_ABSTAINING = 0.03
# From a run, its graph, and its held-out logits of some pairs, to a better run and its logits.
Join = Callable[[runs.Run, NetworkGraph, Pairs, np.ndarray], tuple[NetworkScorer, np.ndarray]]


def finish(job: Job, scorer: NetworkScorer, progress: Progress, join: Join | None) -> NetworkScorer:
    data, record, precision = job.data, scorer.record, job.config.precision
    if data.folds:
        held_out, cut = folds.held_out_logits(job, record.best_epoch or 0), None
    else:
        held_out, cut = scorer.graph.logits(data.dev.text_a, data.dev.text_b)
    if join is not None:
        scorer, held_out = join(scorer.run, scorer.graph, data.dev, held_out)
    run, scoring = scorer.run, scorer.graph

    def predict(pairs: Pairs) -> Predictions:
        return run.decision.apply(pairs.task, *scoring.logits(pairs.text_a, pairs.text_b))

    on_dev = {"model": run.decision.apply(data.dev.task, held_out, cut)}
    splits = {"dev": (data.dev, on_dev)}
    if data.test is not None:
        splits["test"] = data.test, {"model": predict(data.test)}
    kind = None if data.examples else _add_baselines(data, splits, precision)
    for name, (pairs, systems) in splits.items():
        figures = record.metrics[name] = {
            key: measure(pairs, each) for key, each in systems.items()
        }
        figures["model"]["cut"] = count = int(systems["model"].cut.sum())
        if count:
            progress.warn(cut_message(job, count, name))
        if data.examples:
            figures["classifier"] = _classifier_figures(data, name)
        else:
            figures["lexical"]["kind"] = kind

    reached = record.metrics["dev"]["model"].get("precision")
    if precision is not None and reached is not None and reached < precision:
        progress.warn(
            f"No threshold reaches precision {precision} on dev. The one kept gives {reached:.3f}."
        )
    if data.candidates is not None:
        scores = predict(data.candidates).score
        record.thresholds["candidates"] = choose_threshold(
            data.candidates.labels, scores, precision
        )
    elif record.task.kind == "binary" and job.config.reads_overlap and _is_plain(data):
        record.thresholds["candidates"] = threshold_among_look_alikes(
            data.labelled or data.train, data.dev, predict, run.decision.threshold
        )
    if data.siblings is not None:
        scores = run.decision.apply(record.task, *scoring.logits(*data.siblings)).score
        least = record.thresholds.get("candidates", run.decision.threshold)
        record.thresholds["within"] = threshold_within(scores, least)
    if data.examples:
        # A network that learns from two thirds of the examples is less sure than the run's own.
        lost = _LOST_BY_ABSTAINING * (2 if len(data.folds) > 1 and record.best_epoch else 1)
        record.thresholds["abstain"] = abstaining_threshold(data.dev, on_dev["model"].score, lost)
    record.finished = True
    record.threshold = run.decision.threshold if record.task.yes_no else None
    write_report(run, data.dev, on_dev, lambda a, b: explain(scoring, run.decision, a, b))
    runs.write_record(job.out, record)
    (job.out / runs.CHECKPOINT).unlink(missing_ok=True)
    shutil.rmtree(job.out / runs.FOLDS, ignore_errors=True)
    return scorer


def cut_message(job: Job, cut: int, role: str) -> str:
    note = cut_note(cut, f"{role} pair", job.config.max_tokens)
    return f"{note} {option('max_tokens')} raises the limit."


def _is_plain(data: Data) -> bool:
    """Whether its dev pairs are labelled texts that the model never saw, not found by a search."""
    return not (data.folds or data.examples or data.guessed or data.train.fields)


def _add_baselines(
    data: Data, splits: dict[str, tuple[Pairs, dict[str, Predictions]]], precision: float | None
) -> str:
    """Returns which kind of lexical model was the better."""
    train = data.labelled or data.train
    lexical = LexicalBaseline(
        [(part.labelled or part.train, part.dev) for part in data.folds or [data]], precision
    )
    splits["dev"][1]["lexical"] = lexical.on_dev
    if "test" in splits:
        splits["test"][1]["lexical"] = lexical.predict(train, splits["test"][0])
    for pairs, systems in splits.values():
        systems["constant"] = constant_predictions(train, pairs)
    return lexical.kind


def _classifier_figures(data: Data, split: str) -> dict[str, Any]:
    right, categories = [], []
    for part in data.folds if split == "dev" and data.folds else [data]:
        assert part.examples is not None
        asked = part.held_out[split]
        right += list(
            map(str.__eq__, tf_idf_categories(part.examples, asked.texts), asked.categories)
        )
        categories += asked.categories
        kind = "classifier" if part.examples.classes else "nearest example"
    return {**category_figures(np.array(right), categories), "kind": kind}
