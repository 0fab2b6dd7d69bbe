"""What a release offered has to stay. Add to `stored/surface.toml`, and never take from it."""

import argparse
import importlib
import inspect
import tomllib
from functools import reduce
from pathlib import Path

import pytest

import pwim_keras

SURFACE = tomllib.loads((Path(__file__).parent / "stored/surface.toml").read_text("utf-8"))


def flags_of(command):
    parser = argparse.ArgumentParser(add_help=False)
    importlib.import_module(f"pwim_keras.cli.{command}").add_arguments(parser)
    return [flag for action in parser._actions for flag in action.option_strings]


def parameters_of(name):
    """Those that can be given by position, and those by keyword only. `=` marks a default."""
    function = reduce(getattr, name.split("."), pwim_keras)
    found = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    return [
        " ".join(p.name + "=" * (p.default is not p.empty) for p in found if p.kind == kind)
        for kind in (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    ]


def test_every_command_keeps_its_flags():
    for command, flags in SURFACE["flags"].items():
        assert set(flags.split()) <= set(flags_of(command)), command


def test_every_setting_stays():
    assert set(SURFACE["settings"].split()) <= pwim_keras.Config.model_fields.keys()


@pytest.mark.parametrize("name", SURFACE["calls"])
def test_a_call_takes_the_arguments_that_it_took(name):
    old, old_keywords = (part.split() for part in f"{SURFACE['calls'][name]}*".split("*")[:2])
    new, new_keywords = (part.split() for part in parameters_of(name))
    assert len(new) >= len(old)
    assert all(now in (was, f"{was}=") for was, now in zip(old, new, strict=False))
    assert set(old_keywords) <= {*new, *new_keywords}
    assert all(each.endswith("=") for each in {*new, *new_keywords} - {*old, *old_keywords})
