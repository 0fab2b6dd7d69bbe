"""A gRPC client for an export on TF Serving."""

import random
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

import grpc
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    get_model_status_pb2,
    model_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)

from pwim_keras.data.pairs import paired_texts
from pwim_keras.errors import InputError, PwimError
from pwim_keras.evaluation.predictions import Predictions
from pwim_keras.serving.channel import open_channel

# A missed deadline is not retried: the server is busy, and a second copy would add to that.
_RETRYABLE = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.ABORTED)
_FIRST_WAIT, _LONGEST_WAIT = 0.25, 8.0
_OUTPUTS = ("score", "label", "probabilities", "cut")


class Client:
    """Scores pairs on a server, as `Matcher` does in the process.

    Args:
        server: `HOST:PORT` of the server's gRPC API.
        model: The name that the server knows the model by.
        version, version_label: Which version to ask. By default the newest.
        signature: A signature with the inputs and outputs of `serving_default`.
        batch_size: Pairs in a request.
        in_flight: Requests that may wait for an answer at once.
        timeout: Seconds that one attempt may take.
        retries: Further attempts, after growing waits, while the server is unavailable.
        tls: Encrypt, trusting the system's authorities. Any of the files below implies it.
        ca_file: A PEM file of the authorities to trust instead.
        cert_file, key_file: PEM files that identify this client.

    Example:

    >>> with Client("localhost:8500", "pwim") as client:  # doctest: +SKIP
    ...     client.score(["cant log in"], ["Login fails!"])
    array([0.93], dtype=float32)
    """

    def __init__(
        self,
        server: str,
        model: str,
        *,
        version: int | None = None,
        version_label: str | None = None,
        signature: str = "serving_default",
        batch_size: int = 64,
        in_flight: int = 4,
        timeout: float = 30.0,
        retries: int = 4,
        tls: bool = False,
        ca_file: str | Path | None = None,
        cert_file: str | Path | None = None,
        key_file: str | Path | None = None,
    ) -> None:
        if version is not None and version_label is not None:
            raise InputError("give a version or a version label, not both.")
        if not (batch_size >= 1 and in_flight >= 1 and timeout > 0 and retries >= 0):
            raise InputError(
                "batch size, requests in flight and timeout must be above 0, and retries 0 or more."
            )
        self._server, self._timeout, self._retries = server, timeout, retries
        self._batch_size, self._in_flight = batch_size, in_flight
        self._spec = model_pb2.ModelSpec(name=model, signature_name=signature)
        self._title = f"model {model!r}"
        if version is not None:
            self._spec.version.value = version
            self._title += f", version {version}"
        if version_label is not None:
            self._spec.version_label = version_label
            self._title += f", label {version_label!r}"
        self._channel = open_channel(server, tls, ca_file, cert_file, key_file)
        self._predictions = prediction_service_pb2_grpc.PredictionServiceStub(self._channel)
        self._closed = threading.Event()

    def score(self, texts_a: Iterable[str], texts_b: Iterable[str]) -> np.ndarray:
        return self.predict(texts_a, texts_b).score

    def predict(self, texts_a: Iterable[str], texts_b: Iterable[str]) -> Predictions:
        a, b = paired_texts(texts_a, texts_b)
        size = self._batch_size
        batches = ((a[at : at + size], b[at : at + size]) for at in range(0, len(a) or 1, size))
        parts = list(self.stream(batches))
        return Predictions(
            *(np.concatenate([getattr(part, name) for part in parts]) for name in _OUTPUTS)
        )

    def stream(
        self, batches: Iterable[tuple[Iterable[str], Iterable[str]]]
    ) -> Iterator[Predictions]:
        """Send each `(texts_a, texts_b)` as one request, and yield the answers in order."""
        pending: deque[Future[Predictions]] = deque()
        pool = ThreadPoolExecutor(self._in_flight)
        try:
            for batch in batches:
                pending.append(pool.submit(self._predict, *paired_texts(*batch)))
                if len(pending) == self._in_flight:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def status(self) -> dict[int, str]:
        """The state of each version, such as `{1: "AVAILABLE"}`."""
        stub = model_service_pb2_grpc.ModelServiceStub(self._channel)
        request = get_model_status_pb2.GetModelStatusRequest(model_spec=self._spec)
        name = get_model_status_pb2.ModelVersionStatus.State.Name
        versions = self._call(stub.GetModelStatus, request).model_version_status
        return {each.version: name(each.state) for each in versions}

    def metadata(self) -> dict[str, dict[str, dict[str, str]]]:
        """Each signature's `inputs` and `outputs`, with their types and shapes."""
        request = get_model_metadata_pb2.GetModelMetadataRequest(
            model_spec=self._spec, metadata_field=["signature_def"]
        )
        signatures = get_model_metadata_pb2.SignatureDefMap()
        reply = self._call(self._predictions.GetModelMetadata, request)
        reply.metadata["signature_def"].Unpack(signatures)
        return {
            name: {"inputs": _describe(signature.inputs), "outputs": _describe(signature.outputs)}
            for name, signature in sorted(signatures.signature_def.items())
            if not name.startswith("__")
        }

    def close(self) -> None:
        self._closed.set()
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _predict(self, texts_a: list[str], texts_b: list[str]) -> Predictions:
        request = predict_pb2.PredictRequest(model_spec=self._spec)
        for name, texts in (("text_a", texts_a), ("text_b", texts_b)):
            tensor = request.inputs[name]
            tensor.dtype = tf.string.as_datatype_enum
            tensor.tensor_shape.dim.add(size=len(texts))
            tensor.string_val.extend(text.encode("utf-8", "surrogatepass") for text in texts)
        outputs = self._call(self._predictions.Predict, request).outputs
        if lacking := [name for name in _OUTPUTS if name not in outputs]:
            raise InputError(
                f"signature {self._spec.signature_name!r} of {self._title} does not return "
                f"{', '.join(lacking)}. Use serving_default of a model from `pwim export`."
            )
        arrays = {name: tf.make_ndarray(outputs[name]) for name in _OUTPUTS}
        if any(array.shape[:1] != (len(texts_a),) for array in arrays.values()):
            raise PwimError(f"{self._server} did not return one answer for each pair.")
        if arrays["label"].dtype == object:
            arrays["label"] = np.array([name.decode() for name in arrays["label"]], object)
        return Predictions(**arrays)

    def _call(self, method: Callable[..., Any], request: Any) -> Any:
        attempt = 0
        while True:
            try:
                return method(request, timeout=self._timeout)
            except grpc.RpcError as error:
                # The jitter keeps many clients from coming back at the same instant.
                wait = min(_FIRST_WAIT * 2**attempt, _LONGEST_WAIT) * random.uniform(0.75, 1.25)
                give_up = error.code() not in _RETRYABLE or attempt == self._retries
                if give_up or self._closed.wait(wait):
                    raise self._explain(error) from None
                attempt += 1

    def _explain(self, error: grpc.RpcError) -> PwimError:
        code, said, codes = error.code(), error.details(), grpc.StatusCode
        if code == codes.UNAVAILABLE:
            return PwimError(
                f"cannot reach {self._server} ({said}). Check that the server is up, that this is "
                "its gRPC port, and that both sides agree on TLS."
            )
        if code == codes.DEADLINE_EXCEEDED:
            return PwimError(
                f"{self._server} did not answer within {self._timeout:g} s. "
                "Raise --timeout, or lower --batch-size."
            )
        if code == codes.NOT_FOUND:
            return InputError(f"{self._server} has no {self._title} ({said}). Check --model.")
        if code in (codes.INVALID_ARGUMENT, codes.FAILED_PRECONDITION):
            return InputError(
                f"{self._server} refused signature {self._spec.signature_name!r} of {self._title} "
                f"({said}). `pwim query --status` lists its versions and signatures."
            )
        return PwimError(f"{self._server} failed with {code.name}: {said}")


def _describe(tensors: Any) -> dict[str, str]:
    return {
        name: f"{tf.as_dtype(info.dtype).name}{[axis.size for axis in info.tensor_shape.dim]}"
        for name, info in sorted(tensors.items())
    }
