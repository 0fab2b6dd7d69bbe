"""The checks that an export passes before it gets a version number."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2

from pwim_keras.errors import PwimError
from pwim_keras.serving import native_loader
from pwim_keras.serving.probes import Request

# A stock server links TensorFlow's core ops, and a few of tensorflow-text's.
_LINKED_TEXT_OPS = {"CaseFoldUTF8", "NormalizeUTF8", "WordpieceTokenizeWithOffsets"}
_LINKED_TEXT_OPS |= {"SentencepieceOp", "SentencepieceTokenizeWithOffsetsOp"}
# Core ops that it cannot run all the same: XLA is off, a CPU has no cuDNN, and there is no Python.
_UNSERVABLE = ("Xla", "_Xla", "Cudnn", "PyFunc", "EagerPyFunc")
_FETCHED = {"align": "cosine", "fields": "left", "record": "text"}


def read_meta_graph(export: Path) -> meta_graph_pb2.MetaGraphDef:
    saved = saved_model_pb2.SavedModel.FromString((export / "saved_model.pb").read_bytes())
    return saved.meta_graphs[0]


def unservable_ops(export: Path) -> set[str]:
    graph = read_meta_graph(export).graph_def
    functions = graph.library.function
    nodes = [*graph.node, *(node for function in functions for node in function.node_def)]
    found = {
        node.op
        for node in nodes
        if node.op.startswith(_UNSERVABLE)
        or not (hasattr(tf.raw_ops, node.op) or node.op in _LINKED_TEXT_OPS)
    }
    for item in (*nodes, *functions):
        if "_XlaMustCompile" in item.attr and item.attr["_XlaMustCompile"].b:
            found.add("a function compiled with XLA")
    return found


def run_natively(
    export: Path, requests: Sequence[Request], python: str = sys.executable
) -> list[np.ndarray]:
    """Each request's float output, flat, from the C++ libraries that `python` has installed."""
    signatures = read_meta_graph(export).signature_def
    calls = [
        {
            "inputs": {
                signatures[name].inputs[key].name: [text.hex() for text in texts]
                for key, texts in inputs.items()
            },
            "output": signatures[name].outputs[_FETCHED.get(name.split("_")[0], "score")].name,
        }
        for name, inputs in requests
    ]
    done = subprocess.run(
        [python, "-P", native_loader.__file__],
        input=json.dumps({"export": str(export), "calls": calls}),
        capture_output=True,
        text=True,
        errors="replace",
        env={**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", "CUDA_VISIBLE_DEVICES": "-1"},
    )
    cause = done.stderr.strip()[-600:] or f"exit status {done.returncode}"
    if done.returncode:
        raise PwimError(f"TensorFlow's C++ loader refused the export: {cause}")
    return [np.array(values, np.float32) for values in json.loads(done.stdout.splitlines()[-1])]
