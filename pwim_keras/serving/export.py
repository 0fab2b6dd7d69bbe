"""From a run to the next numbered version of a SavedModel."""

import os
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from pwim_keras import runs
from pwim_keras.api import engines
from pwim_keras.atomic import PARTIAL_SUFFIX, remove_stale
from pwim_keras.data.records import record_of_cells
from pwim_keras.errors import InputError, PwimError
from pwim_keras.progress import Progress
from pwim_keras.runs.scorer import Scorer
from pwim_keras.serving import verification
from pwim_keras.serving.probes import PAIRS, Request, probe_columns, probe_requests
from pwim_keras.serving.signatures import build_archive
from pwim_keras.wording import option

TOLERANCE = 1e-5


@dataclass(frozen=True)
class Export:
    """A published version.

    Attributes:
        difference: The largest gap between its scores and `Matcher`'s, on the probe pairs.
    """

    path: Path
    difference: float


def export(run: str | Path | runs.Run, to: str | Path, progress: Progress | None = None) -> Export:
    """Check the model of `run` as a server would load it, and publish it as `to/<next version>`.

    Raises `PwimError`, and publishes nothing, if a check fails.
    """
    opened, base = run if isinstance(run, runs.Run) else runs.open_run(run), Path(to)
    scorer, note = engines.opened(opened).shareable()
    if (base / "saved_model.pb").exists():
        raise InputError(
            f"{base} is itself a version. Give {option('to')} the folder that holds versions."
        )
    # A server loads the highest number within a second, whole or not, and ignores other names.
    thread = threading.current_thread()
    name = "version" if thread is threading.main_thread() else f"version-{thread.ident}"
    staging = base / f".{name}.{os.getpid()}{PARTIAL_SUFFIX}"
    try:
        remove_stale(base / name)
        staging.mkdir(parents=True)
    except OSError as error:
        raise InputError(
            f"cannot write in {base}: {error.strerror}. Give another {option('to')}."
        ) from None
    try:
        # A GPU's rounding differs from that of the CPU which checks the export.
        with tf.device("CPU"):
            build_archive(scorer).write_out(str(staging), verbose=False)
            requests = probe_requests(opened.vocabulary.fields)
            _write_warm_up(staging, requests)
            difference = _verify(staging, requests, scorer)
        if note:
            (progress or Progress()).warn(note)
        return Export(_publish(staging), difference)
    except tf.errors.OpError as error:
        raise PwimError(f"the export failed, and nothing was published: {error.message}") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _write_warm_up(staging: Path, requests: list[Request]) -> None:
    (staging / "assets.extra").mkdir()
    with tf.io.TFRecordWriter(str(staging / "assets.extra/tf_serving_warmup_requests")) as writer:
        for signature, inputs in requests:
            # A server with batching on sends warm-up through its batcher, which refuses inputs of
            # unequal length, and one refused record fails the whole load.
            size = min(map(len, inputs.values()))
            log = prediction_log_pb2.PredictionLog()
            log.predict_log.request.model_spec.signature_name = signature
            for name, texts in inputs.items():
                log.predict_log.request.inputs[name].CopyFrom(tf.make_tensor_proto(texts[:size]))
            writer.write(log.SerializeToString())


def _verify(staging: Path, requests: list[Request], scorer: Scorer) -> float:
    if ops := verification.unservable_ops(staging):
        raise PwimError(
            f"a stock server cannot run {', '.join(sorted(ops))}, so nothing was published."
        )
    results = verification.run_natively(staging, requests)
    sides = [list(side) for side in zip(*PAIRS, strict=True)]
    difference = float(np.abs(results[0] - scorer.predict((sides[0], sides[1])).score).max())
    if count := len(scorer.fields):
        columns = probe_columns(count)
        a, b = (
            list(map(record_of_cells, zip(*half, strict=True)))
            for half in (columns[:count], columns[count:])
        )
        difference = max(
            difference, float(np.abs(results[-1] - scorer.predict((a, b)).score).max())
        )
    # float32 cannot hold a similarity out of 100 to five decimals.
    allowed = TOLERANCE * max(1, abs(scorer.record.task.low), abs(scorer.record.task.high))
    if not (difference <= allowed and all(np.isfinite(result).all() for result in results)):
        raise PwimError(
            f"the export's scores differ from Python's by {difference:.1e}, so nothing was "
            "published."
        )
    return difference


def _publish(staging: Path) -> Path:
    for file in filter(Path.is_file, staging.rglob("*")):
        with file.open("rb+") as stream:
            os.fsync(stream.fileno())
    while True:
        names = [path.name for path in staging.parent.iterdir()]
        taken = [int(name) for name in names if name.isascii() and name.isdigit()]
        version = staging.with_name(str(max(taken, default=0) + 1))
        try:
            return staging.rename(version)
        except OSError:
            if not version.exists():  # else another export took the number first
                raise
