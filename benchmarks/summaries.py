"""Kept results, summed up over seeds."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from measuring import RESULTS

CORPORA = {"twitter-url": "Twitter URL", "pit-2015": "PIT-2015", "msrp": "MSRP"}
PROTOCOLS = {"chosen_on_dev": "Epoch chosen on dev", "best_on_test": "Best epoch on test"}


def results_of(corpus: str, preset: str, folder: str = "accuracy") -> list[dict[str, Any]]:
    paths = sorted((RESULTS / folder).glob(f"{corpus}.{preset}.*.json"))
    return [json.loads(path.read_text("utf-8")) for path in paths]


def mean_and_deviation(values: Sequence[float]) -> str:
    deviation = f" ± {np.std(values, ddof=1):.3f}" if np.ptp(values) > 0 else ""
    return f"{np.mean(values):.3f}{deviation}"


def figure(results: list[dict[str, Any]], protocol: str) -> str:
    """Max F1 over the seeds, and a 95% interval of that mean from resampling the test pairs."""
    if not results:
        return "not run"
    runs = [result[protocol] for result in results]
    means = np.mean([np.array(run["resampled"].split(), float) for run in runs], axis=0)
    low, high = np.percentile(means, [2.5, 97.5])
    return f"{mean_and_deviation([run['max_f1'] for run in runs])} ({low:.3f}–{high:.3f})"


def table(heads: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, cells))} |" for cells in (heads, *rows)]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]])
