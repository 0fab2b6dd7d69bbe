"""A report's plots, as SVG."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pwim_keras.data.pairs import Pairs
from pwim_keras.evaluation.metrics import precision_recall_f1, system_names, title
from pwim_keras.evaluation.predictions import Predictions
from pwim_keras.runs import Record

_BINS, _PAIRS_A_BIN, _CURVE_POINTS = 10, 20, 400


def plots(record: Record, dev: Pairs, systems: Mapping[str, Predictions]) -> dict[str, bytes]:
    """By their captions. The first of `systems` is the model."""
    model = next(iter(systems.values()))
    drawn = {"Training loss": _loss(record.history), "Dev figure by epoch": _dev_curve(record)}
    if dev.task.yes_no:
        drawn["Precision and recall on dev"] = _precision_recall(dev, systems)
    drawn["Calibration on dev"] = _calibration(dev, model)
    return {caption: _svg(axes) for caption, axes in drawn.items()}


def _loss(history: Sequence[Mapping[str, Any]]) -> Axes:
    axes, trained = _axes("epoch", "pair loss"), [entry for entry in history if entry["losses"]]
    axes.plot([e["epoch"] for e in trained], [e["losses"]["pair_loss"] for e in trained], "o-")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return axes


def _dev_curve(record: Record) -> Axes:
    name = record.objective
    axes = _axes("epoch", title(name))
    figures = {e["epoch"]: e["dev"][name] for e in record.history}
    axes.plot(list(figures), list(figures.values()), "o-", label="model")
    systems = record.metrics["dev"]
    for key in systems.keys() & {"lexical", "classifier"}:
        axes.axhline(systems[key][name], color="C1", label=system_names(record.task, systems)[key])
    _ring(axes, record.best_epoch, figures[record.best_epoch], "kept")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return axes


def _precision_recall(dev: Pairs, systems: Mapping[str, Predictions]) -> Axes:
    axes = _axes("recall", "precision")
    for name, predictions in systems.items():
        _, precision, recall, _ = precision_recall_f1(dev.labels, predictions.score)
        shown = np.linspace(0, len(recall) - 1, _CURVE_POINTS).astype(int)
        axes.plot(recall[shown], precision[shown], label=name)
    yes = next(iter(systems.values())).label > 0
    found = dev.labels[yes].sum()
    _ring(axes, found / dev.labels.sum(), found / max(yes.sum(), 1), "the run's threshold")
    axes.set(xlim=(0, 1.03), ylim=(0, 1.03))
    return axes


def _calibration(dev: Pairs, model: Predictions) -> Axes:
    task, outcome = dev.task, dev.labels
    if task.kind == "classes":
        outcome = model.probabilities.argmax(axis=1) == dev.labels
    happened = {"classes": "share right", "similarity": "mean label"}.get(task.kind, "share of yes")
    axes = _axes("mean score", happened)
    count = int(np.clip(len(dev) // _PAIRS_A_BIN, 2, _BINS))
    bins = np.array_split(np.argsort(model.score), count)
    axes.plot(*[(task.low, task.high)] * 2, ":", color="grey", label="perfect")
    means = ([values[rows].mean() for rows in bins] for values in (model.score, outcome))
    axes.plot(*means, "o-", label=f"bins of {len(bins[-1]):,} pairs")
    axes.legend()
    return axes


def _axes(x: str, y: str) -> Axes:
    figure = Figure(figsize=(4.6, 3.3))
    figure.subplots_adjust(left=0.17, right=0.97, bottom=0.15, top=0.96)
    axes = figure.subplots(subplot_kw={"xlabel": x, "ylabel": y})
    axes.grid(alpha=0.3)
    return axes


def _ring(axes: Axes, x: Any, y: float, label: str) -> None:
    axes.plot(x, y, "o", markersize=12, fillstyle="none", color="black", label=label)
    axes.legend()


def _svg(axes: Axes) -> bytes:
    picture, figure = io.BytesIO(), axes.get_figure(root=True)
    assert figure is not None
    figure.savefig(picture, format="svg", metadata={"Date": None})
    return picture.getvalue()
