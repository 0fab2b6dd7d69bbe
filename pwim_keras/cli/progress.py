"""Progress on standard error: a bar on a terminal, plain lines anywhere else."""

import sys
import time

from rich import progress

from pwim_keras.cli.terminal import console, say
from pwim_keras.progress import Progress, duration

_SECONDS_BETWEEN_LINES, _WORTH_A_LINE = 15, 1


class Terminal(Progress):
    def __init__(self) -> None:
        self._bar: progress.Progress | None = None
        self._stage, self._first, self._done, self._started, self._said = "", 0, 0, 0.0, 0.0

    def note(self, message: str) -> None:
        self.clear()
        say(message)

    def warn(self, message: str) -> None:
        self.note(f"Warning: {message}")

    def advance(self, stage: str, done: int, total: int, detail: str = "") -> None:
        now = time.monotonic()
        is_new, self._done = stage != self._stage or done <= self._done, done
        if is_new:
            self._stage, self._first, self._started, self._said = stage, done, now, now
        elif done == total:
            self.clear()
            if now - self._started >= _WORTH_A_LINE and not detail:
                say(f"{stage}: {total:,}, in {duration(now - self._started)}.")
        else:
            left = duration((now - self._started) * (total - done) / (done - self._first))
            state = f"{detail}{', ' * bool(detail)}about {left} left"
            if sys.stderr.isatty():
                bar = self._started_bar()
                bar.update(bar.task_ids[0], total=total, completed=done, stage=stage, state=state)
            elif now - self._said >= _SECONDS_BETWEEN_LINES:
                self._said = now
                say(f"{stage}: {done:,} of {total:,}, {state}")

    def clear(self) -> None:
        """Take the bar away. The next step of its stage draws it again."""
        if self._bar is not None:
            self._bar.stop()
            self._bar = None

    def _started_bar(self) -> progress.Progress:
        if self._bar is None:
            self._bar = progress.Progress(
                "{task.fields[stage]}",
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                "{task.fields[state]}",
                console=console(sys.stderr),
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
                refresh_per_second=4,
            )
            self._bar.add_task("", stage="", state="")
            self._bar.start()
        return self._bar
