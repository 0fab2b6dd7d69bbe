"""A small stand-in for TF Serving, in this process."""

import threading
from contextlib import ExitStack, closing
from pathlib import Path

from pwim_keras.errors import InputError, PwimError
from pwim_keras.serving.local.site import HOST, MODEL, PORT, Site, check_site

_POLL_SECONDS, _GRACE_SECONDS = 1.0, 30


class Server(ExitStack):
    """Serves an export over TF Serving's gRPC and REST calls, from now until it is closed.

    It is for trying a model and developing against it; production belongs on TF Serving. The two
    newest versions that load are served, and changes go to the logger "pwim_keras". `close` takes
    no more calls, and finishes those under way.

    Args:
        folder: The folder of versions that `export` writes to.
        model: The name that clients ask for.
        host: The address to listen on. There is no authentication and no encryption.
        port: For gRPC. 0 takes any free one.
        rest_port: For REST. By default the one after `port`, or any free one if that is 0.
        index: A saved index, in which `Client.lookup` then finds the rows that match a query.

    Attributes:
        address, rest_address: `HOST:PORT` of each API.

    Example:

    >>> with Server("models/pwim", port=0) as server:  # doctest: +SKIP
    ...     Client(server.address, "pwim").score(["cant log in"], ["Login fails!"])
    array([0.93], dtype=float32)
    """

    def __init__(
        self,
        folder: str | Path,
        model: str = MODEL,
        *,
        host: str = HOST,
        port: int = PORT,
        rest_port: int | None = None,
        index: str | Path | None = None,
    ) -> None:
        super().__init__()
        site = check_site(folder, model, host, port, rest_port)
        with ExitStack() as started:
            self._start(site, index, started)
            self.push(started.pop_all())

    def _start(self, site: Site, index: str | Path | None, started: ExitStack) -> None:
        # These import TensorFlow, which wrong input should not wait for.
        from pwim_keras.api.engines import grams_from
        from pwim_keras.matching.lookup import Lookup
        from pwim_keras.serving.local.grpc_api import Servicer, grpc_server
        from pwim_keras.serving.local.rest_api import RestServer
        from pwim_keras.serving.local.service import Service
        from pwim_keras.serving.local.versions import Versions, available

        lookup = (
            None if index is None else started.enter_context(closing(Lookup(index, grams_from)))
        )
        versions = Versions(site.folder)
        versions.refresh()
        if not available(versions.current):
            causes = [f"version {n}: {each.error}" for n, each in versions.current.items()]
            cause = causes[0] if causes else "it cannot be read"
            raise InputError(f"nothing in {site.folder} loads ({cause}). Export the run again.")

        site.check_ports()  # loading took seconds, in which another server may have started
        service = Service(site, versions, lookup)
        rest = started.enter_context(RestServer(service))
        grpc = grpc_server(Servicer(service))
        try:
            self.address = site.address(grpc.add_insecure_port(site.address(site.port)))
        except RuntimeError:
            raise PwimError(f"gRPC cannot listen on {site.address(site.port)}.") from None
        self.rest_address = site.address(rest.server_address[1])

        stopping = threading.Event()

        def watch() -> None:
            while not stopping.wait(_POLL_SECONDS):
                versions.refresh()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        started.callback(watcher.join)
        grpc.start()
        started.callback(lambda: grpc.stop(_GRACE_SECONDS).wait())
        threading.Thread(target=rest.serve_forever, args=(0.1,), daemon=True).start()
        started.callback(rest.shutdown)
        started.callback(stopping.set)
