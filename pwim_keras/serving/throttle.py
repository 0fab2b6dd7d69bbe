"""Sending less while a server is overloaded, and more again once it is not."""

import math
import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import grpc

from pwim_keras.serving.failures import is_overload

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.025, 1.0


class Throttle:
    """A refusal halves the requests allowed at once, and doubles a pause between requests.

    Answers first wear the pause away, and then raise the limit by one a round, as TCP does. The
    pause follows answers too: where clients outnumber the server's threads, one that sent again at
    once would keep its thread, and the others would starve.
    """

    def __init__(self) -> None:
        self.last_answer = -math.inf
        self._limit, self._pause, self._not_before = math.inf, 0.0, -math.inf
        self._active = self._slowdowns = 0
        self._changed = threading.Condition()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait until one more request may go, and learn from how it ends."""
        with self._changed:
            while (wait := self._not_before - time.monotonic()) > 0 or self._full():
                self._changed.wait(wait if wait > 0 else None)
            self._active += 1
            slowdowns = self._slowdowns
        try:
            yield
        except grpc.RpcError as error:
            if is_overload(error):
                self._slow_down(slowdowns)
            raise
        else:
            self._speed_up()
        finally:
            with self._changed:
                self._active -= 1
                self._changed.notify_all()

    def _full(self) -> bool:
        return self._active + 1 > self._limit

    def _slow_down(self, slowdowns_when_sent: int) -> None:
        with self._changed:
            if slowdowns_when_sent == self._slowdowns:  # one burst of refusals counts once
                self._slowdowns += 1
                self._limit = max(1, min(self._limit, self._active) / 2)
                self._pause = min(max(2 * self._pause, _SHORTEST_PAUSE), _LONGEST_PAUSE)
                self._start_pause()

    def _speed_up(self) -> None:
        with self._changed:
            self.last_answer = time.monotonic()
            if self._pause:
                self._start_pause()
                self._pause = self._pause / 2 if self._pause > _SHORTEST_PAUSE else 0
            else:
                self._limit += 1 / self._limit

    def _start_pause(self) -> None:
        self._not_before = time.monotonic() + self._pause * random.uniform(0.5, 1.5)
