"""The local server, mostly on a toy export that loads at once and has other signatures."""

import base64
import http.client
import json
import logging
import shutil
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

from pwim_keras import Client, InputError, Server
from pwim_keras.serving.local import server as server_module
from pwim_keras.serving.local.service import MAX_BYTES, MAX_ROWS
from pwim_keras.serving.local.versions import Model, Versions, available
from tests.tiny import start_pwim, wait_until

ROOT = Path(__file__).parents[2]
Code = grpc.StatusCode


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    module, strings = tf.Module(), tf.TensorSpec([None], tf.string)
    module.step = tf.Variable(0.1)

    @tf.function(input_signature=[strings, strings], autograph=False)
    def records(left_name, right_name):
        joined = left_name + right_name
        size = tf.cast(tf.strings.length(joined), tf.float32) * module.step
        return {"score": size, "both": tf.stack([left_name, right_name], 1), "cut": size > 0.15}

    @tf.function(input_signature=[strings], autograph=False)
    def one(texts):
        return {"size": tf.strings.length(texts), "text": texts}

    path = tmp_path_factory.mktemp("toy") / "1"
    tf.saved_model.save(module, str(path), {"serving_default": records, "one": one})
    return path


@pytest.fixture(scope="module")
def server(toy):
    with Server(toy.parent, "toy", port=0) as server:
        yield server


@pytest.fixture
def base(toy, tmp_path):
    return shutil.copytree(toy.parent, tmp_path / "models")


def rest(server, path, body=None):
    connection = http.client.HTTPConnection(server.rest_address)
    try:
        sent = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", f"/v1/models/{path}", sent)
        response = connection.getresponse()
        return response.status, json.load(response)
    finally:
        connection.close()


def predict(server, spec=None, output_filter=(), **inputs):
    request = predict_pb2.PredictRequest(
        model_spec={"name": "toy", **(spec or {})},
        inputs={name: tf.make_tensor_proto(value) for name, value in inputs.items()},
        output_filter=output_filter,
    )
    with grpc.insecure_channel(server.address) as channel:
        return prediction_service_pb2_grpc.PredictionServiceStub(channel).Predict(request, 60)


GOOD = {"left_name": ["a"], "right_name": [""]}


def test_grpc_answers_any_signature_in_the_fields_that_tf_serving_fills(server):
    assert server.address.startswith("127.0.0.1:")
    reply = predict(server, left_name=["a", "b"], right_name=["", "c"])
    assert (reply.model_spec.version.value, reply.model_spec.name) == (1, "toy")
    assert_allclose(reply.outputs["score"].float_val, [0.1, 0.2])
    assert reply.outputs["cut"].bool_val == [False, True]
    assert tf.make_ndarray(reply.outputs["both"]).tolist() == [[b"a", b""], [b"b", b"c"]]
    reply = predict(server, {"signature_name": "one"}, ["size"], texts=[b"\xff\0"])
    assert {name: tensor.int_val for name, tensor in reply.outputs.items()} == {"size": [2]}


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        ({"spec": {"name": "other"}}, Code.NOT_FOUND, "has model 'toy', version 1"),
        ({"spec": {"version": {"value": 0}}}, Code.NOT_FOUND, "version 1"),
        ({"spec": {"version_label": "stable"}}, Code.INVALID_ARGUMENT, "no version labels"),
        ({"spec": {"signature_name": "x"}}, Code.FAILED_PRECONDITION, "one, serving_default"),
        ({"output_filter": ["x"]}, Code.INVALID_ARGUMENT, "not 'x'"),
        ({"more": ["a"]}, Code.INVALID_ARGUMENT, "takes the inputs left_name, right_name"),
        ({"left_name": [1]}, Code.INVALID_ARGUMENT, "vector of strings"),
        ({"left_name": "a"}, Code.INVALID_ARGUMENT, "vector of strings"),
        ({"left_name": [""] * (MAX_ROWS + 1)}, Code.INVALID_ARGUMENT, "larger than max"),
        ({"left_name": ["a," * 48] * 2000}, Code.INVALID_ARGUMENT, "maximum 150,000 tokens"),
        ({"left_name": ["#ab " * 16] * 2000}, Code.INVALID_ARGUMENT, "maximum 150,000 tokens"),
        (
            {"left_name": ["a" * 2**20], "right_name": [""] * 20},
            Code.INVALID_ARGUMENT,
            "maximum 150,000 tokens",
        ),
        ({"left_name": ["a" * MAX_BYTES]}, Code.RESOURCE_EXHAUSTED, "larger than max"),
    ],
)
def test_grpc_refusals_have_tf_servings_codes(server, change, code, words):
    with pytest.raises(grpc.RpcError) as raised:
        predict(server, **GOOD | change)
    assert raised.value.code() == code
    assert words in raised.value.details()


