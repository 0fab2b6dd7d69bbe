import json
import re
import shutil
import subprocess
from pathlib import Path

import grpc
import pytest
import tensorflow as tf
import yaml
from google.protobuf import text_format
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc
from tensorflow_serving.config import model_server_config_pb2

from pwim_keras import Client
from tests.tiny import wait_until

FOLDER = Path(__file__).parents[2] / "export"
DOCKERFILE = (FOLDER / "Dockerfile").read_text()
SERVICE = yaml.safe_load((FOLDER / "compose.yaml").read_text())["services"]["pwim"]
MANIFESTS = list(yaml.safe_load_all((FOLDER / "kubernetes.yaml").read_text()))


def model_configs(with_canary=False):
    text = (FOLDER / "models.config").read_text()
    if with_canary:
        text = re.sub(r"(?m)^  # (?=config \{|  |\})", "", text)
    config = text_format.Parse(text, model_server_config_pb2.ModelServerConfig())
    return {each.name: each for each in config.model_config_list.config}


def loaded_versions(config, in_folder):
    """By the server's rule for each policy."""
    policy = config.model_version_policy
    return {
        "all": in_folder,
        "specific": [number for number in in_folder if number in policy.specific.versions],
    }.get(policy.WhichOneof("policy_choice"), in_folder[-(policy.latest.num_versions or 1) :])


def test_compose_publishes_on_loopback_and_runs_what_the_dockerfile_runs():
    assert all(port.startswith("127.0.0.1:") for port in SERVICE["ports"])
    assert f"FROM {SERVICE['image']}\n" in DOCKERFILE
    assert SERVICE["command"] == re.findall(r'"(--[^"]+)"', DOCKERFILE)
    assert "--grpc_max_threads=256" in SERVICE["command"]


def test_the_files_agree_on_paths_and_on_the_probe():
    deployment, _, autoscaler = MANIFESTS
    pod = deployment["spec"]["template"]
    metrics = pod["metadata"]["annotations"]["prometheus.io/path"]
    assert f'path: "{metrics}"' in (FOLDER / "monitoring.config").read_text()
    assert autoscaler["spec"]["scaleTargetRef"]["name"] == deployment["metadata"]["name"]
    assert f"COPY models/pwim {model_configs()['pwim'].base_path}" in DOCKERFILE

    probe = pod["spec"]["containers"][0]["readinessProbe"]["exec"]["command"]
    assert SERVICE["healthcheck"]["test"] == ["CMD", *probe]
    assert f"CMD {json.dumps(probe)}" in DOCKERFILE
    copied = re.search("COPY (.*) /config/", DOCKERFILE)[1].split()
    assert set(re.findall(r"/config/([\w.]+)", DOCKERFILE)) == set(copied)
    assert all((FOLDER / name).exists() for name in copied)


@pytest.mark.parametrize("with_canary", [False, True])
def test_a_new_version_is_loaded_under_no_name_that_production_asks_for(with_canary):
    configs = model_configs(with_canary)
    loaded = {name: loaded_versions(own, [1, 2, 3, 4]) for name, own in configs.items()}
    assert loaded == {"pwim": [1]} | ({"pwim-canary": [2]} if with_canary else {})
    assert configs["pwim"].version_labels == {"stable": 1}
    assert len({own.base_path for own in configs.values()}) == 1


def test_a_pod_has_minutes_to_warm_up_before_it_is_judged():
    (container,) = MANIFESTS[0]["spec"]["template"]["spec"]["containers"]
    probe = container["startupProbe"]
    assert probe["tcpSocket"] == container["livenessProbe"]["tcpSocket"]
    assert probe["periodSeconds"] * probe["failureThreshold"] >= 300


def test_the_label_survives_start_up_and_can_be_moved():
    assert "--allow_version_labels_for_unavailable_models=true" in SERVICE["command"]
    assert "--model_config_file_poll_wait_seconds=10" in SERVICE["command"]


def test_the_manifests_fit_the_kubernetes_schemas():
    schemas = pytest.importorskip("kubernetes_validate.utils")
    for manifest in MANIFESTS:
        schemas.validate(manifest, "1.33", strict=True)
    with pytest.raises(schemas.ValidationError, match="replica"):
        schemas.validate({**MANIFESTS[0], "replica": 2}, "1.33", strict=True)


def test_compose_accepts_its_file():
    for compose in (["docker-compose"], ["docker", "compose"]):
        if shutil.which(compose[0]) and not run(*compose, "version").returncode:
            done = run(*compose, "--file", FOLDER / "compose.yaml", "config", "--quiet")
            assert (done.returncode, done.stderr) == (0, "")
            return
    pytest.skip("Docker Compose is not installed")


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True)


def probe(double, *more):
    done = run("bash", FOLDER / "ready.sh", double.port, double.rest_port, *more)
    return done.returncode, done.stderr


@pytest.mark.slow
def test_the_probe_scores_a_pair_over_both_apis_and_fails_if_either_does(double):
    double.labels = {"stable": 8}
    assert probe(double) == (0, "")
    over_rest, over_grpc = double.requests
    assert over_grpc.inputs == over_rest.inputs
    assert over_grpc.model_spec.version_label == over_rest.model_spec.version_label == "stable"
    assert probe(double, "other") == (1, "no score over REST\n")
    double.threads = 0
    assert probe(double) == (1, "no score over gRPC\n")


@pytest.mark.slow
def test_the_probe_fails_while_the_stable_version_is_not_loaded(double):
    double.labels = {"stable": 7, "canary": 8}
    assert probe(double) == (1, "no score over REST\n")
    assert probe(double, "pwim", "canary") == probe(double, "pwim", "") == (0, "")


@pytest.mark.slow
def test_the_probe_frees_the_threads_that_empty_requests_hold(double):
    double.labels = {"stable": 8}
    double.threads, nothing = 3, tf.make_tensor_proto([], tf.string)
    empty = predict_pb2.PredictRequest(
        model_spec={"name": "pwim"}, inputs={"text_a": nothing, "text_b": nothing}
    )
    with grpc.insecure_channel(double.address) as channel:
        predict = prediction_service_pb2_grpc.PredictionServiceStub(channel).Predict
        held = [predict.future(empty) for _ in range(3)]
        wait_until(lambda: len(double.requests) == 3)
        assert predict.future(empty).code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        double.fault = lambda number: number == 4 and wait_until(lambda: not double.busy)
        assert probe(double) == (0, "")
        assert [call.code() for call in held] == [grpc.StatusCode.OK] * 3


@pytest.mark.slow
def test_the_client_asks_for_a_shipped_label(double):
    double.labels = dict.fromkeys(model_configs()["pwim"].version_labels, 8)
    with Client(double.address, "pwim", version_label="stable") as client:
        assert len(client.score(["a"], ["b"])) == 1
    assert double.requests[0].model_spec.version_label == "stable"
