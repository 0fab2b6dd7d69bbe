"""A gRPC client for an export on TF Serving, or on the local server."""

import json
import random
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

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

from pwim_keras.blocking.nearest import TO_RANK
from pwim_keras.blocking.pool import Pool
from pwim_keras.data.given import as_texts, is_table, paired_texts
from pwim_keras.data.records import Field, of_signature
from pwim_keras.errors import InputError, PwimError
from pwim_keras.evaluation.predictions import Predictions
from pwim_keras.execution.workers import Workers
from pwim_keras.matching import ranking
from pwim_keras.matching.candidates import across
from pwim_keras.matching.members import Known
from pwim_keras.matching.pair_scores import require_counts
from pwim_keras.progress import Progress
from pwim_keras.serving import failures
from pwim_keras.serving.channel import open_channel
from pwim_keras.serving.throttle import Throttle
from pwim_keras.tables.memory import native
from pwim_keras.tables.table import cell_text
from pwim_keras.wording import option

_FIRST_WAIT, _LONGEST_WAIT = 0.25, 8.0
_OUTPUTS = ("score", "label", "probabilities", "cut")

# A signature's inputs by name, each with one text for every pair.
_Inputs = Mapping[str, Sequence[str]]


class Client(ExitStack):
    """Scores pairs of texts or records on a server, as `Matcher` does in the process.

    Args:
        server: `HOST:PORT` of the server's gRPC API.
        model: The name that the server knows the model by.
        version, version_label: Which version to ask. By default the highest that is loaded.
        signature: A signature with the inputs and outputs of `serving_default`.
        batch_size: Pairs in a request.
        in_flight: Requests of one call that may wait for an answer at once. While the server is
            overloaded, the client sends fewer.
        timeout: Seconds that one attempt may take.
        retries: Further attempts, after growing waits, while the server cannot be reached. An
            overloaded one is tried until it has answered nothing for `retries * timeout` seconds.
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
        super().__init__()
        if version is not None and version_label is not None:
            raise InputError(f"give {option('version')} or {option('version_label')}, not both.")
        if not (batch_size >= 1 and in_flight >= 1 and timeout > 0 and retries >= 0):
            raise InputError(
                f"{option('batch_size')}, {option('in_flight')} and {option('timeout')} must be "
                f"above 0, and {option('retries')} 0 or more."
            )
        self._server, self._timeout, self._retries = server, timeout, retries
        self._batch_size, self._in_flight = batch_size, in_flight
        self._spec = model_pb2.ModelSpec(
            name=model, signature_name=signature, version_label=version_label
        )
        if version is not None:
            self._spec.version.value = version
        self._channel = open_channel(server, tls, ca_file, cert_file, key_file)
        self._predictions = prediction_service_pb2_grpc.PredictionServiceStub(self._channel)
        self._throttle, self._closed = Throttle(), threading.Event()
        self.enter_context(self._channel)
        self.callback(self._closed.set)
        # The number of probabilities, and whether labels are names, come with the first answer.
        self._nothing = Predictions(
            score=np.empty(0, np.float32),
            label=np.empty(0, np.int64),
            probabilities=np.empty((0, 0), np.float32),
            cut=np.empty(0, bool),
        )

    def score(self, texts_a: Any, texts_b: Any) -> np.ndarray:
        return self.predict(texts_a, texts_b).score

    def predict(self, texts_a: Any, texts_b: Any) -> Predictions:
        return self._in_batches(self._inputs(texts_a, texts_b))

    def stream(self, batches: Iterable[tuple[Any, Any]]) -> Iterator[Predictions]:
        """Send each `(texts_a, texts_b)` as one request, and yield the answers in order."""
        return self._answers(self._inputs(*batch) for batch in batches)

    def rank(
        self,
        query: Any,
        candidates: Any,
        k: int = ranking.BEST,
        *,
        shortlist: int = TO_RANK,
    ) -> list[ranking.Match]:
        """The `k` candidates that match `query` best, best first, as `Matcher.rank` finds them.

        They are sent as pairs, since a server that batches refuses the export's `rank` signature.
        """
        require_counts(k=k, shortlist=shortlist)
        fields = self._fields_for([query], candidates)
        asked = Pool(as_texts([query], "query", fields))
        offered = Pool(as_texts(candidates, "candidates", fields, "right"))
        found = across(asked, offered, max(shortlist, k), Progress(), Workers())
        others = [offered.texts[at] for at in found.pairs[1]]
        answer = self.predict(asked.texts * len(others), others)
        if answer.label.dtype == object:
            raise InputError(
                "this model predicts classes, so it has no score for a match. Train a run on "
                "yes/no or similarity labels."
            )
        return ranking.best(asked, offered, found, answer.score, k)[0]

    def lookup(
        self, row: Any, k: int = ranking.BEST, threshold: float | None = None
    ) -> list[Known]:
        """The rows that match a text or a dict, best first, from `pwim serve --index`.

        Fields may be left out. By default a match is what the model labels as one.
        """
        asked = {"row": row.to_dict() if hasattr(row, "to_dict") else row, "k": k}
        body = json.dumps(asked | {"threshold": threshold}, default=lambda x: cell_text(native(x)))
        (answer,) = self._run("lookup", {"request": [body]})["answer"]
        return [Known(**each) for each in json.loads(answer)["matches"]]

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        """Of the served model, in order, if it was trained on records."""
        if "fields" not in self.metadata():
            return ()
        return of_signature(self._run("fields", {"ask": [""]}))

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

    def _fields_for(self, *sources: Any) -> tuple[Field, ...]:
        """Only tables need the server to be asked."""
        return self.fields if any(map(is_table, sources)) else ()

    def _inputs(self, texts_a: Any, texts_b: Any) -> _Inputs:
        texts = paired_texts(texts_a, texts_b, self._fields_for(texts_a, texts_b))
        return dict(zip(("text_a", "text_b"), texts, strict=True))

    def _in_batches(self, inputs: _Inputs) -> Predictions:
        size = self._batch_size
        if 0 < _rows(inputs) <= size:  # one request needs no thread
            return self._predict(inputs, None)
        batches = (
            {name: texts[at : at + size] for name, texts in inputs.items()}
            for at in range(0, _rows(inputs) or 1, size)
        )
        return Predictions.joined(list(self._answers(batches)))

    def _answers(self, batches: Iterable[_Inputs]) -> Iterator[Predictions]:
        pending: deque[Future[Predictions] | None] = deque()
        pool, abandoned = ThreadPoolExecutor(self._in_flight, "pwim-client"), threading.Event()

        def oldest() -> Predictions:
            future = pending.popleft()
            return self._nothing if future is None else future.result()

        try:
            for inputs in batches:
                # A server that batches would hold an empty request, and a thread, unanswered.
                sent = pool.submit(self._predict, inputs, abandoned) if _rows(inputs) else None
                pending.append(sent)
                if len(pending) == self._in_flight:
                    yield oldest()
            while pending:
                yield oldest()
        finally:
            abandoned.set()
            pool.shutdown(wait=False, cancel_futures=True)

    def _run(
        self, signature: str, inputs: _Inputs, abandoned: threading.Event | None = None
    ) -> dict[str, np.ndarray]:
        request = predict_pb2.PredictRequest(model_spec=self._spec)
        request.model_spec.signature_name = signature
        for name, texts in inputs.items():
            tensor = request.inputs[name]
            tensor.dtype = tf.string.as_datatype_enum
            tensor.tensor_shape.dim.add(size=len(texts))
            tensor.string_val.extend(text.encode("utf-8", "surrogatepass") for text in texts)
        outputs = self._call(self._predictions.Predict, request, abandoned).outputs
        return {name: tf.make_ndarray(tensor) for name, tensor in outputs.items()}

    def _predict(self, inputs: _Inputs, abandoned: threading.Event | None) -> Predictions:
        outputs = self._run(self._spec.signature_name, inputs, abandoned)
        if lacking := [name for name in _OUTPUTS if name not in outputs]:
            raise InputError(
                f"signature {self._spec.signature_name!r} of {failures.title(self._spec)} does not "
                f"return {', '.join(lacking)}. Use serving_default of a model from `pwim export`."
            )
        arrays = {name: outputs[name] for name in _OUTPUTS}
        if any(array.shape[:1] != (_rows(inputs),) for array in arrays.values()):
            raise PwimError(f"{self._server} did not return one answer for each pair.")
        if arrays["label"].dtype == object:
            arrays["label"] = np.array([name.decode() for name in arrays["label"]], object)
        self._nothing = Predictions(**{name: array[:0].copy() for name, array in arrays.items()})
        return Predictions(**arrays)

    def _call(
        self, method: Callable[..., Any], request: Any, abandoned: threading.Event | None = None
    ) -> Any:
        started, retried = time.monotonic(), 0
        while True:
            try:
                with self._throttle.turn():
                    if self._closed.is_set() or (abandoned and abandoned.is_set()):
                        raise PwimError(f"the client of {self._server} has been closed.")
                    return method(request, timeout=self._timeout)
            except grpc.RpcError as error:
                # Losing a race for the server's threads is no fault, so it is not counted.
                unanswered = time.monotonic() - max(started, self._throttle.last_answer)
                if failures.is_overload(error) and unanswered < self._retries * self._timeout:
                    continue
                if not failures.is_absence(error) or retried == self._retries:
                    spec = request.model_spec
                    raise failures.explain(error, self._server, spec, self._timeout) from None
            # The jitter keeps many clients from coming back at the same instant.
            wait = min(_FIRST_WAIT * 2**retried, _LONGEST_WAIT) * random.uniform(0.75, 1.25)
            self._closed.wait(wait)
            retried += 1


def _rows(inputs: _Inputs) -> int:
    return len(next(iter(inputs.values())))


def _describe(tensors: Any) -> dict[str, str]:
    return {
        name: f"{tf.as_dtype(info.dtype).name}{[axis.size for axis in info.tensor_shape.dim]}"
        for name, info in sorted(tensors.items())
    }
