"""`pwim serve`."""

import argparse
import ipaddress
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.cli.terminal import say, show
from pwim_keras.execution.interruption import stop_requests
from pwim_keras.matching.saved_index import connect
from pwim_keras.serving.local.server import Server
from pwim_keras.serving.local.site import HOST, MODEL, PORT, check_site


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, default = parser.add_argument, " (default: %(default)s)"
    add("folder", metavar="DIR", help="the folder of versions that `pwim export --to` wrote")
    add("--model", default=MODEL, metavar="NAME", help="the name that clients ask for" + default)
    add("--port", type=int, default=PORT, metavar="N", help="for gRPC; 0 is any free one" + default)
    add("--rest-port", type=int, metavar="N", help="for REST (default: the one after --port)")
    add("--host", default=HOST, metavar="ADDRESS", help="listen on this address" + default)
    add("--index", metavar="INDEX", help="also look rows up in this folder from `pwim index`")


def run(args: argparse.Namespace) -> None:
    where = {"host": args.host, "port": args.port, "rest_port": args.rest_port}
    site = check_site(args.folder, args.model, **where)
    if args.index is not None:
        connect(Path(args.index))[0].close()
    if not ipaddress.ip_address(site.host).is_loopback:
        what = "use the model" + " and read the index's rows" * (args.index is not None)
        say(f"Warning: whoever can reach this machine can {what}, and nothing is encrypted.")
    say(f"Loading {args.folder}")
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"  # leave the GPUs to whoever is training
    with _log_on_terminal(), stop_requests() as stop:
        start_tensorflow(args.verbose)
        if stop.is_set():
            return
        with Server(args.folder, args.model, **where, index=args.index) as server:
            show(f"gRPC {server.address}")
            show(f"REST http://{server.rest_address}/v1/models/{args.model}")
            say(f"Try: pwim query --server {server.address} --model {args.model} --pair A B")
            say("Ctrl-C stops this server. For production, use TF Serving.")
            while not stop.wait(0.2):  # a signal that reaches another thread wakes no endless wait
                pass
    say("Stopped.")


class _Say(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("Warning: " if record.levelno > logging.INFO else "") + record.getMessage())


@contextmanager
def _log_on_terminal() -> Iterator[None]:
    log, handler = logging.getLogger("pwim_keras"), _Say()
    before = log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(before[0])
        log.propagate = before[1]
