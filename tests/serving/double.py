"""A test double of TF Serving: its official services over a real export, with faults on demand."""

import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import tensorflow as tf
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    get_model_status_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)

from pwim_keras.serving.verification import read_meta_graph

Code = grpc.StatusCode


class Double(
    prediction_service_pb2_grpc.PredictionServiceServicer,
    model_service_pb2_grpc.ModelServiceServicer,
):
    """`fault(number, context)` runs before each prediction, and may abort or hold it."""

    def __init__(self, export, loaded, credentials=None):
        self.export, self.loaded, self.version = export, loaded, int(export.name)
        self.requests, self.fault, self._lock = [], lambda number, context: None, threading.Lock()
        self.server = grpc.server(
            ThreadPoolExecutor(8), options=[("grpc.max_receive_message_length", -1)]
        )
        prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(self, self.server)
        model_service_pb2_grpc.add_ModelServiceServicer_to_server(self, self.server)
        if credentials is None:
            port = self.server.add_insecure_port("127.0.0.1:0")
        else:
            port = self.server.add_secure_port("127.0.0.1:0", credentials)
        self.address = f"127.0.0.1:{port}"
        self.server.start()

    def Predict(self, request, context):
        with self._lock:
            self.requests.append(request)
            number = len(self.requests)
        self.fault(number, context)
        self._find(request.model_spec, context)
        name = request.model_spec.signature_name or "serving_default"
        if name not in self.loaded.signatures:
            context.abort(Code.FAILED_PRECONDITION, f'Serving signature key "{name}" not found.')
        signature = self.loaded.signatures[name]
        if set(request.inputs) != set(signature.structured_input_signature[1]):
            context.abort(Code.INVALID_ARGUMENT, "input tensor alias not found in signature")
        inputs = {
            key: tf.constant(list(t.string_val), tf.string) for key, t in request.inputs.items()
        }
        outputs = {
            key: tf.make_tensor_proto(t.numpy(), t.dtype) for key, t in signature(**inputs).items()
        }
        return predict_pb2.PredictResponse(outputs=outputs)

    def GetModelMetadata(self, request, context):
        self._find(request.model_spec, context)
        signatures = read_meta_graph(self.export).signature_def
        reply = get_model_metadata_pb2.GetModelMetadataResponse()
        reply.metadata["signature_def"].Pack(
            get_model_metadata_pb2.SignatureDefMap(signature_def=signatures)
        )
        return reply

    def GetModelStatus(self, request, context):
        self._find(request.model_spec, context)
        status = {"version": self.version, "state": "AVAILABLE"}
        return get_model_status_pb2.GetModelStatusResponse(model_version_status=[status])

    def _find(self, spec, context):
        if spec.version_label not in ("", "stable"):
            context.abort(Code.INVALID_ARGUMENT, "Unrecognized servable version label")
        if spec.name != "pwim" or spec.version.value not in (0, self.version):
            context.abort(Code.NOT_FOUND, "Servable not found for request")
