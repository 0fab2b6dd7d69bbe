import ctypes
import runpy
import sys
from pathlib import Path
from unittest.mock import MagicMock

from pwim_keras.serving import native_loader


def test_on_macos_it_opens_the_libraries_that_those_wheels_have(monkeypatch):
    library = MagicMock()
    library.return_value.TF_GetCode.return_value = 0
    with monkeypatch.context() as patch:
        patch.setattr(ctypes, "CDLL", library)
        patch.setattr(sys, "platform", "darwin")
        runpy.run_path(native_loader.__file__)["_Runtime"]()
    opened = [Path(call.args[0]).name for call in library.call_args_list]
    assert opened == ["libtensorflow_framework.2.dylib", "libtensorflow_cc.2.dylib"]
    of_text = [call.args[0] for call in library.return_value.TF_LoadLibrary.call_args_list]
    assert of_text[0].endswith(b"/_normalize_ops.dylib")
    assert all(path.endswith(b".dylib") for path in of_text)
