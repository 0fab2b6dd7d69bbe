"""A search folder: what is being searched, and a run folder for each configuration tried.

The run folders are the only memory. KerasTuner's own project files are not kept, because they are
not written atomically and are reused without a word after the space or the data has changed. A
resumed search starts its oracle afresh from the same seed and answers from the stored runs.
"""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pwim_keras import atomic, runs
from pwim_keras.config import Config
from pwim_keras.errors import InputError
from pwim_keras.runs.claims import holds_user_files
from pwim_keras.tuning.space import Space
from pwim_keras.wording import option

FORMAT = 3
RECORD, BEST, TRIALS, FAILURE = "search.json", "best.toml", "trials", "failure.txt"
DEFAULT_TRIAL = "default"


@dataclass(frozen=True)
class Result:
    """A trial as far as it has run. `score` is its best dev figure, if it has one."""

    path: Path
    config: Config
    score: float | None
    epochs: int
    finished: bool
    failure: str | None


def trial_folder(search: Path, config: Config, base: Config) -> Path:
    # Named by what differs from the base, so that a setting added later does not rename it.
    before = base.every_setting()
    changes = sorted(each for each in config.every_setting().items() if each[1] != before[each[0]])
    name = hashlib.sha256(json.dumps(changes).encode()).hexdigest()[:8]
    return search / TRIALS / (name if changes else DEFAULT_TRIAL)


def read_result(path: Path, objective: str, until_epoch: int | None = None) -> Result | None:
    if not (path / runs.RECORD).exists():
        return None
    record = runs.read_record(path)
    history = [e for e in record.history if until_epoch is None or e["epoch"] <= until_epoch]
    failure = (path / FAILURE).read_text("utf-8") if (path / FAILURE).exists() else None
    score = None if failure else max((e["dev"][objective] for e in history), default=None)
    epochs = history[-1]["epoch"] if history else 0
    return Result(path, record.config, score, epochs, record.finished, failure)


def ranked_results(search: Path, objective: str) -> list[Result]:
    """Best first. The default wins a tie, and trials without a score come last."""
    results = (read_result(path, objective) for path in sorted((search / TRIALS).glob("*")))
    return sorted(
        filter(None, results),
        key=lambda r: (r.score is None, -(r.score or 0), r.path.name != DEFAULT_TRIAL),
    )


def write_best(search: Path, best: Result, objective: str) -> None:
    header = f"# Trial {best.path.name}, dev {objective} {best.score:.4f}. For `pwim fit`.\n"
    atomic.write_text(search / BEST, header + best.config.to_toml())


def stored_base(search: Path) -> Config | None:
    """The settings that the trials of a stored search start from."""
    stored = _read(search)
    with runs.reading(search / RECORD):
        return None if stored is None else Config.model_validate(stored["config"])


def stored_space(search: Path) -> Space | None:
    """So that a search goes on with the built-in space of the release that began it."""
    stored = _read(search)
    with runs.reading(search / RECORD):
        return None if stored is None else Space(space=stored["search"]["space"])


def check_search(search: Path, base: Config, identity: dict[str, Any]) -> bool:
    """Raise unless `search` is new or holds this very search. Returns whether it holds one."""
    stored, stored_config = _read(search), stored_base(search)
    if stored is None or stored_config is None:
        if holds_user_files(search):
            raise InputError(
                f"{search} exists and is not a search. Give a new or empty {option('out')}."
            )
        return False
    before = stored["search"] | stored_config.model_dump()
    now = json.loads(json.dumps(identity)) | base.model_dump()
    if changed := [key for key in {**before, **now} if before.get(key) != now.get(key)]:
        raise InputError(
            f"{search} holds another search; these changed: {', '.join(changed)}. "
            f"Repeat the first command to resume it, or give another {option('out')}."
        )
    return True


def _read(search: Path) -> dict[str, Any] | None:
    if not (search / RECORD).exists():
        return None
    with runs.reading(search / RECORD):
        stored = json.loads((search / RECORD).read_bytes())
        if stored["format"] <= FORMAT:
            return {**stored, "search": dict(stored["search"])}
    raise InputError(f"{search} was written by a newer pwim-keras. Upgrade pwim-keras.")


def write_search(search: Path, base: Config, identity: dict[str, Any]) -> None:
    stored = {"format": FORMAT, "search": identity, "config": base.model_dump()}
    atomic.write_text(search / RECORD, json.dumps(stored, indent=1))
