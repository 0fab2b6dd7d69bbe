"""The local server's calls over HTTP."""

import re
import socketserver
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from pwim_keras.serving.local import rest_json
from pwim_keras.serving.local.service import MAX_BYTES, Code, Refusal, Service, to_json

_STATUSES = {
    Code.INVALID_ARGUMENT: HTTPStatus.BAD_REQUEST,
    Code.FAILED_PRECONDITION: HTTPStatus.BAD_REQUEST,
    Code.PERMISSION_DENIED: HTTPStatus.FORBIDDEN,
    Code.NOT_FOUND: HTTPStatus.NOT_FOUND,
}


class RestServer(socketserver.ThreadingTCPServer):
    """Not an `HTTPServer`, which looks its own name up and can take long over it."""

    allow_reuse_address = True
    request_queue_size = 128

    def __init__(self, service: Service) -> None:
        site = service.site
        self.address_family, self.service = site.family, service
        super().__init__((site.host, site.rest_port), _Handler)


class _Handler(BaseHTTPRequestHandler):
    server: RestServer
    protocol_version = "HTTP/1.1"  # curl waits for "100 Continue" before a large body
    timeout = 10  # stopping waits for open connections, so a silent one has to end

    def handle(self) -> None:
        with suppress(ConnectionError):
            self.handle_one_request()

    def do_GET(self) -> None:
        self._answer(b"")

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not re.fullmatch("[0-9]{1,18}", length):
            self._refuse_unread(HTTPStatus.LENGTH_REQUIRED, "send a Content-Length")
        elif int(length) > MAX_BYTES:
            limit = f"the body is larger than {MAX_BYTES // 2**20} MiB; send it in parts"
            self._refuse_unread(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, limit)
        else:
            self._answer(self.rfile.read(int(length)))

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged."""

    def _answer(self, body: bytes) -> None:
        service, path = self.server.service, self.path.partition("?")[0]
        try:
            service.admit(self.headers.get("Host", ""), self.headers["Origin"])
            self._send(HTTPStatus.OK, rest_json.answer(service, self.command, path, body))
        except Refusal as refusal:
            status = _STATUSES.get(refusal.code, HTTPStatus.INTERNAL_SERVER_ERROR)
            self._send(status, {"error": str(refusal)})

    def _refuse_unread(self, status: HTTPStatus, message: str) -> None:
        self._send(status, {"error": message})
        # Closing on unread data would reset the connection, and the client would miss the reason.
        while self.rfile.read(2**16):
            pass

    def _send(self, status: HTTPStatus, document: dict[str, Any]) -> None:
        body = to_json(document)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)