def test_rest_answers_in_the_format_that_it_was_asked_in(server):
    encoded = {"b64": base64.b64encode("é".encode()).decode()}
    rows = [{"left_name": "a", "right_name": ""}, {"left_name": encoded, "right_name": ""}]
    assert rest(server, "toy:predict", {"instances": rows})[1] == {
        "predictions": [
            {"both": ["a", ""], "cut": False, "score": 0.1},
            {"both": ["é", ""], "cut": True, "score": 0.2},
        ]
    }
    assert rest(server, "toy/versions/1:predict", {"inputs": GOOD}) == (
        200,
        {"outputs": {"both": [["a", ""]], "cut": [False], "score": [0.1]}},
    )
    empty = rest(server, "toy:predict", {"inputs": {"left_name": [], "right_name": []}})
    assert empty[1] == {"outputs": {"both": [], "cut": [], "score": []}}
    for instance in ("é", encoded, {"texts": "é"}):
        reply = rest(server, "toy:predict", {"signature_name": "one", "instances": [instance]})
        assert reply[1] == {"predictions": [{"size": 2, "text": "é"}]}
    reply = rest(server, "toy:predict", {"signature_name": "one", "inputs": [encoded]})
    assert reply[1] == {"outputs": {"size": [2], "text": ["é"]}}


def test_rest_takes_brackets_in_texts_half_an_emoji_and_a_byte_order_mark(server):
    body = json.dumps({"signature_name": "one", "inputs": ['"' + "[" * 100, "\ud83d"]})
    status, reply = rest(server, "toy:predict", body.encode("utf-8-sig"))
    assert (status, reply["outputs"]["size"]) == (200, [101, 3])


