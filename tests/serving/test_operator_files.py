import json
import re
from pathlib import Path

import tensorflow as tf
import yaml
from google.protobuf import (
    descriptor_pb2,
    descriptor_pool,
    message_factory,
    text_format,
    wrappers_pb2,
)
from tensorflow_serving.config import model_server_config_pb2

FOLDER = Path(__file__).parents[2] / "export"


def server_message(name):
    """The `tensorflow-serving-api` wheel lacks these messages, so they are declared here."""
    number = ".google.protobuf.Int64Value"
    sizes = ("max_batch_size", "batch_timeout_micros", "max_enqueued_batches", "num_batch_threads")
    messages = {
        "BatchingParameters": [{"name": size, "type_name": number} for size in sizes],
        "PrometheusConfig": [
            {"name": "enable", "type": "TYPE_BOOL"},
            {"name": "path", "type": "TYPE_STRING"},
        ],
        "MonitoringConfig": [{"name": "prometheus_config", "type_name": ".PrometheusConfig"}],
    }
    file = descriptor_pb2.FileDescriptorProto(
        name="server", dependency=[wrappers_pb2.DESCRIPTOR.name]
    )
    for message, fields in messages.items():
        numbered = [{**field, "number": place} for place, field in enumerate(fields, start=1)]
        file.message_type.add(name=message, field=numbered)
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(wrappers_pb2.DESCRIPTOR.serialized_pb)
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))()


def parse(name, message):
    return text_format.Parse((FOLDER / name).read_text(), message)


def test_server_configuration_parses_and_the_manifest_agrees_with_it():
    (model,) = parse(
        "models.config", model_server_config_pb2.ModelServerConfig()
    ).model_config_list.config
    monitoring = parse("monitoring.config", server_message("MonitoringConfig")).prometheus_config
    assert parse("batching.config", server_message("BatchingParameters")).max_batch_size.value >= 64
    assert f"COPY models/pwim {model.base_path}" in (FOLDER / "Dockerfile").read_text()

    deployment, _, autoscaler = yaml.safe_load_all((FOLDER / "kubernetes.yaml").read_text())
    pod = deployment["spec"]["template"]
    assert pod["metadata"]["annotations"]["prometheus.io/path"] == monitoring.path
    assert f"/{model.name}/" in pod["spec"]["containers"][0]["readinessProbe"]["httpGet"]["path"]
    assert autoscaler["spec"]["scaleTargetRef"]["name"] == deployment["metadata"]["name"]


def test_compose_publishes_on_loopback_and_runs_what_the_dockerfile_runs():
    service = yaml.safe_load((FOLDER / "compose.yaml").read_text())["services"]["pwim"]
    dockerfile = (FOLDER / "Dockerfile").read_text()
    assert all(port.startswith("127.0.0.1:") for port in service["ports"])
    assert f"FROM {service['image']}\n" in dockerfile
    assert service["command"] == re.findall(r'"(--[^"]+)"', dockerfile)


def test_the_rest_example_fits_the_signature(loaded):
    instances = json.loads((FOLDER / "rest.sh").read_text().split("JSON'")[1][:-5])["instances"]
    columns = {name: tf.constant([row[name] for row in instances]) for name in instances[0]}
    assert loaded.signatures["serving_default"](**columns)["score"].shape == (2,)
