"""TF Serving's predict, status and metadata calls, from request message to response message."""

import json
import re
from typing import Any

import grpc
import numpy as np
import tensorflow as tf
from pydantic import BaseModel, Field, FiniteFloat, ValidationError
from tensorflow_serving.apis import get_model_metadata_pb2, get_model_status_pb2, predict_pb2

from pwim_keras.data.given import as_texts
from pwim_keras.errors import InputError
from pwim_keras.lexical.lengths import token_counts
from pwim_keras.matching.lookup import Lookup
from pwim_keras.serving.local.site import Site
from pwim_keras.serving.local.versions import Model, Versions, available
from pwim_keras.tables.spelling import plain
from pwim_keras.wording import listed, quoted

# A few megabytes of empty texts would be hours of work, so rows have a limit too.
MAX_BYTES, MAX_ROWS = 16 * 2**20, 4096
# Time and memory go with the tokens that are read. This many bytes cost as much as one.
MAX_TOKENS, _BYTES_A_TOKEN = 150_000, 128

_SHORTLIST = 20
Code = grpc.StatusCode
# TF Serving fills these and not `tensor_content`, and clients without TensorFlow count on it.
_FIELDS = {
    "bool": "bool_val",
    "float32": "float_val",
    "float64": "double_val",
    "int32": "int_val",
    "int64": "int64_val",
    "object": "string_val",
}
# What TensorFlow puts around the cause of an error.
_GRAPH_DETAIL = re.compile(r"\A.*<stack traces unavailable>|\n\t \[\[.*\Z|\{\{.*?\}\}", re.DOTALL)


class Refusal(Exception):
    """A call fails with this code, the one that TF Serving would give."""

    def __init__(self, message: str, code: grpc.StatusCode = Code.INVALID_ARGUMENT) -> None:
        super().__init__(message[:1000])  # gRPC drops a long one
        self.code = code


class _Question(BaseModel, extra="forbid"):
    row: str | dict[str, Any]
    k: int = Field(10, ge=1, le=100)
    threshold: FiniteFloat | None = None


class Service:
    def __init__(self, site: Site, versions: Versions, index: Lookup | None = None) -> None:
        self.site, self._name, self._versions, self._index = site, site.model, versions, index

    def admit(self, host: str, origin: str | None) -> None:
        if not self.site.admits(host, origin):
            raise Refusal(
                f"this server answers no web page. Call it as localhost or {self.site.host}, and "
                "send no Origin",
                Code.PERMISSION_DENIED,
            )

    def lookup(self, spec: Any, body: bytes) -> dict[str, Any]:
        """Which rows of the index match the `row` of a JSON object, by the served model."""
        (_, model), index = self.find(spec), self._index
        if index is None:
            raise Refusal("this server was started with no index", Code.FAILED_PRECONDITION)
        if index.about.get("fields", len(model.fields)) != len(model.fields):
            raise Refusal("the index has other fields than the model", Code.FAILED_PRECONDITION)
        try:
            asked = _Question.model_validate_json(body)
            known_as = {plain(name) for own in model.fields for name in (own.left, own.right)}
            # As a table of one column, it would be read as a plain text.
            is_of_one_table = known_as and not model.fields[0].sources
            if is_of_one_table and isinstance(row := asked.row, dict) and len(row) == 1:
                asked.row = row if plain(*row) in known_as else {model.fields[0].left: "", **row}
            (text,) = as_texts([asked.row], "row", model.fields)
        except InputError as error:
            raise Refusal(str(error)) from None
        except ValidationError:
            raise Refusal(
                'send {"row": TEXT or {FIELD: VALUE}}, and perhaps "k" up to 100 and "threshold"'
            ) from None
        _check_work({"row": [text.encode()] * _SHORTLIST}, model.max_tokens)
        texts, known = index.nearest(text, max(asked.k, _SHORTLIST))
        if not known:
            return {"matches": []}
        inputs = {"text_a": [text.encode()] * len(texts), "text_b": [own.encode() for own in texts]}
        found = _run(model, "serving_default", inputs)
        scores = found["score"].astype(str).astype(float)
        is_match = found["label"] == 1 if asked.threshold is None else scores >= asked.threshold
        best = [at for at in np.argsort(-scores, kind="stable") if is_match[at]][: asked.k]
        matches = (
            index.with_master(known[at]._replace(score=scores[at]), model.fields) for at in best
        )
        return {"matches": [each._asdict() for each in matches]}

    def predict(self, request: Any) -> Any:
        number, model = self.find(request.model_spec)
        if request.model_spec.signature_name == "lookup":  # so that a client needs one address
            body = b"".join(request.inputs["request"].string_val)
            answer = to_json(self.lookup(request.model_spec, body))
            return predict_pb2.PredictResponse(outputs={"answer": tf.make_tensor_proto([answer])})
        signature, names = signature_of(model, request.model_spec)
        if sorted(request.inputs) != names:
            given = listed(map(quoted, sorted(request.inputs))) or "none"
            raise Refusal(f"{signature} takes the inputs {listed(names)}, but got {given}")
        inputs = {name: _texts(name, tensor) for name, tensor in request.inputs.items()}
        _check_work(inputs, model.max_tokens * (2 if signature == "examples" else 1))
        outputs = _run(model, signature, inputs)
        response = predict_pb2.PredictResponse(
            model_spec={**self._spec(number), "signature_name": signature}
        )
        for name in request.output_filter or outputs:
            if name not in outputs:
                raise Refusal(f"{signature} has the outputs {listed(outputs)}, not {quoted(name)}")
            _fill(response.outputs[name], outputs[name])
        return response

    def status(self, request: Any) -> Any:
        spec, response = request.model_spec, get_model_status_pb2.GetModelStatusResponse()
        for number, version in sorted(self._versions.current.items(), reverse=True):
            if not spec.HasField("version") or spec.version.value == number:
                failure = {"error_code": "UNKNOWN", "error_message": version.error}
                state, status = ("AVAILABLE", {}) if version.model else ("END", failure)
                response.model_version_status.add(version=number, state=state, status=status)
        if spec.name != self._name or not response.model_version_status:
            raise self._not_found()
        return response

    def metadata(self, request: Any) -> Any:
        if set(request.metadata_field) != {"signature_def"}:
            raise Refusal("metadata_field has to be signature_def")
        number, model = self.find(request.model_spec)
        response = get_model_metadata_pb2.GetModelMetadataResponse(model_spec=self._spec(number))
        signatures = get_model_metadata_pb2.SignatureDefMap(signature_def=model.signature_defs)
        response.metadata["signature_def"].Pack(signatures)
        return response

    def find(self, spec: Any) -> tuple[int, Model]:
        """The version that a `ModelSpec` asks for."""
        if spec.version_label:
            raise Refusal("the local server has no version labels")
        models = available(self._versions.current)
        number = spec.version.value if spec.HasField("version") else max(models)
        if spec.name != self._name or number not in models:
            raise self._not_found()
        return number, models[number]

    def _spec(self, number: int) -> dict[str, Any]:
        return {"name": self._name, "version": {"value": number}}

    def _not_found(self) -> Refusal:
        numbers = " and ".join(map(str, sorted(available(self._versions.current))))
        return Refusal(f"this server has model {self._name!r}, version {numbers}", Code.NOT_FOUND)


