"""What a long job tells whoever waits for it."""

import logging
import sys
import time
import warnings
from collections.abc import Iterable

_LOG = logging.getLogger("pwim_keras")
_LINES_A_STAGE, _SECONDS_UNSEEN = 10, 1.0


class Progress:
    """Notes and progress go to the logger "pwim_keras", and warnings to Python's `warnings`.

    In a terminal or a notebook, a stage that takes a while also shows a line of its own.
    """

    _tenth, _stage, _next, _width = -1, "", 0.0, 0

    def note(self, message: str) -> None:
        _LOG.info(message)

    def tell(self, notes: Iterable[str]) -> None:
        for note in notes:
            self.note(note)

    def warn(self, message: str) -> None:
        """Something that may make the results misleading."""
        warnings.warn(message, stacklevel=3)

    def advance(self, stage: str, done: int, total: int, detail: str = "") -> None:
        """Called when a stage starts and after each part of it. A stage may end early."""
        if (tenth := _LINES_A_STAGE * done // max(total, 1)) != self._tenth:
            self._tenth = tenth
            _LOG.info("%s: %d of %d %s", stage, done, total, detail)
        if stage != self._stage:
            self._stage, self._next = stage, time.monotonic() + _SECONDS_UNSEEN
        is_watched = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
        if is_watched and (self._width if done >= total else time.monotonic() >= self._next):
            line = f"{stage}: {done:,} of {total:,} {detail}" * (done < total)
            print(f"\r{line:{self._width}}", end="\r" * (not line), file=sys.stderr, flush=True)
            self._next, self._width = time.monotonic() + 0.25, len(line)


class Quiet(Progress):
    """For a part of a job that is not worth watching."""

    def note(self, message: str) -> None: ...

    def warn(self, message: str) -> None: ...

    def advance(self, stage: str, done: int, total: int, detail: str = "") -> None: ...


def duration(seconds: float) -> str:
    for unit, name in ((3600, "h"), (60, "min")):
        if seconds >= 1.5 * unit:
            return f"{seconds / unit:.1f} {name}"
    return f"{max(seconds, 1):.0f} s"
