"""A flag for each field of the configuration."""

import argparse
from typing import Any, Literal, get_args, get_origin

from pwim_keras.config import SETTINGS, preset_names

_METAVARS = {
    "vectors": "FILE",
    "backbone": "NAME",
    "prefix": "TEXT",
    "encoder": "NAME",
    "optimizer": "NAME",
    "settings": "JSON",
}


def add_config_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group(
        "model and training",
        "A flag overrides --config, which overrides --preset. Defaults are the default preset's.",
    )
    flags.add_argument("--preset", metavar="NAME", help=f"one of: {', '.join(preset_names())}")
    flags.add_argument("--config", metavar="FILE", help="a TOML file of the settings below")
    for name, field in SETTINGS.items():
        default = field.default
        shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
        kind: dict[str, Any]
        if field.annotation in (bool, bool | None):
            kind = {"action": argparse.BooleanOptionalAction}
            shown = {True: "on", False: "off"}.get(default)
        elif get_origin(field.annotation) is Literal:
            kind = {"choices": get_args(field.annotation)}
        elif get_origin(field.annotation) is tuple:
            kind = {"type": _numbers, "metavar": "N,N,..."}
        else:
            kind = {"metavar": _METAVARS.get(name.rpartition("_")[2], "N")}
        flags.add_argument(
            f"--{name.replace('_', '-')}",
            help=f"{field.description}{'' if shown is None else f' (default: {shown})'}",
            **kind,
        )


def config_settings(args: argparse.Namespace) -> dict[str, Any]:
    """The flags that were given. `Config` turns their text into values and checks them."""
    given = {name: getattr(args, name) for name in SETTINGS}
    return {name: value for name, value in given.items() if value is not None}


def _numbers(text: str) -> list[str]:
    return [] if text == "none" else text.replace(",", " ").split()