def to_json(document: dict[str, Any]) -> bytes:
    try:
        return json.dumps(document, allow_nan=False).encode() + b"\n"
    except ValueError:
        raise Refusal("the model gave a number that JSON cannot hold", Code.INTERNAL) from None


def signature_of(model: Model, spec: Any) -> tuple[str, list[str]]:
    """The signature that a `ModelSpec` asks for, and the names of its inputs."""
    name = spec.signature_name or "serving_default"
    if name not in model.inputs:
        known = listed(sorted(model.inputs))
        raise Refusal(f"the signatures are {known}, not {quoted(name)}", Code.FAILED_PRECONDITION)
    return name, model.inputs[name]


def _texts(name: str, tensor: Any) -> list[bytes]:
    shape = [axis.size for axis in tensor.tensor_shape.dim]
    if tensor.dtype != tf.string.as_datatype_enum or shape != [len(tensor.string_val)]:
        raise Refusal(f"{name} has to be a vector of strings, with a value for each place")
    if shape[0] > MAX_ROWS:
        raise Refusal(f"{name}, with {shape[0]:,} texts, is larger than maximum {MAX_ROWS:,}")
    return list(tensor.string_val)


def _check_work(inputs: dict[str, list[bytes]], most: int) -> None:
    """`most` tokens of a text are read. A shorter input, such as a query, serves every row."""
    rows, work = max(map(len, inputs.values())), 0.0
    if 7 * rows * sum(max(map(len, own), default=0) for own in inputs.values()) <= MAX_TOKENS:
        return  # no byte makes more tokens than a hashtag's
    for texts in inputs.values():
        for text in texts:
            start = text[: most * _BYTES_A_TOKEN].decode(errors="ignore")
            # A hashtag may be read as six words.
            tokens = min(token_counts([start])[0] + 5 * start.count("#"), most)
            work += (tokens + len(text) / _BYTES_A_TOKEN) * rows / len(texts)
            if work > MAX_TOKENS:
                raise Refusal(
                    f"the request is larger than maximum {MAX_TOKENS:,} tokens; send it in parts"
                )


def _run(model: Model, signature: str, inputs: dict[str, list[bytes]]) -> dict[str, np.ndarray]:
    try:
        return model.run(signature, inputs)
    except tf.errors.OpError as error:
        said = error.message
        code = next(code for code in Code if code.value[0] == error.error_code)
    except UnicodeDecodeError as error:  # TensorFlow's message quotes input that is not UTF-8
        said, code = error.object.decode(errors="backslashreplace"), Code.INVALID_ARGUMENT
    raise Refusal(_GRAPH_DETAIL.sub("", said).strip(), code)


def _fill(tensor: Any, array: np.ndarray) -> None:
    tensor.dtype = tf.as_dtype(array.dtype).as_datatype_enum
    for size in array.shape:
        tensor.tensor_shape.dim.add(size=size)
    getattr(tensor, _FIELDS[array.dtype.name]).extend(array.ravel().tolist())
