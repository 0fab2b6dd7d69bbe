"""What a long job tells whoever waits for it."""

import logging

_LOG = logging.getLogger("pwim_keras")


class Progress:
    """Sends everything to the logger "pwim_keras"."""

    def note(self, message: str) -> None:
        _LOG.info(message)

    def advance(self, stage: str, done: int, total: int) -> None:
        """Called when a stage starts, after each part of it, and so last with `done == total`."""
        _LOG.info("%s: %d of %d", stage, done, total)


def duration(seconds: float) -> str:
    for unit, name in ((3600, "h"), (60, "min")):
        if seconds >= 1.5 * unit:
            return f"{seconds / unit:.1f} {name}"
    return f"{max(seconds, 1):.0f} s"
