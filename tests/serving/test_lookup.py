"""The model of fields behind the local server, with an index; and batching across calls."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import grpc
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

import pwim_keras
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.tables import read_sheets
from pwim_keras.matching import lookup
from pwim_keras.matching.saved_index import SavedIndex
from pwim_keras.progress import Quiet
from pwim_keras.serving.local.batching import Batcher
from pwim_keras.serving.local.site import check_site
from pwim_keras.serving.local.versions import Model
from tests.people import ENTITIES, PEOPLE, strangers
from tests.tiny import wait_until


@pytest.mark.slow
def test_a_served_run_scores_as_python_does_and_looks_rows_up(
    fields_folder, fields, tmp_path, monkeypatch
):
    grouped = pwim_keras.dedupe(PEOPLE, matcher=fields)
    exported = pwim_keras.export(fields_folder, tmp_path / "models").path
    held = b"".join(file.read_bytes() for file in exported.rglob("*") if file.is_file())
    assert not [name for name in PEOPLE.name if name.split()[-1].lower().encode() in held.lower()]
    with (
        fields.index(tmp_path / "index", grouped) as index,
        pwim_keras.Server(tmp_path / "models", port=0, index=tmp_path / "index") as server,
        pwim_keras.Client(server.address, "pwim") as client,
    ):
        a, b = PEOPLE.iloc[np.argsort(ENTITIES)][:-1], PEOPLE.iloc[np.argsort(ENTITIES)][1:]
        assert_allclose(client.score(a, b), fields.score(a, b), atol=1e-5)
        own = grouped[ENTITIES == 0]
        asked = {name: strangers(1)[0][name] for name in ("name", "street")}
        found = client.lookup(asked)
        assert {(each.id, each.cluster) for each in found} == {
            *zip(own.id, own.cluster, strict=True)
        }
        assert found[0].score == pytest.approx(
            fields.score([asked], own[own.id == found[0].id])[0], abs=1e-5
        )

        monkeypatch.setattr(lookup, "Index", None)  # nothing may be built again
        (new,) = strangers(1, 9)
        assert client.lookup(new) == []
        index.add([dict.fromkeys(grouped, "") | new | {"id": "new", "cluster": 900}])
        index.remove([found[0].id])
        address = f"http://{server.rest_address}/v1/models/pwim:lookup"
        with urlopen(address, json.dumps({"row": new}).encode()) as reply:
            assert [(each["id"], each["cluster"]) for each in json.load(reply)["matches"]] == [
                ("new", 900)
            ]
        (left,) = client.lookup(asked)
        assert left[:4] == found[1][:4]
        assert (found[1].master["cluster_size"], left.master["cluster_size"]) == (2, 1)
        for body in (b"[", b'{"row": {"nmae": "x"}}', b'{"row": "x", "k": 0}'):
            with pytest.raises(HTTPError, match="400"):
                urlopen(address, body)


@pytest.fixture(scope="module")
def server(exported, matcher, tmp_path_factory):
    numbers = [float("nan"), float("inf"), -float("inf"), 1.5]
    rows = [{"id": at, "text": f"cant log in {at}", "n": n} for at, n in enumerate(numbers)]
    sheet = read_sheets(rows, None, ReadOptions(), "text").left
    folder = tmp_path_factory.mktemp("index")
    SavedIndex.create(matcher._scorer, sheet, folder, Quiet()).close()
    with pwim_keras.Server(exported.parent, port=0, index=folder) as server:
        yield server


QUESTION = b'{"row": "cant log in", "threshold": 0}'


def over_rest(server, headers):
    address = f"http://{server.rest_address}/v1/models/pwim:lookup"
    with urlopen(Request(address, QUESTION, headers)) as reply:
        return reply.read()


def over_grpc(server, headers):
    request = predict_pb2.PredictRequest(
        model_spec={"name": "pwim", "signature_name": "lookup"},
        inputs={"request": tf.make_tensor_proto([QUESTION])},
    )
    options = [("grpc.default_authority", headers.get("Host", server.address))]
    metadata = [("origin", headers["Origin"])] if "Origin" in headers else []
    with grpc.insecure_channel(server.address, options) as channel:
        stub = prediction_service_pb2_grpc.PredictionServiceStub(channel)
        return stub.Predict(request, 60, metadata).outputs["answer"].string_val[0]


@pytest.mark.parametrize("ask", [over_rest, over_grpc])
def test_rows_go_to_no_web_page(server, ask):
    for host in ("LocalHost:8501", "127.0.0.1", "[::1]:9000"):
        assert b"cant log in 3" in ask(server, {"Host": host})
    hosts = ("other.example:8501", "localhost.other.example", "127.0.0.1.other.example")
    origins = ("http://other.example", "null", f"http://{server.rest_address}")
    for headers in [{"Host": host} for host in hosts] + [{"Origin": own} for own in origins]:
        with pytest.raises((HTTPError, grpc.RpcError), match=r"Error 403|PERMISSION_DENIED"):
            ask(server, headers)


def test_a_server_that_others_may_reach_goes_by_any_name_but_answers_no_page(exported):
    local = replace(check_site(exported.parent, "pwim", "127.0.0.1", 0, 0), name="Desk")
    assert (local.admits("desk:8501", None), local.admits("pwim:8501", None)) == (True, False)
    public = replace(local, host="0.0.0.0")
    assert (public.admits("pwim:8501", None), public.admits("pwim:8501", "null")) == (True, False)


@pytest.mark.parametrize("ask", [over_rest, over_grpc])
def test_an_answer_is_json_whatever_numbers_its_rows_hold(server, ask):
    matches = json.loads(ask(server, {}), parse_constant=pytest.fail)["matches"]
    found = {each["id"]: each["row"]["n"] for each in matches}
    assert found == {"0": None, "1": "inf", "2": "-inf", "3": 1.5}


def test_a_score_that_is_not_a_number_is_an_error(server, monkeypatch):
    monkeypatch.setattr(Model, "run", lambda *_: {"score": np.float32(["nan"])})
    body = b'{"instances": [{"text_a": "a", "text_b": "b"}]}'
    with pytest.raises(HTTPError, match="500"):
        urlopen(f"http://{server.rest_address}/v1/models/pwim:predict", body)


def test_a_lookup_that_fails_names_its_own_cause(server, double):
    for address, k, message in (
        (double.address, 1, "cannot look rows up .* `pwim serve --index`"),
        (server.address, 0, 'refused the lookup: .*"k" up to 100'),
    ):
        with pwim_keras.Client(address, "pwim") as client:
            with pytest.raises(pwim_keras.InputError, match=message) as failure:
                client.lookup("cant log in", k)
            assert "serving_default" not in str(failure.value)


def test_calls_that_wait_are_answered_together_and_each_gets_its_own_rows():
    sizes, go = [], threading.Event()

    def run(signature, inputs):
        sizes.append(len(inputs["a"]))
        go.wait()
        return {"same": np.array(inputs["a"], object)}

    batcher, calls = Batcher(run), [[b"%d" % n] * (1 + n % 3) for n in range(20)]
    with ThreadPoolExecutor(20) as pool:
        answers = [pool.submit(batcher.run, "serving_default", {"a": calls[0]})]
        wait_until(lambda: sizes)
        answers += [pool.submit(batcher.run, "serving_default", {"a": own}) for own in calls[1:]]
        wait_until(lambda: len(batcher._waiting) == 19)
        go.set()
    assert [answer.result()["same"].tolist() for answer in answers] == calls
    assert sizes == [1, sum(map(len, calls[1:]))]


def test_a_failure_reaches_its_caller_and_the_next_call_is_answered():
    batcher = Batcher(lambda _, inputs: {"n": np.array(list(map(int, inputs["a"])))})
    with pytest.raises(ValueError, match="invalid literal"):
        batcher.run("serving_default", {"a": [b"x"]})
    assert batcher.run("serving_default", {"a": [b"7"]})["n"].tolist() == [7]
