"""What a failed gRPC call means, and what the user can do about it."""

from typing import Any

import grpc

from pwim_keras.errors import InputError, PwimError
from pwim_keras.wording import option

_Code = grpc.StatusCode


def is_overload(error: grpc.RpcError) -> bool:
    """Whether the server is there, but out of threads or of room in its batch queue."""
    if error.code() == _Code.UNAVAILABLE:
        # Only its words tell a full queue from a failed connection.
        return "batch scheduling queue" in _said(error)
    return error.code() == _Code.RESOURCE_EXHAUSTED and not _is_too_large(error)


def is_absence(error: grpc.RpcError) -> bool:
    """A missed deadline is none: the server is at work, and a second copy would add to that."""
    return error.code() in (_Code.UNAVAILABLE, _Code.ABORTED) and not is_overload(error)


def explain(error: grpc.RpcError, server: str, spec: Any, timeout: float) -> PwimError:
    code, said = error.code(), _said(error)
    if is_overload(error):
        return PwimError(
            f"{server} is overloaded ({said or 'it has no free thread'}). Try later, raise "
            f"{option('retries')} to wait longer, or give the server more threads or replicas."
        )
    if _is_too_large(error):
        return InputError(
            f"a request is too large for {server} ({said}). Lower {option('batch_size')}, or "
            "shorten the texts."
        )
    if code == _Code.UNAVAILABLE:
        return PwimError(
            f"cannot reach {server} ({said}). Check that the server is up, that this is its gRPC "
            "port, and that both sides agree on TLS."
        )
    if code == _Code.DEADLINE_EXCEEDED:
        return PwimError(
            f"{server} did not answer within {timeout:g} s. Raise {option('timeout')}, or lower "
            f"{option('batch_size')}."
        )
    if code == _Code.NOT_FOUND:
        pinned = spec.WhichOneof("version_choice")
        names = " and ".join(option(name) for name in ("model", pinned) if name)
        return InputError(f"{server} has no {title(spec)} ({said}). Check {names}.")
    if code == _Code.INVALID_ARGUMENT and "version label" in said:
        return InputError(
            f"{server} has no {title(spec)} ({said}). Check {option('model')}, and give "
            f"{option('version_label')} only a label that the server's models.config declares."
        )
    if spec.signature_name == "lookup" and code == _Code.FAILED_PRECONDITION:
        return InputError(
            f"{server} cannot look rows up ({said}). Only `pwim serve --index` does, with an index "
            "that was made with the served run."
        )
    if spec.signature_name == "lookup" and code == _Code.INVALID_ARGUMENT:
        return InputError(f"{server} refused the lookup: {said}")
    if code in (_Code.INVALID_ARGUMENT, _Code.FAILED_PRECONDITION):
        return InputError(
            f"{server} refused signature {spec.signature_name!r} of {title(spec)} ({said}). Check "
            f"{option('signature')}: pairs of texts go to serving_default."
        )
    return PwimError(f"{server} failed with {code.name}: {said}")


def title(spec: Any) -> str:
    """A `ModelSpec` in words."""
    version = f", version {spec.version.value}" if spec.HasField("version") else ""
    label = f", label {spec.version_label!r}" if spec.version_label else ""
    return f"model {spec.name!r}{version}{label}"


def _is_too_large(error: grpc.RpcError) -> bool:
    """gRPC's limit on bytes, or the server's on rows. The first has the code of an overload."""
    return "larger than max" in _said(error)


def _said(error: grpc.RpcError) -> str:
    return " ".join((error.details() or "").split())
