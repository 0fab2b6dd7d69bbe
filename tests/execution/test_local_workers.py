import os
import subprocess
import sys

import pytest

from pwim_keras import InputError, PwimError
from pwim_keras.execution.workers import workers_at

# Any use of a socket, by the job or by a worker, is an error.
NO_SOCKETS = """
import sys
def refuse(event, _):
    assert not event.startswith(("socket.bind", "socket.connect", "socket.getaddr")), event
sys.addaudithook(refuse)
"""
# It has no guard around its main part, as a user's script need not.
JOB = """
import os, sys
from pwim_keras.execution.workers import workers_at
def work(shared, item):
    return shared + item, os.environ["CUDA_VISIBLE_DEVICES"], os.getpid()
with workers_at("local") as workers:
    sums, gpus, pids = zip(*workers.map(work, 100, range(20)))
print(sums == tuple(range(100, 120)), set(gpus), os.getpid() in pids, "ray" in sys.modules)
"""


def test_a_local_job_uses_other_processes_but_no_socket_and_no_gpu(namespace, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(NO_SOCKETS)
    (tmp_path / "job.py").write_text(JOB)
    path = os.pathsep.join([str(tmp_path), *sys.path])
    done = subprocess.run(
        [*namespace, sys.executable, tmp_path / "job.py"],
        env=os.environ | {"PYTHONPATH": path, "CUDA_VISIBLE_DEVICES": "0"},
        capture_output=True,
        text=True,
    )
    assert (done.stdout, done.stderr) == ("True {'-1'} False False\n", "")


def test_a_local_worker_that_dies_is_explained():
    with workers_at("local") as workers, pytest.raises(PwimError, match="a worker died"):
        list(workers.map(lambda *_: os._exit(1), None, [0]))


def test_a_cluster_of_another_version_is_explained(monkeypatch):
    def init(*_, **__):
        raise RuntimeError("Version mismatch: The cluster was started with:\n    Ray: 2.1.0")

    monkeypatch.setattr(pytest.importorskip("ray"), "init", init)
    with pytest.raises(InputError, match=r"started with: Ray: 2\.1\.0"), workers_at("127.0.0.1:1"):
        pass
