import csv
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
os.environ["CUDA_VISIBLE_DEVICES"] = "-1"  # exact repeatability is promised on the CPU
os.environ["no_proxy"] = "127.0.0.1,localhost"
os.environ.pop("TF_CONFIG", None)
# The tests' models are tiny and their processes run side by side, so more threads would only spin.
for name in ("TF_NUM_INTRAOP_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.setdefault(name, "1")


def pytest_collection_finish():
    import sys

    if "tensorflow" in sys.modules:
        # Two logical devices for the replica tests. This has to precede TensorFlow's first op.
        config = sys.modules["tensorflow"].config
        cpu = config.list_physical_devices("CPU")[0]
        config.set_logical_device_configuration(cpu, [config.LogicalDeviceConfiguration()] * 2)


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Make a folder once for the whole test run, however many processes it has."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def once(name, make):
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.done").exists():
                make(root / name)
                (root / f"{name}.done").touch()
        return root / name

    return once


@pytest.fixture(scope="session")
def files(once):
    """The tiny pairs and settings as files, and the flags that train on them."""
    from tests.tiny import BARE, DEV, TEST, TINY, TRAIN

    def write(folder):
        folder.mkdir()
        for name, pairs in (("train", TRAIN), ("dev", DEV), ("test", TEST)):
            with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                rows = zip(pairs.text_a, pairs.text_b, pairs.labels.astype(int), strict=True)
                csv.writer(file).writerows([("text_a", "text_b", "label"), *rows])
        (folder / "tiny.toml").write_text(TINY.to_toml())
        (folder / "bare.toml").write_text(BARE.to_toml())

    paths = SimpleNamespace(**{path.stem: path for path in once("files", write).iterdir()})
    paths.data_flags = ["--train", paths.train, "--dev", paths.dev]
    return paths


@pytest.fixture(scope="session")
def run_folder(once):
    """One finished run of the tiny model. Copy it before changing it."""
    import pwim_keras
    from tests.tiny import DEV, TEST, TINY, TRAIN

    return once("run", lambda out: pwim_keras.train(TRAIN, DEV, TEST, out=out, config=TINY))


@pytest.fixture(scope="session")
def matcher(run_folder):
    import pwim_keras

    return pwim_keras.Matcher.load(run_folder)


@pytest.fixture
def pwim(capsys):
    """Run a command in this process."""
    from pwim_keras.cli.main import main

    def pwim(*args):
        capsys.readouterr()
        status = main([str(arg) for arg in args])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return pwim


@pytest.fixture(scope="session")
def data_dir():
    if "PWIM_DATA_DIR" not in os.environ:
        pytest.skip("set PWIM_DATA_DIR to a folder of the public corpora")
    return Path(os.environ["PWIM_DATA_DIR"])
