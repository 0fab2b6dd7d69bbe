"""A test double of TF Serving: the local server's calls, with the faults of the real one."""

import threading
from contextlib import contextmanager
from pathlib import Path

import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from pwim_keras.serving.local.grpc_api import Servicer, grpc_server
from pwim_keras.serving.local.rest_api import RestServer
from pwim_keras.serving.local.service import Code, Refusal, Service
from pwim_keras.serving.local.site import Site

FULL_QUEUE = "The batch scheduling queue to which this task was submitted is full"


class Double(Service):
    """As the files in `export/` run it, with batching on.

    Attributes:
        threads: gRPC calls at once. The real default on two CPUs is 8.
        queue: Predictions at once, over either API.
        labels: The version that each label stands for.
        fault: Runs before each prediction with its number, and may refuse or hold it.
        requests: The predictions that got a thread.
        busy, most_busy, refused: gRPC threads in use, now and at most, and calls that found none.
    """

    def __init__(self, versions, credentials=None):
        super().__init__(Site(Path(), "pwim", "127.0.0.1", 0, 0), versions)
        self.threads, self.queue, self.labels = 256, 512, {}
        self.fault, self.requests = lambda number: None, []
        self.busy = self.most_busy = self.refused = self._queued = 0
        self._lock, self._open_batch = threading.Lock(), threading.Event()

        self.server = grpc_server(_Threads(self), threads=300)
        if credentials is None:
            self.port = self.server.add_insecure_port("127.0.0.1:0")
        else:
            self.port = self.server.add_secure_port("127.0.0.1:0", credentials)
        self.address = f"127.0.0.1:{self.port}"
        self.server.start()
        self._rest = RestServer(self)
        self.rest_port = self._rest.server_address[1]
        threading.Thread(target=self._rest.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._open_batch.set()
        self.server.stop(0)
        self._rest.shutdown()
        self._rest.server_close()

    def find(self, spec):
        if spec.version_label:
            if spec.name != "pwim" or spec.version_label not in self.labels:
                raise Refusal(f"Unrecognized servable version label: {spec.version_label}")
            spec = type(spec)(name=spec.name, version={"value": self.labels[spec.version_label]})
        return super().find(spec)

    def predict(self, request):
        if request.model_spec.signature_name == "lookup":
            raise Refusal('Serving signature key "lookup" not found.', Code.FAILED_PRECONDITION)
        sizes = {len(tensor.string_val) for tensor in request.inputs.values()}
        if len(sizes) > 1:
            raise Refusal("Batching session Run() input tensors must have equal 0th-dimension size")
        if max(sizes) > 512:
            raise Refusal(f"Task size {max(sizes)} is larger than maximum input batch size 512")
        with self._lock:
            self.requests.append(request)
            number, batch = len(self.requests), self._open_batch
            if self._queued >= self.queue:
                raise Refusal(FULL_QUEUE, Code.UNAVAILABLE)
            self._queued += 1
            if max(sizes):
                self._open_batch = threading.Event()
                batch.set()
        try:
            batch.wait()  # a batch starts only once it has a row
            self.fault(number)
            return super().predict(request)
        finally:
            with self._lock:
                self._queued -= 1

    @contextmanager
    def thread(self, context):
        with self._lock:
            if self.busy >= self.threads:
                self.refused += 1
                context.abort(Code.RESOURCE_EXHAUSTED, "")
            self.busy += 1
            self.most_busy = max(self.most_busy, self.busy)
        try:
            yield
        finally:
            with self._lock:
                self.busy -= 1


class _Threads(Servicer):
    def answer(self, call, request, context):
        with self._service.thread(context):
            return super().answer(call, request, context)


def warm_up_requests(version):
    """Each signature and its inputs, as the real server reads them when it loads a version."""
    for record in tf.data.TFRecordDataset(str(version / "assets.extra/tf_serving_warmup_requests")):
        request = prediction_log_pb2.PredictionLog.FromString(record.numpy()).predict_log.request
        inputs = {key: list(tensor.string_val) for key, tensor in request.inputs.items()}
        assert len(set(map(len, inputs.values()))) == 1  # or a batching server would not load it
        yield request.model_spec.signature_name, inputs


def refuse(code, message=""):
    raise Refusal(message, code)
