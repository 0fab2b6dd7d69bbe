"""TF Serving's REST paths and JSON, to and from the messages of its gRPC calls."""

import base64
import json
import re
from typing import Any
from urllib.parse import unquote

import numpy as np
import tensorflow as tf
from google.protobuf.json_format import MessageToDict
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    get_model_status_pb2,
    model_pb2,
    predict_pb2,
)

from pwim_keras.serving.local.service import Refusal, Service, signature_of
from pwim_keras.tables.limits import check_json_depth
from pwim_keras.wording import listed

_PATH = re.compile(
    r"/v1/models/([^/:]+)(?:/versions/([0-9]{1,18})|/labels/([^/:]+))?(|/metadata|:predict|:lookup)"
)
_METHODS = {"": "GET", "/metadata": "GET", ":predict": "POST", ":lookup": "POST"}


def answer(service: Service, method: str, path: str, body: bytes) -> dict[str, Any]:
    found = _PATH.fullmatch(path)
    if found is None or _METHODS[found[4]] != method:
        raise Refusal(
            "the calls are GET /v1/models/NAME, GET /v1/models/NAME/metadata and "
            "POST /v1/models/NAME:predict or :lookup, each with an optional /versions/N after NAME"
        )
    name, version, label, call = found.groups()
    spec = model_pb2.ModelSpec(name=unquote(name), version_label=label and unquote(label))
    if version is not None:
        spec.version.value = int(version)
    if call == ":predict":
        return _predict(service, spec, body)
    if call == ":lookup":
        return service.lookup(spec, body)
    if call == "/metadata":
        return _metadata(service, spec)
    return _as_json(service.status(get_model_status_pb2.GetModelStatusRequest(model_spec=spec)))


def _metadata(service: Service, spec: Any) -> dict[str, Any]:
    request = get_model_metadata_pb2.GetModelMetadataRequest(
        model_spec=spec, metadata_field=["signature_def"]
    )
    document = _as_json(service.metadata(request))
    del document["metadata"]["signature_def"]["@type"]  # TF Serving leaves it out
    return document


def _predict(service: Service, spec: Any, body: bytes) -> dict[str, Any]:
    try:
        source = body.decode("utf-8-sig", "surrogatepass")
        check_json_depth("it", source)
        document = json.loads(source)
    except ValueError as error:
        raise Refusal(f"the body is not JSON that can be read: {error}") from None
    if not isinstance(document, dict) or ("instances" in document) == ("inputs" in document):
        raise Refusal('the body has to be an object with either "instances" or "inputs"')
    try:
        spec.signature_name = document.get("signature_name", "")
    except (TypeError, ValueError):
        raise Refusal('"signature_name" has to be a string') from None
    _, names = signature_of(service.find(spec)[1], spec)
    in_rows = "instances" in document
    columns = _of_rows(document["instances"], names) if in_rows else document["inputs"]
    request = predict_pb2.PredictRequest(model_spec=spec)
    for name, values in _named(columns, names, '"inputs"').items():
        if not isinstance(values, list):
            raise Refusal(f"{name} has to be a list of strings")
        tensor = request.inputs[name]
        tensor.dtype = tf.string.as_datatype_enum
        tensor.tensor_shape.dim.add(size=len(values))
        tensor.string_val.extend(_bytes(name, value) for value in values)
    tensors = service.predict(request).outputs
    outputs = {name: _values(tf.make_ndarray(tensors[name])) for name in sorted(tensors)}
    if not in_rows:
        return {"outputs": outputs}
    rows = zip(*outputs.values(), strict=True)
    return {"predictions": [dict(zip(outputs, row, strict=True)) for row in rows]}


def _of_rows(instances: Any, names: list[str]) -> dict[str, list[Any]]:
    if not (isinstance(instances, list) and instances):
        raise Refusal('"instances" has to be a list of at least one')
    rows = [_named(instance, names, 'each of "instances"') for instance in instances]
    return {name: [row[name] for row in rows] for name in names}


def _named(value: Any, names: list[str], place: str) -> dict[str, Any]:
    """A signature's only input needs no name."""
    if isinstance(value, dict) and sorted(value) == names:
        return value
    if len(names) == 1:
        return {names[0]: value}
    raise Refusal(f"{place} has to be an object with the keys {listed(names)}")


def _bytes(name: str, value: Any) -> bytes:
    if isinstance(value, str):
        return value.encode("utf-8", "surrogatepass")
    try:
        return base64.b64decode(value["b64"], validate=True)
    except (TypeError, KeyError, ValueError):
        raise Refusal(f'a value of {name} has to be a string, or {{"b64": BASE64}}') from None


def _values(array: np.ndarray) -> list[Any]:
    if array.dtype == object:
        texts = [text.decode(errors="replace") for text in array.flat]
        return np.array(texts, object).reshape(array.shape).tolist()
    if array.dtype == np.float32:
        return array.astype(str).astype(float).tolist()  # 0.9, not 0.8999999761581421
    return array.tolist()


def _as_json(message: Any) -> dict[str, Any]:
    return MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
