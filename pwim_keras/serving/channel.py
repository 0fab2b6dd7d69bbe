"""The connection to a server, plain or encrypted."""

from pathlib import Path

import grpc

from pwim_keras.errors import InputError

_OPTIONS = (
    ("grpc.max_receive_message_length", -1),  # the default refuses replies over 4 MiB
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2000),
)

_File = str | Path | None


def open_channel(
    server: str, tls: bool, ca_file: _File, cert_file: _File, key_file: _File
) -> grpc.Channel:
    if server.startswith(("http://", "https://")) or ":" not in server:
        raise InputError(f"give the server as HOST:PORT, such as localhost:8500, not {server!r}.")
    if (cert_file is None) != (key_file is None):
        raise InputError("a client's certificate and its key go together. Give both.")
    if not (tls or ca_file or cert_file):
        return grpc.insecure_channel(server, _OPTIONS)
    credentials = grpc.ssl_channel_credentials(*map(_pem, (ca_file, key_file, cert_file)))
    return grpc.secure_channel(server, credentials, _OPTIONS)


def _pem(file: _File) -> bytes | None:
    if file is None:
        return None
    try:
        content = Path(file).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}.") from None
    if b"-----BEGIN" not in content:
        raise InputError(f"{file} is not a PEM file.")
    return content
