"""The local server's folder, name and ports, checked without TensorFlow."""

import ipaddress
import re
import socket
from contextlib import suppress
from dataclasses import dataclass
from errno import EADDRINUSE, EADDRNOTAVAIL
from pathlib import Path
from urllib.parse import urlsplit

from pwim_keras.errors import InputError
from pwim_keras.wording import option, quoted

MODEL, HOST, PORT = "pwim", "127.0.0.1", 8500


@dataclass(frozen=True)
class Site:
    """`host` is the number that `name` stands for, and a port of 0 stands for any free one."""

    folder: Path
    model: str
    host: str
    port: int
    rest_port: int
    name: str = "localhost"

    @property
    def family(self) -> socket.AddressFamily:
        return socket.AF_INET6 if ":" in self.host else socket.AF_INET

    def address(self, port: int) -> str:
        return f"[{self.host}]:{port}" if ":" in self.host else f"{self.host}:{port}"

    def admits(self, host: str, origin: str | None) -> bool:
        """Whether a call with these headers can be a program's, and is not a web page's.

        A browser sends an origin with every POST. A page can also point a name of its own at
        loopback, and then sends that name. Elsewhere the machine has names that only others know.
        """
        if origin is not None or not ipaddress.ip_address(self.host).is_loopback:
            return origin is None
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or "localhost"
            return name in ("localhost", self.name.lower()) or bool(ipaddress.ip_address(name))
        return False

    def check_ports(self) -> None:
        """With a plain socket, because gRPC does not say why it cannot listen."""
        for name, port in (("port", self.port), ("rest_port", self.rest_port)):
            if not 0 <= port <= 65535:
                raise InputError(f"{option(name)} would be {port}. Give a port from 0 to 65535.")
            try:
                socket.create_server((self.host, port), family=self.family).close()
            except OSError as error:
                cause, wrong = {
                    EADDRINUSE: ("another program has that port", name),
                    EADDRNOTAVAIL: ("that is not an address of this machine", "host"),
                }.get(error.errno or 0, (str(error), name))
                raise InputError(
                    f"cannot listen on {self.address(port)}: {cause}. Give another {option(wrong)}."
                ) from None


def check_site(folder: str | Path, model: str, host: str, port: int, rest_port: int | None) -> Site:
    _check_folder(Path(folder))
    if not re.fullmatch(r"[\w.-]+", model):
        raise InputError(
            f"{quoted(model)} cannot be part of a URL. Give {option('model')} a name of letters, "
            "digits, dots, hyphens and underscores."
        )
    if rest_port is None:
        rest_port = port + 1 if port else 0
    if port == rest_port != 0:
        raise InputError(f"gRPC has port {port}. Give another {option('rest_port')}.")
    site = Site(Path(folder).absolute(), model, _resolve(host), port, rest_port, host)
    site.check_ports()
    return site


def version_folders(base: Path) -> dict[int, Path]:
    """The folders that are named by a number, as an unfinished export is not."""
    numbered = (path for path in base.iterdir() if re.fullmatch("[0-9]{1,18}", path.name))
    return {int(path.name): path for path in numbered if path.is_dir()}


def _check_folder(folder: Path) -> None:
    try:
        if version_folders(folder):
            return
    except OSError as error:
        raise InputError(
            f"cannot read {folder}: {error.strerror}. Give the folder that `pwim export` wrote to."
        ) from None
    if (folder / "saved_model.pb").exists():
        raise InputError(f"{folder} is one version. Give the folder that holds it.")
    raise InputError(
        f"{folder} holds no exported version. Export a run with `pwim export`, and give the folder "
        "that it writes to."
    )


def _resolve(host: str) -> str:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise InputError(
            f"{quoted(host)} is not a host's name or address. Give {option('host')} one of this "
            f"machine's, such as {HOST}, with no port."
        ) from None
    return str(min(found, key=lambda each: each[0] != socket.AF_INET)[4][0])