def test_rest_status_and_metadata_have_tf_servings_layout(server):
    fine = {"error_code": "OK", "error_message": ""}
    status = {"model_version_status": [{"version": "1", "state": "AVAILABLE", "status": fine}]}
    assert rest(server, "toy") == rest(server, "toy/versions/1") == (200, status)
    _, metadata = rest(server, "toy/metadata")
    assert metadata["model_spec"] == {"name": "toy", "signature_name": "", "version": "1"}
    texts = metadata["metadata"]["signature_def"]["signature_def"]["one"]["inputs"]["texts"]
    assert (texts["dtype"], texts["tensor_shape"]["dim"][0]["size"]) == ("DT_STRING", "-1")


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("other", None, 404, "'toy'"),
        ("toy/versions/2/metadata", None, 404, "version 1"),
        ("toy/labels/stable:predict", {"inputs": GOOD}, 400, "labels"),
        ("toy:predict", None, 400, "POST"),
        ("toy:classify", {}, 400, ":predict"),
        ("toy:predict", b"\xff{", 400, "not JSON"),
        ("toy:predict", "[" * 100_000, 400, "not JSON"),
        ("toy:predict", '{"a":' * 65 + "0" + "}" * 65, 400, "more than 64 deep"),
        ("toy:predict", "[]", 400, "either"),
        ("toy:predict", {"inputs": GOOD, "instances": []}, 400, "either"),
        ("toy:predict", {"instances": []}, 400, "at least one"),
        ("toy:predict", {"instances": ["a"]}, 400, "keys left_name, right_name"),
        ("toy:predict", {"inputs": GOOD, "signature_name": 1}, 400, "signature_name"),
        ("toy:predict", {"inputs": GOOD, "signature_name": "x"}, 400, "not 'x'"),
        ("toy:predict", {"inputs": GOOD | {"left_name": "a"}}, 400, "list of strings"),
        ("toy:predict", {"inputs": GOOD | {"left_name": [None]}}, 400, "a string, or"),
        ("toy:predict", {"inputs": GOOD | {"left_name": [{"b64": "!"}]}}, 400, "BASE64"),
        ("toy:predict", " " * (MAX_BYTES + 1), 413, "16 MiB"),
        ("toy:predict", [b"{", b"}"], 411, "Content-Length"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_rest_refusals_say_why(server, path, body, status, words):
    found, reply = rest(server, path, body)
    assert found == status
    assert words in reply["error"]


def test_the_two_newest_versions_that_load_are_served(base, toy, caplog):
    caplog.set_level(logging.INFO, "pwim_keras")
    versions = Versions(base)

    def served():
        versions.refresh()
        return sorted(available(versions.current))

    assert served() == [1]
    shutil.copytree(toy, base / ".partial")
    shutil.copytree(toy, base / "2", ignore=lambda *_: ["variables"])
    assert served() == served() == [1]
    assert caplog.text.count("Version 2 cannot be loaded") == 1
    shutil.copytree(toy / "variables", base / "2/variables")
    assert served() == [1, 2]
    shutil.copytree(toy, base / "10")
    assert served() == [2, 10]
    shutil.rmtree(base / "10")
    assert served() == [1, 2]
    assert caplog.text.count("Version 2 is ready") == 1

    shutil.rmtree(base / "1")
    (base / "2/saved_model.pb").write_bytes(b"damaged")
    assert served() == served() == [2]  # what is loaded beats nothing
    assert caplog.text.count("Version 2 cannot be loaded") == 2
    shutil.rmtree(base / "2")
    assert served() == [2]
    shutil.rmtree(base)
    assert served() == [2]


def test_a_running_server_takes_up_a_new_version_and_outlives_a_broken_one(base, toy, monkeypatch):
    monkeypatch.setattr(server_module, "_POLL_SECONDS", 0.02)
    with Server(base, "toy", port=0) as server, Client(server.address, "toy") as client:
        (base / "3").mkdir()
        shutil.copytree(toy, base / "2")
        wait_until(lambda: client.status() == {3: "END", 2: "AVAILABLE", 1: "AVAILABLE"})
        assert predict(server, **GOOD).model_spec.version.value == 2
        assert predict(server, {"version": {"value": 1}}, **GOOD).model_spec.version.value == 1
        (broken,) = rest(server, "toy/versions/3")[1]["model_version_status"]
        assert "saved_model.pb" in broken["status"]["error_message"]


def test_a_folder_in_which_nothing_loads_is_refused(tmp_path):
    (tmp_path / "1").mkdir()
    with pytest.raises(InputError, match=r"version 1: .*Export the run again"):
        Server(tmp_path, port=0)


@pytest.mark.parametrize("api", ["grpc", "rest"])
def test_closing_finishes_the_calls_under_way_and_frees_the_ports(toy, monkeypatch, api):
    server, run = Server(toy.parent, "toy", port=0), Model.run
    arrived, released = threading.Event(), threading.Event()
    monkeypatch.setattr(Model, "run", lambda *args: (arrived.set(), released.wait(), run(*args))[2])
    calls = {
        "grpc": lambda: len(predict(server, **GOOD).outputs),
        "rest": lambda: len(rest(server, "toy:predict", {"inputs": GOOD})[1]["outputs"]),
    }
    with ThreadPoolExecutor(2) as pool:
        call = pool.submit(calls[api])
        assert arrived.wait(60)
        closing = pool.submit(server.close)
        try:
            with pytest.raises(TimeoutError):
                closing.result(0.5)
        finally:
            released.set()
    assert call.result() == 3
    port, rest_port = (int(each.split(":")[1]) for each in (server.address, server.rest_address))
    with Server(toy.parent, port=port, rest_port=rest_port) as again:
        assert again.address == server.address


def test_a_port_that_a_grpc_server_would_share_is_called_taken(toy):
    other = grpc.server(ThreadPoolExecutor(1))
    port = other.add_insecure_port("127.0.0.1:0")
    other.start()
    try:
        with pytest.raises(InputError, match=f"{port}: another program.*another port="):
            Server(toy.parent, port=port, rest_port=0)
    finally:
        other.stop(0)


def test_wrong_input_gets_one_message_before_tensorflow_is_imported(toy, tmp_path):
    program = """
import json, sys
from pwim_keras.cli.main import main
calls = [["--port", "0"] * ("--port" not in call) + call for call in json.load(sys.stdin)]
print([main(["serve", *call]) for call in calls])
sys.exit("tensorflow" in sys.modules)
"""
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        mistakes = {
            "No such file": [tmp_path / "absent"],
            "Export a run": [ROOT / "tests/stored/format-1/run"],
            "is one version": [toy],
            "Give --model": [toy.parent, "--model", "a/b"],
            "Give --host": [toy.parent, "--host", "a..b"],
            "from 0 to 65535": [toy.parent, "--port", 70000],
            "has that port. Give another --port": [toy.parent, "--port", port],
            "has that port. Give another --rest-port": [toy.parent, "--rest-port", port],
            "gRPC has port": [toy.parent, "--port", port, "--rest-port", port],
        }
        calls = json.dumps([list(map(str, call)) for call in mistakes.values()])
        done = subprocess.run(
            [sys.executable, "-c", program], input=calls, capture_output=True, text=True, cwd=ROOT
        )
    assert (done.returncode, done.stdout) == (0, f"{[2] * len(mistakes)}\n")
    for words, line in zip(mistakes, done.stderr.splitlines(), strict=True):
        assert words in line


@pytest.mark.slow
def test_an_exports_own_errors_come_back_as_refusals(double):
    double.rest_address = f"127.0.0.1:{double.rest_port}"
    two = {"signature_name": "rank", "inputs": {"query": ["a", "b"], "candidates": ["a", "b"]}}
    assert rest(double, "pwim:predict", two) == (
        400,
        {"error": "assertion failed: [query must hold one text, not] [2]"},
    )
    unparsable = {"signature_name": "examples", "inputs": [{"b64": "//4="}]}
    assert rest(double, "pwim:predict", unparsable) == (
        400,
        {"error": r"Could not parse example input, value: '\xff\xfe'"},
    )


@pytest.mark.slow
def test_the_command_answers_the_shipped_clients_and_stops_on_sigterm(exported, matcher, pwim):
    expected = matcher.score(["cant log in"] * 2, ["Login fails!", "please add dark mode"])
    with start_pwim("serve", exported.parent, "--port", 0, cwd=ROOT) as process:
        try:
            address = process.stdout.readline().split()[1]
            rest_address = process.stdout.readline().split("/")[2]
            flags = ["--server", address, "--model", "pwim"]
            done = pwim("query", "--pair", "cant log in", "Login fails!", *flags)
            assert float(done.out.split()[0]) == pytest.approx(expected[0], abs=1e-5)
            if shutil.which("curl"):
                reply = json.loads(subprocess.check_output([ROOT / "export/rest.sh", rest_address]))
                assert_allclose([row["score"] for row in reply["predictions"]], expected, atol=1e-5)
        finally:
            process.send_signal(signal.SIGTERM)
        _, said = process.communicate()
    assert process.returncode == 0
    assert "Version 8 is ready." in said
    assert "Warning: Version 7 cannot be loaded" in said
    assert said.endswith("Stopped.\n")


def test_many_short_pairs_and_a_clients_batch_of_long_ones_are_not_too_much_work(server):
    for texts in (
        ["the app crashes when i open my files on the new phone"] * MAX_ROWS,
        ["long text " * 5000] * 64,
    ):
        reply = predict(server, output_filter=["cut"], left_name=texts, right_name=texts)
        assert len(reply.outputs["cut"].bool_val) == len(texts)


def test_work_is_counted_up_to_the_exports_own_limit_on_tokens(versions, matcher):
    assert versions.current[8].model.max_tokens == matcher.config.max_tokens
