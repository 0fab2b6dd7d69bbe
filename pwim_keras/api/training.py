"""Training from Python."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import keras

from pwim_keras.api.engines import carried_out
from pwim_keras.api.matcher import Matcher
from pwim_keras.api.plan import Request, plan
from pwim_keras.api.sources import FILES, Sources
from pwim_keras.config import Config
from pwim_keras.data.options import KEYWORDS, ReadOptions
from pwim_keras.network.registered import by_name
from pwim_keras.progress import Progress
from pwim_keras.runs.claims import Options


def train(
    train: Any = None,
    dev: Any = None,
    test: Any = None,
    *,
    left: Any = None,
    right: Any = None,
    matches: Any = None,
    examples: Any = None,
    unlabelled: Any = None,
    out: str | Path | None = None,
    preset: str | None = None,
    config: Config | str | Path | None = None,
    init: str | Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    devices: Sequence[str] = (),
    tensorboard: bool = True,
    callbacks: Sequence[keras.callbacks.Callback] = (),
    **settings: Any,
) -> Matcher | None:
    """Train a model, as `pwim fit` does, and return it.

    Data is a path, a data frame, a mapping of columns, or a list of tuples or dicts. Progress goes
    to the logger "pwim_keras" at level INFO.

    Args:
        train, dev, test: Labelled pairs, which may be `Pairs`. With `left`, they are pairs of ids.
            Without `dev`, part of the labels is held out.
        left, right: One or two tables of records. With no labels, it learns from their rows alone.
        matches: Pairs of ids of those tables that are known to match.
        examples: Texts or records, each with a category or cluster id. So are `dev` and `test`
            then.
        unlabelled: Single texts from the same source: a file, or a list or column of strings.
        out: The run folder. By default a new one under `runs/`.
        preset: The name of a preset.
        config: A `Config`, or the path of a TOML file.
        init: A run to fine-tune.
        resume: Continue the run in `out`.
        overwrite: Replace the run in `out`.
        devices: Names such as "gpu:1". By default every visible GPU, else the CPU.
        tensorboard: Write TensorBoard logs into the run folder.
        callbacks: Keras callbacks. Their logs have `loss`, and each dev figure as `val_loss`,
            `val_max_f1` and so on. The epoch that is best on dev is kept, whichever they stop at.
        **settings: Fields of `Config`, such as `epochs=5`, and options of `read_pairs`, such as
            `label="verdict"`. `encoder` and `optimizer` may be registered classes or objects.

    Returns:
        The best model. Under TF_CONFIG, workers other than the chief get None.
    """
    files = dict(zip(FILES, (train, dev, test, left, right, matches, examples), strict=True))
    sources, own = split_keywords({**files, "unlabelled": unlabelled, **settings})
    options = Options(resume, overwrite, tuple(devices), tensorboard=tensorboard)
    request = Request(
        sources=sources,
        out=out,
        preset=preset,
        config=config,
        settings=own,
        init=init,
        options=options,
    )
    progress = Progress()
    job = plan(request, progress)
    progress.note(f"Writing {job.out}.")
    scorer = carried_out(job, progress, callbacks)
    return None if scorer is None else Matcher(scorer)


def split_keywords(keywords: Mapping[str, Any]) -> tuple[Sources, dict[str, Any]]:
    """Those that say what to read and how, and the settings."""
    files = {
        name: keywords[name]
        for name in (*FILES, "unlabelled", "unlabelled_column")
        if name in keywords
    }
    read = {name: keywords[name] for name in KEYWORDS if name in keywords}
    rest = {name: value for name, value in keywords.items() if name not in files | read}
    return Sources(read=ReadOptions(**read), **files), by_name(rest)
