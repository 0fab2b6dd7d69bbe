from contextlib import ExitStack, suppress
from types import SimpleNamespace

import grpc
import pytest

from pwim_keras.serving import throttle as throttle_module
from pwim_keras.serving.throttle import Throttle


class Refused(grpc.RpcError):
    def code(self):
        return grpc.StatusCode.RESOURCE_EXHAUSTED

    def details(self):
        return ""


class Full(Exception):
    pass


@pytest.fixture
def throttle(monkeypatch):
    """On a clock that only its pauses move. It raises where it would wait for another request."""
    throttle = Throttle()
    throttle.pauses = []

    def wait(seconds):
        if seconds is None:
            raise Full
        throttle.pauses.append(seconds + 1e-9)

    clock = SimpleNamespace(monotonic=lambda: sum(throttle.pauses))
    monkeypatch.setattr(throttle_module, "time", clock)
    monkeypatch.setattr(throttle_module, "random", SimpleNamespace(uniform=lambda *_: 1))
    monkeypatch.setattr(throttle._changed, "wait", wait)
    return throttle


def burst(throttle, most=16, refused=False):
    """Send as many at once as it allows, and say how many."""
    sent = 0
    with suppress(Refused), ExitStack() as turns:
        with suppress(Full):
            while sent < most:
                turns.enter_context(throttle.turn())
                sent += 1
        if refused:
            raise Refused
    return sent


def test_each_burst_of_refusals_halves_the_limit_and_answers_restore_it(throttle):
    assert [burst(throttle, refused=True) for _ in range(6)] == [16, 8, 4, 2, 1, 1]
    recovery = [burst(throttle) for _ in range(30)]
    assert recovery == sorted(recovery)
    assert (recovery[0], recovery[-1]) == (1, 16)


def test_pauses_grow_to_a_bound_and_follow_answers_until_they_wear_off(throttle):
    burst(throttle)
    assert throttle.pauses == []
    for _ in range(9):
        burst(throttle, 1, refused=True)
    assert throttle.pauses == pytest.approx([0.025, 0.05, 0.1, 0.2, 0.4, 0.8, 1, 1])
    for _ in range(30):
        burst(throttle, 1)
    assert throttle.pauses[8:] == pytest.approx([1, *(0.5**halved for halved in range(7))])
