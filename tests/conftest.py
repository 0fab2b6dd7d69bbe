import csv
import gc
import itertools
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
from filelock import FileLock

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
os.environ["CUDA_VISIBLE_DEVICES"] = "-1"  # exact repeatability is promised on the CPU
os.environ["no_proxy"] = "127.0.0.1,localhost"
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ.pop("TF_CONFIG", None)
# The tests' models are tiny and their processes run side by side, so more threads would only spin.
for name in ("TF_NUM_INTRAOP_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.setdefault(name, "1")

# Brings the namespace's loopback up, and holds the namespace open until standard input closes.
_HOLD = """
import fcntl, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH14x", b"lo", 0x41))
print("up", flush=True)
sys.stdin.read()
"""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"exported", "records_folder"} & {*getattr(item, "fixturenames", ())}:
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    gc.freeze()
    if "tensorflow" in sys.modules:
        # Two logical devices for the replica tests. This has to precede TensorFlow's first op.
        config = sys.modules["tensorflow"].config
        cpu = config.list_physical_devices("CPU")[0]
        config.set_logical_device_configuration(cpu, [config.LogicalDeviceConfiguration()] * 2)


@pytest.fixture(autouse=True)
def _collected():
    """Traced graphs are millions of lasting objects, which every collection would walk again."""
    yield
    gc.collect()
    gc.freeze()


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
    from tests.tiny import BARE, DEV, LEFT, MATCHES, RIGHT, TEST, TINY, TRAIN, write_rows

    def write(folder):
        folder.mkdir()
        for name, pairs in (("train", TRAIN), ("dev", DEV), ("test", TEST)):
            with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                rows = zip(pairs.text_a, pairs.text_b, pairs.labels.astype(int), strict=True)
                csv.writer(file).writerows([("text_a", "text_b", "label"), *rows])
        for name, rows in (("left", LEFT), ("right", RIGHT), ("matches", MATCHES)):
            write_rows(folder / f"{name}.csv", rows)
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


@pytest.fixture(scope="session")
def records_folder(once):
    """A run on the sample's catalogues, trained on id pairs."""
    import pwim_keras
    from tests.tiny import LEFT, MATCHES, RIGHT, TINY

    # Neighbouring rows are of one family, so these are hard negatives.
    others = [(a["left_id"], b["right_id"], 0) for a, b in itertools.pairwise(MATCHES)]
    pairs = [(each["left_id"], each["right_id"], 1) for each in MATCHES] + others
    settings = {"config": TINY, "epochs": 1, "lm_weight": 0, "tensorboard": False}

    def train(out):
        pwim_keras.train(pairs[::2], pairs[1::2], left=LEFT, right=RIGHT, out=out, **settings)

    return once("records", train)


@pytest.fixture(scope="session")
def linker(records_folder):
    import pwim_keras

    return pwim_keras.Matcher.load(records_folder)


@pytest.fixture
def scripted():
    """A setup whose network is `score(a, b)`. Its `scorer.scored` counts each block's pairs."""
    import numpy as np
    from scipy.special import logit

    from pwim_keras import runs
    from pwim_keras.evaluation.decision import Decision
    from pwim_keras.matching.pair_scores import Setup
    from pwim_keras.network.scorer import NetworkScorer
    from pwim_keras.progress import Quiet

    def scripted(score, best_only=False, **settings):
        def score_rows(texts, pairs):
            scorer.scored.append(pairs.shape[1])
            yes = logit([score(texts[a], texts[b]) for a, b in pairs.T.tolist()])
            return {"logits": np.stack([0 * yes, yes], axis=1), "cut": np.zeros(len(yes), bool)}

        run = runs.open_run(Path(__file__).with_name("stored") / "edition-3/run")
        run.record.thresholds = {}
        run.record.config, run.record.best_only = run.record.config.replace(**settings), best_only
        scorer = NetworkScorer(run, SimpleNamespace(score_rows=score_rows))
        scorer.decision, scorer.scored = Decision(1.0, np.zeros(2), 0.5), []
        return Setup(scorer, Quiet())

    return scripted


@pytest.fixture(scope="session", autouse=True)
def _one_scorer_for_each_run():
    """Commands load the same few runs again and again, and a scorer takes seconds to trace."""
    from pwim_keras.network.graph import NetworkGraph
    from pwim_keras.network.scorer import NetworkScorer
    from pwim_keras.network.weights import set_arrays

    of_run, made = NetworkGraph.of_run, {}

    def shared(run):
        if (key := (NetworkScorer(run).digest(), repr(run.record.config))) in made:
            set_arrays(made[key].model, run.weights)  # a test may have trained it on
        else:
            made[key] = of_run(run)
        return made[key]

    with mock.patch.object(NetworkGraph, "of_run", shared):
        yield


@pytest.fixture(scope="session")
def fields_folder(once):
    """The model of fields, fitted to `tests.people.PEOPLE`."""
    import pwim_keras
    from tests.people import PEOPLE

    return once("fields", lambda out: pwim_keras.train(left=PEOPLE, out=out))


@pytest.fixture(scope="session")
def fields(fields_folder):
    import pwim_keras

    return pwim_keras.Matcher.load(fields_folder)


@pytest.fixture
def namespace():
    """The prefix that runs a command in a network namespace of the test's own."""
    command = ["unshare", "--user", "--map-root-user", "--net", sys.executable, "-c", _HOLD]
    try:
        holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    except FileNotFoundError:
        pytest.skip("there is no unshare command")
    with holder:
        if holder.stdout.readline() != "up\n":
            pytest.skip("a network namespace cannot be made here")
        yield ["nsenter", f"--target={holder.pid}", "--user", "--net", "--preserve-credentials"]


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
