"""What the benchmarks share: running a command, and keeping a result."""

import json
import os
import platform
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, TextIO

RESULTS = Path(__file__).with_name("results")


def pwim_command(*args: object) -> list[str]:
    return [sys.executable, "-m", "pwim_keras", *map(str, args)]


def measured(command: list[str], log: TextIO | None = None) -> dict[str, float]:
    """Run a command to its end. Returns time and peak memory."""
    started = time.monotonic()
    process = subprocess.Popen(command, stderr=log)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return {
        "seconds": round(time.monotonic() - started, 1),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_mib": round(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)),
    }


def matmul_gflops() -> int:
    """The machine's speed just now. On a shared host it varies twofold from day to day."""
    import numpy as np

    square, times = np.ones((1024, 1024), np.float32), []
    for _ in range(15):
        started = time.perf_counter()
        square @ square
        times.append(time.perf_counter() - started)
    return round(2 * 1024**3 / float(np.median(times)) / 1e9)


def processor() -> str:
    about = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    name = re.search(r"model name\s*: (.*)", about)
    return (name[1] if name else platform.processor()) + ", with VNNI" * ("vnni" in about)


def kept(name: str) -> dict[str, Any] | None:
    path = RESULTS / f"{name}.json"
    return json.loads(path.read_text("utf-8")) if path.exists() else None


def keep(name: str, result: dict[str, Any], quiet: bool = False) -> None:
    machine = f"{os.cpu_count()} cores of {processor()}"
    path = RESULTS / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"machine": machine, "matmul_gflops": matmul_gflops(), **result}, indent=1)
    path.write_text(text + "\n")
    if not quiet:
        print(text)
