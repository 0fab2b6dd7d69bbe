import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from types import SimpleNamespace

import pytest
from numpy.testing import assert_allclose

from pwim_keras import Client, PwimError
from tests.serving.double import FULL_QUEUE, Code, refuse
from tests.tiny import TEST, wait_until

A, B = TEST.text_a, TEST.text_b

pytestmark = pytest.mark.slow  # all need the export


def single_pairs(how_many):
    return [(A[:1], B[:1])] * how_many


def hold_until(double, condition):
    double.fault = lambda _: wait_until(condition)


def test_32_default_clients_all_finish_on_8_threads(double, matcher):
    double.threads = 8
    hold_until(double, lambda: double.refused >= 128)
    a, b = A[:2] * 128, B[:2] * 128  # four full requests, which are quick because they repeat

    def score(_):
        with Client(double.address, "pwim") as client:
            return client.score(a, b)

    with ThreadPoolExecutor(32) as pool:
        scores = list(pool.map(score, range(32)))
    assert_allclose(scores, [matcher.score(a, b)] * 32, atol=1e-5)
    assert len(double.requests) == 128


@pytest.mark.usefixtures("short_waits")
def test_a_client_gets_its_concurrency_back_after_an_overload(double):
    double.threads = 2
    hold_until(double, lambda: double.refused)
    with Client(double.address, "pwim", in_flight=8) as client:
        assert len(list(client.stream(single_pairs(16)))) == 16
        double.threads = 256
        list(client.stream(single_pairs(48)))
        double.most_busy = 0
        hold_until(double, lambda: double.most_busy == 8)
        assert len(list(client.stream(single_pairs(8)))) == 8


@pytest.mark.usefixtures("short_waits")
def test_a_full_queue_is_waited_out_however_often_it_refuses(double):
    double.fault = lambda number: number <= 20 and refuse(Code.UNAVAILABLE, FULL_QUEUE)
    with Client(double.address, "pwim", retries=1) as client:
        assert len(client.score(["a"], ["b"])) == 1


@pytest.mark.usefixtures("short_waits")
@pytest.mark.parametrize(("limit", "cause"), [("threads", "no free thread"), ("queue", "is full")])
@pytest.mark.parametrize(("retries", "attempts"), [(0, 1), (4, 12)])
def test_an_overloaded_server_is_given_up_on_in_the_end_and_not_called_absent(
    double, pwim, monkeypatch, limit, cause, retries, attempts
):
    setattr(double, limit, 0)
    ten_seconds_an_attempt = SimpleNamespace(monotonic=count(step=10).__next__)
    monkeypatch.setattr("pwim_keras.serving.client.time", ten_seconds_an_attempt)
    flags = ["--server", double.address, "--model", "pwim", "--retries", retries]
    done = pwim("query", "--pair", "a", "b", *flags)
    assert (done.status, double.refused + len(double.requests)) == (1, attempts)
    assert all(words in done.err for words in ("is overloaded", cause, "--retries"))
    assert "TLS" not in done.err


@pytest.mark.usefixtures("short_waits")
def test_closing_ends_the_wait_for_an_overloaded_server(double):
    double.threads = 0
    with ThreadPoolExecutor(1) as pool, Client(double.address, "pwim") as client:
        call = pool.submit(client.score, A, B)
        wait_until(lambda: double.refused > 3)
    with pytest.raises(PwimError, match=r"closed|CANCELLED"):
        call.result()


@pytest.mark.usefixtures("short_waits")
def test_a_failed_call_stops_retrying_its_other_requests(double):
    def fail_the_first_and_refuse_the_rest(number):
        if double.requests[number - 1].inputs["text_a"].string_val == [b"first"]:
            wait_until(lambda: len(double.requests) > 1)
            refuse(Code.INTERNAL, "broken")
        refuse(Code.RESOURCE_EXHAUSTED)

    def senders():
        return [thread for thread in threading.enumerate() if thread.name.startswith("pwim-client")]

    double.fault = fail_the_first_and_refuse_the_rest
    with Client(double.address, "pwim", batch_size=1, timeout=1000) as client:
        with pytest.raises(PwimError, match="broken"):
            client.score(["first", "second"], ["", ""])
        wait_until(lambda: not senders())
