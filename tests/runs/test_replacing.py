"""A refit into a run's folder replaces that run whole, or not at all."""

import errno
import itertools
import os
import shutil
from contextlib import suppress

import pytest

import pwim_keras
from pwim_keras import runs
from pwim_keras.runs import claims
from tests.people import PEOPLE
from tests.tiny import files_in


def test_a_refit_that_finds_the_disk_full_leaves_the_old_run(fields_folder, tmp_path, monkeypatch):
    out = shutil.copytree(fields_folder, tmp_path / "run")
    before, labels = files_in(out), [("p0", "p1", "no"), ("p2", "p3", "yes")]

    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):  # noqa: PT012
        patch.setattr("numpy.savez", full)
        pwim_keras.dedupe(PEOPLE, labels=labels, run=out)
    assert files_in(out) == before
    pwim_keras.dedupe(PEOPLE, labels=labels, run=out)
    assert files_in(out).keys() == before.keys()
    assert "training pairs" in runs.open_run(out).record.data


def test_a_kill_between_any_two_renames_leaves_the_old_run_or_the_new(
    fields_folder, run_folder, tmp_path, monkeypatch
):
    def seen(folder):
        run = runs.open_run(folder)
        return run.record, sorted(run.weights)

    def until_killed(rename, left):
        return lambda *paths: rename(*paths) if next(left) > 0 else pytest.exit("killed")

    outcomes = []
    for renames in range(12):
        out, left = (
            shutil.copytree(fields_folder, tmp_path / str(renames)),
            itertools.count(renames, -1),
        )
        with monkeypatch.context() as patch, suppress(pytest.exit.Exception):
            for name in ("rename", "replace"):
                patch.setattr(os, name, until_killed(getattr(os, name), left))
            with claims.replacing(out) as new:
                shutil.copytree(run_folder, new, dirs_exist_ok=True)
        outcomes.append([seen(fields_folder), seen(run_folder)].index(seen(out)))
    assert outcomes == [0] + [1] * 11
