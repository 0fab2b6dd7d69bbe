"""The least a gRPC client needs. It uses `tensorflow-serving-api` and not this package.

python client.py localhost:8500 "cant log in" "Login fails!"
"""

import sys

import grpc
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc


def main(server: str, text_a: str, text_b: str) -> None:
    request = predict_pb2.PredictRequest()
    request.model_spec.name = "pwim"
    request.inputs["text_a"].CopyFrom(tf.make_tensor_proto([text_a], tf.string))
    request.inputs["text_b"].CopyFrom(tf.make_tensor_proto([text_b], tf.string))
    with grpc.insecure_channel(server) as channel:
        reply = prediction_service_pb2_grpc.PredictionServiceStub(channel).Predict(request, 10)
    print(*(tf.make_ndarray(reply.outputs[name])[0] for name in ("score", "label")))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
