"""The local server's calls over gRPC."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from tensorflow_serving.apis import model_service_pb2_grpc, prediction_service_pb2_grpc

from pwim_keras.serving.local.service import MAX_BYTES, Refusal, Service

# A call needs a thread to wait in for its batch. More calls than that get RESOURCE_EXHAUSTED.
_THREADS = 64
_OPTIONS = (
    ("grpc.max_receive_message_length", MAX_BYTES),
    ("grpc.so_reuseport", 0),  # or two servers would share a port, and each get some of the calls
)


class Servicer(
    prediction_service_pb2_grpc.PredictionServiceServicer,
    model_service_pb2_grpc.ModelServiceServicer,
):
    def __init__(self, service: Service) -> None:
        self._service = service

    def Predict(self, request: Any, context: grpc.ServicerContext) -> Any:
        return self.answer(self._service.predict, request, context)

    def GetModelStatus(self, request: Any, context: grpc.ServicerContext) -> Any:
        return self.answer(self._service.status, request, context)

    def GetModelMetadata(self, request: Any, context: grpc.ServicerContext) -> Any:
        return self.answer(self._service.metadata, request, context)

    def answer(self, call: Callable[[Any], Any], request: Any, context: Any) -> Any:
        try:
            # gRPC's public interface leaves out the authority, which is its Host.
            host = context._rpc_event.call_details.host.decode(errors="replace")
            self._service.admit(host, dict(context.invocation_metadata()).get("origin"))
            return call(request)
        except Refusal as refusal:
            context.abort(refusal.code, str(refusal))


def grpc_server(servicer: Servicer, threads: int = _THREADS) -> grpc.Server:
    """A server that has no port yet."""
    server = grpc.server(
        ThreadPoolExecutor(threads), options=_OPTIONS, maximum_concurrent_rpcs=threads
    )
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(servicer, server)
    model_service_pb2_grpc.add_ModelServiceServicer_to_server(servicer, server)
    return server
