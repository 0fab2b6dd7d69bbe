"""`pwim review`."""

import argparse
import os
import sys
import tempfile
import webbrowser
from pathlib import Path

from pwim_keras.cli.deciding import add_deciding_flags
from pwim_keras.cli.matching import add_reading_flags, read_tables
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.cli.terminal import say, show
from pwim_keras.execution.interruption import stop_requests
from pwim_keras.review.server import Review


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", metavar="FILE", nargs="+", help="a table; two, to link them; or more, to group")
    add("--dedupe", action="store_true", help="group the rows of two tables, and do not link them")
    add("--labels", metavar="LABELS", required=True, help="the file that every answer goes into")
    add("--run", dest="keep", metavar="DIR", help="keep the latest model in this folder")
    add("--port", type=int, default=0, metavar="N", help="on 127.0.0.1 (default: any free one)")
    add_deciding_flags(parser, labels=False)
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> None:
    left, right = args.files if len(args.files) == 2 and not args.dedupe else (args.files, None)
    with (
        Review(
            read_tables(args, None, left, right, args.unique_in),
            labels=args.labels,
            run=args.keep,
            port=args.port,
            same=args.same,
            apart=args.apart,
            unique_in=args.unique_in,
            _progress=args.progress,
            _before_tensorflow=lambda: start_tensorflow(args.verbose),
        ) as page,
        stop_requests() as stop,
        tempfile.TemporaryDirectory() as private,
    ):
        args.progress.clear()
        show(page.url)
        say(f"Open that address. Each answer goes into {args.labels} at once. Ctrl-C stops this.")
        # With no display, Python would start a text browser in this terminal.
        has_display = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & {*os.environ}
        if sys.stdout.isatty() and has_display:
            # Every user can read a command line, so the browser gets the token from a file.
            opener = Path(private, "review.html")
            opener.write_text(f'<meta http-equiv="refresh" content="0; url={page.url}">')
            webbrowser.open(opener.as_uri())
        while not stop.wait(0.2):
            pass
