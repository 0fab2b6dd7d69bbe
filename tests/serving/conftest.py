import pytest
import tensorflow as tf

import pwim_keras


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
