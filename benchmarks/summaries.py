"""Kept results, summed up over seeds."""

import json
import tomllib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from measuring import RESULTS

CORPORA = {"twitter-url": "Twitter URL", "pit-2015": "PIT-2015", "msrp": "MSRP"}
PUBLISHED = tomllib.loads(Path(__file__).with_name("published.toml").read_text("utf-8"))
TABLES = tomllib.loads(Path(__file__).with_name("tables.toml").read_text("utf-8"))
PROTOCOLS = {"best_on_test": "Best on test", "chosen_on_dev": "Epoch chosen on dev"}
_SUBWORDS = [f"{encoder}-{size}gram" for encoder in ("c2w", "cnn") for size in ("uni", "bi", "tri")]


def results_of(name: str) -> list[dict[str, Any]]:
    """Of every seed."""
    paths = sorted(RESULTS.glob(f"{name}.[0-9].json"))
    return [json.loads(path.read_text("utf-8")) for path in paths]


def numbers(line: str) -> np.ndarray:
    return np.array(line.split(), float)


def values(name: str, path: str) -> list[Any]:
    """A figure of each seed, by its keys with dots between."""
    found = results_of(name)
    for key in path.split("."):
        found = [each[key] for each in found]
    return found


def mean(name: str, path: str) -> str:
    if not (found := values(name, path)):
        return "not run"
    return f"{np.mean(found):.3f}" + (f" ± {np.std(found, ddof=1):.3f}" if np.ptp(found) else "")


def resampled(name: str, path: str) -> np.ndarray:
    """The mean over seeds, on each bootstrap sample of the test pairs."""
    return np.mean(list(map(numbers, values(name, path))), axis=0)


def interval(samples: np.ndarray, form: str = ".3f") -> str:
    return " to ".join(format(end, form) for end in np.percentile(samples, [2.5, 97.5]))


def table(heads: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, cells))} |" for cells in (heads, *rows)]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]])


def _gains(corpus: str, preset: str, other: str, protocol: str) -> np.ndarray | None:
    """One row less another, on the test pairs and then on each sample of them.

    It is the mean over the seeds that both have.
    """
    sides = (results_of(f"paper/{corpus}.paper-{name}") for name in (preset, other))
    gains = [
        np.subtract(
            *(np.r_[run[protocol]["max_f1"], numbers(run[protocol]["resampled"])] for run in pair)
        )
        for pair in zip(*sides, strict=False)
    ]
    return np.mean(gains, axis=0) if gains else None


def against_words(corpus: str) -> list[tuple[str, str]]:
    """Against the row of random word vectors that is the better on dev."""

    def on_dev(row: str) -> float:
        curves = values(f"paper/{corpus}.paper-{row}", "dev_average_precision")
        return numbers(curves[0]).max() if curves else 0.0

    words = max("word-random-fixed", "word-random-updated", key=on_dev)
    return [(row, words) for row in _SUBWORDS]


def with_and_without(corpus: str) -> list[tuple[str, str]]:
    return [(f"lm-{row}", row) for row in _SUBWORDS]


def claim_table(comparisons: Callable[[str], list[tuple[str, str]]]) -> str:
    """For each corpus, a row for each preset and the one it is compared with, and their mean."""
    rows = []

    def cells(published: float, gains: Iterable[np.ndarray]) -> list[str]:
        return [f"{published:+.3f}", *(f"{g[0]:+.3f} ({interval(g[1:], '+.3f')})" for g in gains)]

    for column, (corpus, title) in enumerate(CORPORA.items()):
        published, measured = [], []
        for presets in comparisons(corpus):
            gains = [_gains(corpus, presets[0], presets[1], protocol) for protocol in PROTOCOLS]
            if gains[0] is not None:
                ours, theirs = (PUBLISHED[f"paper-{preset}"][column] for preset in presets)
                published.append(ours - theirs)
                measured.append(gains)
                rows.append([title, " − ".join(presets), *cells(ours - theirs, gains)])
        if len(measured) > 1:
            name = f"**Mean of {len(measured)}**"
            rows.append([title, name, *cells(np.mean(published), np.mean(measured, axis=0))])
    return table(["Corpus", "Difference", "Published", *PROTOCOLS.values()], rows)


def minutes(name: str) -> str:
    """Of CPU time, in the slowest seed. A run that was killed outright has no whole count."""
    found = [each for each in values(name, "cpu_seconds") if each is not None]
    return f"{max(found) / 60:.1f}" if found else "not timed"


def paper_table() -> str:
    """A row for each cell that has been run."""
    rows = [
        [
            title,
            f"`{preset}`",
            "/".join(map(str, values(name, "epochs"))),
            f"{published[column]:.3f}",
            *(mean(name, f"{protocol}.max_f1") for protocol in PROTOCOLS),
            interval(resampled(name, "chosen_on_dev.resampled")),
        ]
        for column, (corpus, title) in enumerate(CORPORA.items())
        for preset, published in PUBLISHED.items()
        if results_of(name := f"paper/{corpus}.{preset}")
    ]
    heads = ["Corpus", "Preset", "Epochs, by seed", "Published", *PROTOCOLS.values(), "Its 95%"]
    left = len(CORPORA) * len(PUBLISHED) - len(rows)
    return f"{table(heads, rows)}\n\n**Not run:** the other {left} cells of the paper's table."


def of_tables(case: str) -> dict[str, dict[str, Any]]:
    path = RESULTS / f"entities/{case}.json"
    return json.loads(path.read_text("utf-8"))["tables"] if path.exists() else {}


def on_tables(case: str, names: Iterable[str]) -> str:
    """The mean F1, if each of the tables has one."""
    found = [of_tables(case).get(name, {}) for name in names]
    if all("f1" in own for own in found):
        return f"{np.mean([own['f1'] for own in found]):.3f}"
    return found[0].get("failure", "") if len(found) == 1 else ""


def sure(names: Iterable[str]) -> str:
    """Two cells: the share of rows or links that are called sure, and of those that are right."""
    found = [own for name in names if "sure" in (own := of_tables("model")[name])]
    made, called, right = (sum(own[key] for own in found) for key in ("made", "sure", "right"))
    return f"{called / made:.0%} | {right / called:.0%}" if called else " | "


def answers(case: str, against: str = "none") -> str:
    """Four cells: on how many tables, the mean F1, its gain, and the table that gains least."""
    paths = sorted(RESULTS.glob("answers/*.json"))
    found = {path.stem: json.loads(path.read_text("utf-8"))["f1"] for path in paths}
    gains = {name: own[case] - own[against] for name, own in found.items() if case in own}
    worst, f1 = min(gains, key=gains.__getitem__), np.mean([found[name][case] for name in gains])
    mean_gain = np.mean([*gains.values()])
    return f"{len(gains)} | {f1:.3f} | {mean_gain:+.3f} | {gains[worst]:+.3f}, `{worst}`"
