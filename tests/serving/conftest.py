import pytest
import tensorflow as tf

import pwim_keras
from pwim_keras.serving import client, throttle
from pwim_keras.serving.local.versions import Versions
from tests.serving.double import Double


@pytest.fixture(scope="session")
def exported(once, run_folder):
    """Version 8 of the tiny run, exported beside folders that were there before."""

    def export(base):
        for name in ("7", "notes", "2"):
            (base / name).mkdir(parents=True)
        result = pwim_keras.export(run_folder, base)
        assert result.path == base / "8"

    return once("models", export) / "8"


@pytest.fixture(scope="session")
def loaded(exported):
    return tf.saved_model.load(str(exported))


@pytest.fixture(scope="session")
def versions(exported):
    versions = Versions(exported.parent)
    versions.refresh()
    return versions


@pytest.fixture
def double(versions):
    double = Double(versions)
    yield double
    double.close()


@pytest.fixture
def short_waits(monkeypatch):
    monkeypatch.setattr(client, "_FIRST_WAIT", 0.01)
    monkeypatch.setattr(throttle, "_SHORTEST_PAUSE", 0.002)
    monkeypatch.setattr(throttle, "_LONGEST_PAUSE", 0.02)
