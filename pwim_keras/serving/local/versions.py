"""The newest versions in a folder, loaded and kept in step with it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_text  # noqa: F401  (registers the op that an export's tokenizer uses)
from tensorflow_serving.apis import prediction_log_pb2

from pwim_keras.data.records import Field, of_signature
from pwim_keras.lexical.token_rules import DEFAULT_MAX_TOKENS
from pwim_keras.serving.local.batching import Batcher
from pwim_keras.serving.local.site import version_folders
from pwim_keras.serving.verification import read_meta_graph

_LOG = logging.getLogger("pwim_keras")
# The one before the newest stays, so that a client which pinned it can finish.
_KEPT = 2
_WARMED = ("serving_default", "records")


class Model:
    """One version, loaded and warmed up."""

    def __init__(self, path: Path) -> None:
        self.signature_defs = dict(read_meta_graph(path).signature_def)
        with tf.device("CPU"):
            self._loaded = tf.saved_model.load(str(path))
        self.inputs = {
            name: sorted(self.signature_defs[name].inputs) for name in self._loaded.signatures
        }
        self.max_tokens = DEFAULT_MAX_TOKENS
        if align := self.signature_defs.get("align"):
            self.max_tokens = align.outputs["partner"].tensor_shape.dim[1].size
        warm_up = path / "assets.extra/tf_serving_warmup_requests"
        for record in tf.data.TFRecordDataset(str(warm_up)) if warm_up.exists() else ():
            log = prediction_log_pb2.PredictionLog.FromString(record.numpy())
            request = log.predict_log.request
            inputs = {name: tensor.string_val for name, tensor in request.inputs.items()}
            # Each signature takes seconds, in which a new version would not be served.
            if (name := request.model_spec.signature_name or "serving_default") in _WARMED:
                self._run(name, inputs)
        self._batcher, self.fields = Batcher(self._run), tuple[Field, ...]()
        if "fields" in self.inputs:
            self.fields = of_signature(self._run("fields", {"ask": [b""]}))

    def run(self, signature: str, inputs: Mapping[str, Sequence[bytes]]) -> dict[str, np.ndarray]:
        return self._batcher.run(signature, inputs)

    def _run(self, signature: str, inputs: Mapping[str, Sequence[bytes]]) -> dict[str, np.ndarray]:
        with tf.device("CPU"):
            tensors = {name: tf.constant(list(texts), tf.string) for name, texts in inputs.items()}
            outputs = self._loaded.signatures[signature](**tensors)
        return {name: tensor.numpy() for name, tensor in outputs.items()}


@dataclass(frozen=True)
class Version:
    """A model, or why there is none, with the state of the files that it was read from."""

    model: Model | None
    error: str = ""
    files: Any = None


class Versions:
    """`current` is replaced and never changed, so that other threads can read it."""

    def __init__(self, base: Path) -> None:
        self._base = base
        self.current: dict[int, Version] = {}

    def refresh(self) -> None:
        """Load what is new or has changed, and drop what is old or gone."""
        found: dict[int, Version] = {}
        try:
            for number, path in sorted(version_folders(self._base).items(), reverse=True):
                if len(available(found)) == _KEPT:
                    break
                known, files = self.current.get(number), _files(path)
                found[number] = known if known and known.files == files else _load(path, files)
        except OSError:
            return  # files are being moved; the next look will tell
        before = available(self.current)
        if before and not available(found):
            # An old model is better than none. A failure is noted, so that it is not repeated.
            newest = max(before)
            found[newest] = replace(found.get(newest, self.current[newest]), model=before[newest])
        previous, self.current = self.current, found
        if available(found):  # or else there is no server yet, and whoever starts it will say why
            _report(previous, found)


def available(versions: Mapping[int, Version]) -> dict[int, Model]:
    return {number: each.model for number, each in versions.items() if each.model}


def _report(before: Mapping[int, Version], after: Mapping[int, Version]) -> None:
    old, new = available(before), available(after)
    for number, version in after.items():
        if version.error and (number not in before or before[number].files != version.files):
            _LOG.warning("Version %d cannot be loaded: %s", number, version.error)
        elif number in new and new[number] is not old.get(number):
            _LOG.info("Version %d is ready.", number)
    for number in old.keys() - new.keys():
        _LOG.info("Version %d is no longer served.", number)


def _files(path: Path) -> dict[Path, tuple[int, int]]:
    """A version that failed while it was being copied is tried again when this has changed."""
    stats = {file: file.lstat() for file in path.rglob("*")}
    return {file: (stat.st_size, stat.st_mtime_ns) for file, stat in stats.items()}


def _load(path: Path, files: Any) -> Version:
    try:
        return Version(Model(path), files=files)
    except Exception as error:  # damaged files raise almost anything
        return Version(None, " ".join(str(error).split())[:300] or type(error).__name__, files)
