import csv
import json
import runpy
import shutil
import socket
import subprocess
import threading
from pathlib import Path

import grpc
import numpy as np
import pytest
import trustme
from numpy.testing import assert_allclose

from pwim_keras import Client, InputError, PwimError
from tests.serving.double import Code, Double, refuse
from tests.tiny import TEST, wait_until

A, B = TEST.text_a, TEST.text_b
EXAMPLES = Path(__file__).parents[2] / "export"

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_waits")]  # all need the export


@pytest.fixture
def real_server(exported, tmp_path):
    if shutil.which("tensorflow_model_server") is None:
        pytest.skip("tensorflow_model_server is not on the PATH")
    shutil.copytree(exported, tmp_path / "pwim" / exported.name)
    path = tmp_path / "grpc.sock"  # a TCP port would be opened on every address
    flags = {
        "port": 0,
        "grpc_socket_path": path,
        "model_name": "pwim",
        "model_base_path": tmp_path / "pwim",
        "enable_batching": "true",
        "batching_parameters_file": EXAMPLES / "batching.config",
    }
    command = ["tensorflow_model_server", *(f"--{name}={value}" for name, value in flags.items())]
    with subprocess.Popen(command) as process:
        try:
            wait_until(path.exists, process)
            yield f"unix:{path}"
        finally:
            process.kill()


@pytest.mark.parametrize("server", ["double", "real_server"])
def test_end_to_end(server, request, pwim, files, matcher, capsys):
    server = request.getfixturevalue(server)
    address = getattr(server, "address", server)
    flags = ["--server", address, "--model", "pwim"]
    done = pwim("query", files.test, *flags, "--batch-size", 7, "--version", 8)
    rows = list(csv.DictReader(done.out.splitlines()))
    expected = matcher.predict(A, B)
    assert (done.status, len(rows)) == (0, len(A))
    assert_allclose([float(row["score"]) for row in rows], expected.score, atol=1e-5)
    assert [int(row["pwim_label"]) for row in rows] == expected.label.tolist()

    status = json.loads(pwim("query", "--status", *flags).out)
    assert status["versions"]["8"] == "AVAILABLE"
    assert status["signatures"]["serving_default"]["inputs"]["text_a"] == "string[-1]"

    runpy.run_path(str(EXAMPLES / "client.py"))["main"](address, A[0], B[0])
    assert float(capsys.readouterr().out.split()[0]) == pytest.approx(expected.score[0], abs=1e-5)

    with Client(address, "pwim") as client:
        assert client.score([], []).shape == (0,)
        assert client.rank(A[0], B, 1)[0].position == matcher.rank(A[0], B, 1)[0].position

    for wrong in (
        ["--model", "other"],
        ["--version", 3],
        ["--version-label", "nope"],
        ["--signature", "nope"],
        ["--signature", "rank"],
    ):
        done = pwim("query", "--pair", "a", "b", *flags, *wrong)
        assert done.status == 2
        assert str(wrong[1]) in done.err
        assert wrong[0] in done.err
        assert len(done.err.splitlines()) == 1


def test_answers_keep_their_order_when_the_first_comes_last(double, matcher):
    fourth_arrived = threading.Event()

    def hold_the_first(number):
        if number == 4:
            fourth_arrived.set()
        if number == 1 and not fourth_arrived.wait(60):
            refuse(Code.INTERNAL, "the requests were not in flight together")

    double.fault = hold_the_first
    with Client(double.address, "pwim", batch_size=5, in_flight=4) as client:
        assert_allclose(client.score(A, B), matcher.score(A, B), atol=1e-5)


def test_empty_requests_are_answered_without_the_server(double, matcher):
    def kinds(answer):
        return {name: (array.dtype, array.shape) for name, array in vars(answer).items()}

    expected = kinds(matcher.predict([], []))
    with Client(double.address, "pwim", timeout=5) as client:
        assert kinds(client.predict([], [])) == {**expected, "probabilities": (np.float32, (0, 0))}
        one, none, two = client.stream([(A[:1], B[:1]), ([], []), (A[:2], B[:2])])
    assert (len(one.score), kinds(none), len(two.score)) == (1, expected, 2)
    assert len(double.requests) == 2


@pytest.mark.parametrize("options", [{"k": 100}, {"k": 3, "shortlist": 8}])
def test_rank_is_the_matchers_under_batching(double, matcher, options):
    candidates = ["", *B[:30], B[0].upper()]
    with Client(double.address, "pwim", batch_size=7) as client:
        found, expected = (
            each.rank(A[0], iter(candidates), **options) for each in (client, matcher)
        )
        assert client.rank(A[0], []) == []
    assert len(found) >= 3
    assert [(m.position, m.text) for m in found] == [(m.position, m.text) for m in expected]
    assert_allclose([m.score for m in found], [m.score for m in expected], atol=1e-5)


