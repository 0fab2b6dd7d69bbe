"""Where a job's blocks are worked on: in this process, or on a Ray cluster."""

import logging
import os
import pickle
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pwim_keras.errors import InputError, PwimError
from pwim_keras.wording import option

# Of each function, what its tasks share. A worker unpacks it once, and keeps the latest.
_SHARED: dict[str, tuple[str, Any]] = {}
# Tasks of a lost node run again this often, which Ray sees to.
_RETRIES = 5


class Workers:
    def map(
        self, function: Callable[[Any, Any], Any], shared: Any, items: Iterable[Any]
    ) -> Iterator[Any]:
        """`function(shared, item)` for each item, in order. Only a few are taken ahead."""
        return (function(shared, item) for item in items)


class _Ray(Workers):
    def __init__(self, ray: Any) -> None:
        self._ray, self._task = ray, ray.remote(num_cpus=1, max_retries=_RETRIES)(_work)
        self._stored: dict[int, tuple[Any, str, list[Any]]] = {}

    def map(
        self, function: Callable[[Any, Any], Any], shared: Any, items: Iterable[Any]
    ) -> Iterator[Any]:
        ray, pending = self._ray, deque[Any]()
        if id(shared) not in self._stored:
            # Within a list, a reference is not fetched for every task. Ray's own packing would make
            # arrays read-only, which the index's search does not take.
            self._stored[id(shared)] = shared, uuid.uuid4().hex, [ray.put(pickle.dumps(shared))]
        for item in items:
            pending.append(self._task.remote(function, *self._stored[id(shared)][1:], item))
            while len(pending) > 2 * ray.cluster_resources().get("CPU", 1):
                yield self._result(pending.popleft())
        while pending:
            yield self._result(pending.popleft())

    def _result(self, reference: Any) -> Any:
        try:
            return self._ray.get(reference)
        except self._ray.exceptions.RayError as error:
            cause = str(getattr(error, "cause", error)).strip().rpartition("\n")[2]
            raise PwimError(
                f"a Ray task failed: {cause} Every node needs this version of pwim-keras."
            ) from error


def _work(function: Callable[[Any, Any], Any], token: str, reference: list[Any], item: Any) -> Any:
    import ray

    # A task has one CPU to itself.
    for name in ("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    if _SHARED.get(function.__qualname__, ("",))[0] != token:
        _SHARED[function.__qualname__] = token, pickle.loads(ray.get(reference[0]))
    return function(_SHARED[function.__qualname__][1], item)


@contextmanager
def workers_at(address: str | None) -> Iterator[Workers]:
    """This process for None, a new Ray on this machine for "local", else that cluster."""
    if address is None:
        yield Workers()
        return
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address == "local":  # despite its name, this keeps Ray on loopback on Linux too
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    try:
        import ray
    except ImportError:
        raise InputError(
            f"{option('ray')} needs the extra `ray`. In a clone of pwim-keras, run: pip install "
            "'.[ray]'"
        ) from None
    if ray.is_initialized():  # the caller's own connection, which is the caller's to close
        yield _Ray(ray)
        return
    try:
        own: dict[str, Any] = {"include_dashboard": False} if address == "local" else {}
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **own)
    except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(
            f"cannot join a Ray cluster at {address} ({error}). Give its head's HOST:PORT, or "
            "local."
        ) from None
    try:
        yield _Ray(ray)
    finally:
        ray.shutdown()
