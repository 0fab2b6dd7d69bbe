"""Two real Ray nodes. They listen on every address, so they get a network namespace."""

import importlib.util
import os
import secrets
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress

import pytest

from tests.tiny import TEST, TRAIN, wait_until, write_rows

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the extra `ray`")

ADDRESS = "127.0.0.1:6379"
# Small blocks, so that a small job has many tasks.
DRIVER = """
import sys
from pwim_keras.cli import score
from pwim_keras.cli.main import main
from pwim_keras.blocking import nearest
from pwim_keras.network.scorer import NetworkScorer
NetworkScorer.pairs_at_once = nearest._ROWS_AT_ONCE = score._ROWS_AT_ONCE = 50
status = main(sys.argv[1:])
sys.exit(status or ("--ray" in sys.argv and "tensorflow" in sys.modules))
"""


@pytest.fixture
def start(namespace):
    """Starts a command in the namespace, in a process group of its own."""
    started = []
    env = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_health_check_period_ms": "300"}
    env |= {"RAY_AUTH_TOKEN": secrets.token_hex()}

    def start(*command, **options):
        command = [*namespace, sys.executable, *map(str, command)]
        started.append(
            subprocess.Popen(command, env=os.environ | env, start_new_session=True, **options)
        )
        return started[-1]

    yield start
    for process in started[::-1]:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def start_node(start, *flags):
    own = ["--num-cpus=1", "--node-ip-address=127.0.0.1", "--object-store-memory=80000000"]
    command = ["-u", "-m", "ray.scripts.scripts", "start", "--block", "--disable-usage-stats"]
    node = start(*command, *own, *flags, stdout=subprocess.PIPE, text=True)
    assert any("--block" in line for line in node.stdout)
    return node


def blocks_in(store):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{store}?mode=ro", uri=True)) as db:
        return db.execute("SELECT count(*) FROM parts WHERE name GLOB 'scores *'").fetchone()[0]
    return 0


@pytest.mark.slow
def test_two_nodes_with_one_killed_give_the_output_of_one_process(
    start, run_folder, files, tmp_path
):
    texts = [{"text": text} for text in TRAIN.text_a + TRAIN.text_b + TEST.text_a]
    dedupe = ["dedupe", run_folder, write_rows(tmp_path / "texts.csv", texts)]
    commands = {"dedupe": dedupe, "score": ["score", run_folder, files.train]}

    def run(name, where, *flags):
        (tmp_path / where).mkdir(exist_ok=True)
        return start(
            "-c", DRIVER, *commands[name], "--out", tmp_path / where / f"{name}.csv", *flags
        )

    with tempfile.TemporaryDirectory() as short:  # a socket's path has to be
        start_node(start, "--head", "--include-dashboard=false", f"--temp-dir={short}")
        other = start_node(start, f"--address={ADDRESS}")
        driver, store = (
            run("dedupe", "ray", "--ray", ADDRESS),
            tmp_path / "ray/texts.csv.pwim-scores",
        )
        wait_until(lambda: blocks_in(store) >= 20, driver)
        os.killpg(other.pid, signal.SIGKILL)
        at_kill = blocks_in(store)
        assert driver.wait(400) == run("score", "ray", "--ray", ADDRESS).wait(400) == 0
        assert at_kill < blocks_in(store) / 2
    for name in commands:
        assert run(name, "alone").wait(400) == 0
        alone, spread = (
            (tmp_path / where / f"{name}.csv").read_text() for where in ("alone", "ray")
        )
        assert spread == alone
