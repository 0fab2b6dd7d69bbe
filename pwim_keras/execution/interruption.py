"""Ctrl-C and SIGTERM as a request to stop at the next safe point."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from pwim_keras.errors import PwimError


class Interrupted(PwimError):
    """The run stopped on request, with its checkpoint and its best model saved."""


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """An event that the first signal sets. A second signal stops the process at once."""
    requested = threading.Event()

    def handle(*_: object) -> None:
        if requested.is_set():
            raise KeyboardInterrupt
        requested.set()

    with handling(handle, signal.SIGINT, signal.SIGTERM):
        yield requested


@contextmanager
def handling(handler: Callable[..., object], *kinds: signal.Signals) -> Iterator[None]:
    """Python lets only the main thread handle signals, so on another this does nothing."""
    with ExitStack() as stack:
        for kind in kinds if threading.current_thread() is threading.main_thread() else ():
            stack.callback(signal.signal, kind, signal.signal(kind, handler) or signal.SIG_DFL)
        yield
