import subprocess
import sys
from pathlib import Path


def test_the_results_page_is_what_the_kept_results_give():
    script = Path(__file__).parents[1] / "benchmarks/results.py"
    check = subprocess.run([sys.executable, script, "--check"], capture_output=True, text=True)
    assert check.returncode == 0, check.stderr
