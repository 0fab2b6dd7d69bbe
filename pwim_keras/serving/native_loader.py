"""Runs a SavedModel through TensorFlow's C++ loader, the one that TF Serving uses.

This is a script, for a process that never imports `tensorflow`: Python's loader accepts exports
that a server refuses. It needs the standard library alone, so it also runs beside an older
TensorFlow. It reads JSON on standard input,

    {"export": path, "calls": [{"inputs": {tensor name: [hex strings]}, "output": tensor name}]}

and writes each call's float32 output as a JSON list of lists. An output of strings is left empty.
"""

import ctypes
import importlib.util
import json
import sys
from ctypes import POINTER, c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

# How the wheels end the names of TensorFlow's own libraries, and of a library of ops.
_CORE, _OPS = (".2.dylib", ".dylib") if sys.platform == "darwin" else (".so.2", ".so")
_TF_STRING, _TSTRING_BYTES = 7, 24
_POINTER = c_void_p
_PROTOTYPES: dict[str, tuple[Any, list[Any]]] = {
    "TF_NewStatus": (_POINTER, []),
    "TF_GetCode": (c_int, [_POINTER]),
    "TF_Message": (c_char_p, [_POINTER]),
    "TF_LoadLibrary": (_POINTER, [c_char_p, _POINTER]),
    "TF_NewGraph": (_POINTER, []),
    "TF_NewSessionOptions": (_POINTER, []),
    "TF_LoadSessionFromSavedModel": (
        _POINTER,
        [_POINTER, _POINTER, c_char_p, POINTER(c_char_p), c_int, _POINTER, _POINTER, _POINTER],
    ),
    "TF_GraphOperationByName": (_POINTER, [_POINTER, c_char_p]),
    "TF_AllocateTensor": (_POINTER, [c_int, POINTER(c_int64), c_int, c_size_t]),
    "TF_TensorData": (_POINTER, [_POINTER]),
    "TF_TensorElementCount": (c_int64, [_POINTER]),
    "TF_TensorType": (c_int, [_POINTER]),
    "TF_StringInit": (None, [_POINTER]),
    "TF_StringCopy": (None, [_POINTER, c_char_p, c_size_t]),
    "TF_SessionRun": (
        None,
        [_POINTER] * 4 + [c_int, _POINTER, _POINTER, c_int, _POINTER, c_int, _POINTER, _POINTER],
    ),
}


class _Port(ctypes.Structure):
    _fields_ = (("operation", c_void_p), ("index", c_int))


class _Runtime:
    def __init__(self) -> None:
        core = _package("tensorflow")
        ctypes.CDLL(str(core / f"libtensorflow_framework{_CORE}"), ctypes.RTLD_GLOBAL)
        self.api = ctypes.CDLL(str(core / f"libtensorflow_cc{_CORE}"), ctypes.RTLD_GLOBAL)
        for name, (result, arguments) in _PROTOTYPES.items():
            function = getattr(self.api, name)
            function.restype, function.argtypes = result, arguments
        self.status = self.api.TF_NewStatus()
        # Only libraries whose ops every server links, so that any other text op fails here.
        for name in ("normalize_ops", "wordpiece_tokenizer", "sentencepiece_tokenizer"):
            text_ops = _package("tensorflow_text") / f"python/ops/_{name}{_OPS}"
            self._checked(self.api.TF_LoadLibrary(bytes(text_ops), self.status))

    def load(self, export: Path) -> None:
        self.graph, options = self.api.TF_NewGraph(), self.api.TF_NewSessionOptions()
        tags = (c_char_p * 1)(b"serve")
        self.session = self._checked(
            self.api.TF_LoadSessionFromSavedModel(
                options, None, bytes(export), tags, 1, self.graph, None, self.status
            )
        )

    def run(self, inputs: dict[str, list[str]], output: str) -> list[float]:
        count = len(inputs)
        ports = (_Port * count)(*map(self._port, inputs))
        tensors = (c_void_p * count)(*map(self._strings, inputs.values()))
        wanted, result = (_Port * 1)(self._port(output)), (c_void_p * 1)()
        feeds, fetches = (ports, tensors, count), (wanted, result, 1)
        self._checked(
            self.api.TF_SessionRun(self.session, None, *feeds, *fetches, None, 0, None, self.status)
        )
        if self.api.TF_TensorType(result[0]) == _TF_STRING:
            return []
        size = self.api.TF_TensorElementCount(result[0])
        return list((c_float * size).from_address(self.api.TF_TensorData(result[0]) or 0))

    def _port(self, name: str) -> _Port:
        operation, index = name.split(":")
        return _Port(self.api.TF_GraphOperationByName(self.graph, operation.encode()), int(index))

    def _strings(self, texts: list[str]) -> int:
        size = len(texts)
        tensor = self.api.TF_AllocateTensor(
            _TF_STRING, (c_int64 * 1)(size), 1, size * _TSTRING_BYTES
        )
        for place, text in enumerate(map(bytes.fromhex, texts)):
            slot = self.api.TF_TensorData(tensor) + place * _TSTRING_BYTES
            self.api.TF_StringInit(slot)
            self.api.TF_StringCopy(slot, text, len(text))
        return tensor

    def _checked(self, result: Any) -> Any:
        if self.api.TF_GetCode(self.status):
            raise RuntimeError(self.api.TF_Message(self.status).decode(errors="replace"))
        return result


def _package(name: str) -> Path:
    found = importlib.util.find_spec(name)
    if found is None or found.origin is None:
        raise OSError(f"{name} is not installed")
    return Path(found.origin).parent


def main() -> int:
    job = json.load(sys.stdin)
    try:
        runtime = _Runtime()
        runtime.load(Path(job["export"]))
        print(json.dumps([runtime.run(call["inputs"], call["output"]) for call in job["calls"]]))
    except (OSError, RuntimeError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
