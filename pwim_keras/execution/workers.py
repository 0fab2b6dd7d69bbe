"""Where a job's blocks are worked on: in this process, in several, or on a Ray cluster."""

import logging
import os
import pickle
import signal
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from joblib.externals import loky

from pwim_keras.errors import InputError, PwimError
from pwim_keras.wording import lacking_extra, option

_Function = Callable[[Any, Any], Any]
# Of each function, what its tasks share. A worker unpacks it once, and keeps the latest.
_SHARED: dict[str, tuple[str, Any]] = {}
# Tasks of a lost node run again this often, which Ray sees to.
_RETRIES = 5
# A local worker ends after this long without a task, so none outlives a killed job for long.
_IDLE_SECONDS = 60
# A task has one CPU to itself, and no GPU.
_THREADS = ("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "OMP_NUM_THREADS")
_ENVIRONMENT = {"KERAS_BACKEND": "tensorflow", "CUDA_VISIBLE_DEVICES": "-1"}


class Workers:
    def map(self, function: _Function, shared: Any, items: Iterable[Any]) -> Iterator[Any]:
        """`function(shared, item)` for each item, in order. Only a few are taken ahead."""
        return (function(shared, item) for item in items)


class _Local(Workers):
    """Processes joined by pipes. A local Ray would open ports, and ask which cloud it is on."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack, self._pools = stack, dict[int, tuple[Any, Any]]()

    def map(self, function: _Function, shared: Any, items: Iterable[Any]) -> Iterator[Any]:
        if id(shared) not in self._pools:
            pool = loky.ProcessPoolExecutor(
                timeout=_IDLE_SECONDS, initializer=_start, initargs=(pickle.dumps(shared),)
            )
            self._stack.callback(pool.shutdown, kill_workers=True)
            self._pools[id(shared)] = shared, pool
        submit = partial(self._pools[id(shared)][1].submit, _work_locally, function)
        try:
            yield from (each.result() for each in _ahead(map(submit, items), loky.cpu_count))
        except loky.BrokenProcessPool as error:
            raise PwimError(
                f"a worker died, perhaps for lack of memory. Leave out {option('ray')}."
            ) from error


class _Ray(Workers):
    def __init__(self, ray: Any) -> None:
        self._ray, self._task = ray, ray.remote(num_cpus=1, max_retries=_RETRIES)(_work)
        self._stored: dict[int, tuple[Any, str, list[Any]]] = {}

    def map(self, function: _Function, shared: Any, items: Iterable[Any]) -> Iterator[Any]:
        ray = self._ray
        if id(shared) not in self._stored:
            # Within a list, a reference is not fetched for every task. Ray's own packing would make
            # arrays read-only, which the index's search does not take.
            self._stored[id(shared)] = shared, uuid.uuid4().hex, [ray.put(pickle.dumps(shared))]
        tasks = map(partial(self._task.remote, function, *self._stored[id(shared)][1:]), items)
        try:
            yield from map(ray.get, _ahead(tasks, lambda: ray.cluster_resources().get("CPU", 1)))
        except ray.exceptions.RayError as error:
            cause = str(getattr(error, "cause", error)).strip().rpartition("\n")[2]
            raise PwimError(
                f"a Ray task failed: {cause} Every node needs this version of pwim-keras."
            ) from error


def _ahead(tasks: Iterator[Any], cpus: Callable[[], float]) -> Iterator[Any]:
    """Each task, once two more for each CPU have been started."""
    pending = deque[Any]()
    for task in tasks:
        pending.append(task)
        while len(pending) > 2 * cpus():
            yield pending.popleft()
    yield from pending


def _unpacked(shared: bytes) -> Any:
    os.environ.update({name: os.environ.get(name, "1") for name in _THREADS} | _ENVIRONMENT)
    return pickle.loads(shared)


def _start(shared: bytes) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the job's to answer
    _SHARED["local"] = "", _unpacked(shared)


def _work_locally(function: _Function, item: Any) -> Any:
    return function(_SHARED["local"][1], item)


def _work(function: _Function, token: str, reference: list[Any], item: Any) -> Any:
    import ray

    if _SHARED.get(function.__qualname__, ("",))[0] != token:
        _SHARED[function.__qualname__] = token, _unpacked(ray.get(reference[0]))
    return function(_SHARED[function.__qualname__][1], item)


@contextmanager
def workers_at(address: str | None) -> Iterator[Workers]:
    """This process for None, one for each CPU of this machine for "local", else that cluster."""
    with ExitStack() as stack:
        if address is None:
            yield Workers()
        else:
            yield _Local(stack) if address == "local" else _joined(address, stack)


def _joined(address: str, stack: ExitStack) -> _Ray:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise InputError(str(lacking_extra(option("ray"), "ray"))) from None
    if not ray.is_initialized():  # else the caller's own connection, which is the caller's to close
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            cause = " ".join(str(error.__cause__ or error).split())
            raise InputError(
                f"cannot join a Ray cluster at {address} ({cause}). Give local, or the HOST:PORT "
                "of a head that has these versions of Ray and Python."
            ) from None
        stack.callback(ray.shutdown)
    return _Ray(ray)
