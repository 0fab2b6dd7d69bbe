"""Training's progress: a bar on a terminal, plain lines anywhere else."""

import sys
import time
from datetime import timedelta

from rich import progress

from pwim_keras.cli.terminal import console, say
from pwim_keras.data.task import Task
from pwim_keras.evaluation.metrics import HEADLINES, OBJECTIVES, title
from pwim_keras.training.observers import EpochReport, Observer, StepReport

_SECONDS_BETWEEN_LINES = 30


class TrainingProgress(Observer):
    def __init__(self, task: Task) -> None:
        self._metrics = dict.fromkeys([HEADLINES[task.kind][0], OBJECTIVES[task.kind]])
        self._bar: progress.Progress | None = None
        self._first: tuple[int, float] | None = None
        self._last_line = 0.0
        self._loss = 0.0

    def note(self, message: str) -> None:
        say(message)

    def warning(self, message: str) -> None:
        say(f"Warning: {message}")

    def step(self, report: StepReport) -> None:
        now, total = time.monotonic(), report.steps_per_epoch * report.epochs
        if self._first is None:
            # The first step includes tracing, so the estimate starts after it.
            self._first, self._last_line = (report.step, now), now
            self._loss = report.figures["pair_loss"]
            return
        self._loss += (report.figures["pair_loss"] - self._loss) / 20
        pace = (now - self._first[1]) / (report.step - self._first[0])
        left = timedelta(seconds=round(pace * (total - report.step)))
        where, state = (
            f"Epoch {report.epoch}/{report.epochs}",
            f"loss {self._loss:.3f}, {left} left",
        )
        if sys.stderr.isatty():
            bar = self._started_bar()
            bar.update(
                bar.task_ids[0], total=total, completed=report.step, where=where, state=state
            )
        elif now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            say(f"{where}, step {report.step:,}/{total:,}: {state}")

    def epoch(self, report: EpochReport) -> None:
        entry = report.entry
        losses = [
            f"{name.replace('_', ' ')} {value:.3f}" for name, value in entry["losses"].items()
        ]
        dev = ", ".join(f"{title(name)} {entry['dev'][name]:.3f}" for name in self._metrics)
        name = f"Epoch {entry['epoch']}" if entry["epoch"] else "Before the first step"
        say(f"{name}: {', '.join([*losses[::-1], f'dev {dev}'])}{' (best)' * report.is_best}")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()

    def _started_bar(self) -> progress.Progress:
        if self._bar is None:
            self._bar = progress.Progress(
                "{task.fields[where]}",
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                "{task.fields[state]}",
                console=console(sys.stderr),
                transient=True,
                redirect_stdout=False,
                refresh_per_second=4,
            )
            self._bar.add_task("", where="", state="")
            self._bar.start()
        return self._bar