def test_a_model_of_classes_gives_names_and_cannot_rank(double, versions, monkeypatch):
    model = versions.current[8].model
    outputs = model.run("serving_default", {"text_a": [b"a"], "text_b": [b"b"]})
    named = {**outputs, "label": np.array(["é".encode()], object)}
    monkeypatch.setattr(model, "run", lambda *_: named)
    with Client(double.address, "pwim") as client:
        assert client.predict(["a"], ["b"]).label.tolist() == ["é"]
        assert client.predict([], []).label.dtype == object
        with pytest.raises(InputError, match="predicts classes"):
            client.rank("a", ["b"])


@pytest.mark.parametrize("texts", [["a"] * 513, ["a" * 2**24]], ids=["rows", "bytes"])
def test_a_request_that_is_too_large_is_not_taken_for_an_overload(double, texts):
    with (
        Client(double.address, "pwim", batch_size=600, timeout=10, retries=1) as client,
        pytest.raises(InputError, match=r"too large.*Lower batch_size="),
    ):
        client.score(texts, texts)


def test_an_unavailable_server_is_retried_until_it_answers(double):
    double.fault = lambda number: number < 3 and refuse(Code.UNAVAILABLE)
    with Client(double.address, "pwim", retries=2) as client:
        assert client.score(["a"], ["b"]).shape == (1,)


@pytest.mark.parametrize(
    ("code", "attempts"), [(Code.UNAVAILABLE, 3), (Code.INTERNAL, 1), (Code.INVALID_ARGUMENT, 1)]
)
def test_retries_are_bounded_and_for_retryable_codes_only(double, code, attempts):
    double.fault = lambda _: refuse(code, "the cause")
    with (
        Client(double.address, "pwim", retries=2) as client,
        pytest.raises(PwimError, match="the cause"),
    ):
        client.score(["a"], ["b"])
    assert len(double.requests) == attempts


def test_a_silent_server_runs_into_the_deadline(double):
    released = threading.Event()
    double.fault = lambda *_: released.wait(60)
    with (
        Client(double.address, "pwim", timeout=0.2) as client,
        pytest.raises(PwimError, match=r"within 0\.2 s\. Raise timeout="),
    ):
        client.score(["a"], ["b"])
    released.set()


def test_an_unreachable_server_gets_one_message_and_no_file(pwim, files, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        flags = ["--server", address, "--model", "pwim", "--retries", 0]
        done = pwim("query", files.test, *flags, "--out", tmp_path / "out.csv")
    assert done.status == 1
    assert f"cannot reach {address}" in done.err
    assert not any(tmp_path.iterdir())


def test_answered_rows_survive_a_server_that_dies(double, pwim, files, tmp_path):
    double.fault = lambda number: number == 4 and double.server.stop(0)
    flags = ["--server", double.address, "--model", "pwim", "--batch-size", 10, "--in-flight", 1]
    done = pwim("query", files.test, *flags, "--out", tmp_path / "out.jsonl")
    assert done.status == 1
    assert "incomplete: it has the first 30 rows" in done.err
    lines = (tmp_path / "out.jsonl").read_text("utf-8").splitlines()
    assert [json.loads(line)["text_a"] for line in lines] == A[:30]


def test_mutual_tls(versions, tmp_path):
    authority = trustme.CA()
    own, theirs = authority.issue_cert("client.invalid"), authority.issue_cert("127.0.0.1")
    files = {
        "ca_file": authority.cert_pem,
        "cert_file": own.cert_chain_pems[0],
        "key_file": own.private_key_pem,
    }
    for name, pem in files.items():
        pem.write_to_path(tmp_path / name)
    keys = [(theirs.private_key_pem.bytes(), theirs.cert_chain_pems[0].bytes())]
    double = Double(versions, grpc.ssl_server_credentials(keys, authority.cert_pem.bytes(), True))
    try:
        with Client(double.address, "pwim", **{name: tmp_path / name for name in files}) as client:
            assert client.status()[8] == "AVAILABLE"
        with (
            Client(double.address, "pwim", tls=True, retries=0) as client,
            pytest.raises(PwimError, match="TLS"),
        ):
            client.status()
    finally:
        double.close()


@pytest.mark.parametrize(
    ("server", "options"),
    [
        ("http://127.0.0.1:1", {}),
        ("127.0.0.1", {}),
        ("127.0.0.1:1", {"version": 1, "version_label": "x"}),
        ("127.0.0.1:1", {"batch_size": 0}),
        ("127.0.0.1:1", {"ca_file": __file__}),
    ],
)
def test_wrong_options_are_refused_before_connecting(server, options):
    with pytest.raises(InputError):
        Client(server, "pwim", **options)
