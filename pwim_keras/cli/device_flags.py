"""The flags that say where to train."""

import argparse
from typing import Any


def add_device_flags(group: Any) -> None:
    add = group.add_argument
    add("--devices", metavar="LIST", help="such as gpu:0,gpu:1 or cpu (default: every GPU)")
    add("--memory-growth", action="store_true", help="take GPU memory as needed, not all at once")


def devices(args: argparse.Namespace) -> tuple[str, ...]:
    return tuple(args.devices.split(",")) if args.devices else ()
