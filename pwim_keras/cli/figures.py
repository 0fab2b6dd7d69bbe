"""Metrics as the user reads them."""

from collections.abc import Mapping
from typing import Any

from pwim_keras.cli.terminal import show, show_table
from pwim_keras.data.task import Task
from pwim_keras.evaluation.metrics import headlines, title


def show_figures(task: Task, heading: str, systems: Mapping[str, Mapping[str, Any]]) -> None:
    """One row for each system. The first system's confusion matrix follows, if it has one."""
    first = next(iter(systems.values()))
    metrics = headlines(task, first)
    show_table(
        [f"{heading} ({first['pairs']:,} pairs)", *map(title, metrics)],
        (
            [name, *(f"{row[metric]:.3f}" if metric in row else "" for metric in metrics)]
            for name, row in systems.items()
        ),
    )
    if "confusion" in first:
        show("")
        counts = zip(first["classes"], first["confusion"], strict=True)
        show_table(
            ["true \\ predicted", *first["classes"]],
            ([name, *(f"{count:,}" for count in row)] for name, row in counts),
        )
