"""A job, planned from what the user asked for. Every way to train comes through here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from pwim_keras import runs
from pwim_keras.api.engines import is_of_fields
from pwim_keras.api.fitting import sure_matches
from pwim_keras.api.sources import Sources, Wanted, read_data
from pwim_keras.config import Config
from pwim_keras.data.fingerprints import of_file, of_pairs, of_texts, pair_hashes
from pwim_keras.data.tables import Tables
from pwim_keras.errors import InputError
from pwim_keras.fields.job import FieldJob, Rows
from pwim_keras.network.training import settings
from pwim_keras.network.training.job import Data, Job, is_chief
from pwim_keras.progress import Progress
from pwim_keras.runs import claims
from pwim_keras.runs.claims import Options
from pwim_keras.wording import option


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of `pwim_keras.train`.

    Attributes:
        stored: The settings of a search that is being resumed.
        before_tensorflow: Runs before the model of fields guesses matches.
    """

    sources: Sources
    out: str | Path | None = None
    preset: str | None = None
    config: settings.Given = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    init: str | Path | None = None
    options: Options = field(default_factory=Options)
    stored: Config | None = None
    before_tensorflow: Callable[[], None] | None = None


def plan(request: Request, progress: Progress, is_run: bool = True) -> Job | FieldJob:
    """Checks all that can be checked without TensorFlow. Unless `is_run`, `out` is a search's."""
    options = request.options
    if options.resume and options.overwrite:
        raise InputError(
            f"{option('resume', True)} and {option('overwrite', True)} contradict each other. "
            "Choose one."
        )
    if request.out is None and (options.resume or options.overwrite):
        raise InputError(f"say which run is meant, with {option('out')}.")
    out = (
        claims.unused_folder(request.sources.corpus or "run")
        if request.out is None
        else Path(request.out)
    )
    base = None if request.init is None else runs.open_run(request.init)
    if base is not None and out.resolve() == base.path.resolve():
        raise InputError(
            f"fine-tuning writes a new run. Give {option('out')} a folder other than {out}."
        )
    if base is not None and base.warning:
        progress.warn(base.warning)
    if base is not None and is_of_fields(base.record):
        raise InputError(
            f"{base.path} was fitted to a table, which takes seconds. Fit again with "
            f"{option('left')} and all your labels, and without {option('init')}."
        )
    stored, by_fields = request.stored, is_run and not _asks_for_network(request)
    if is_run and options.resume and (out / runs.RECORD).exists():
        record = runs.read_record(claims.in_progress(out))
        stored, by_fields = record.config, is_of_fields(record)
    config = _config(request, stored, base)
    if is_run and not (stored or base):
        chosen = settings.chosen(request.preset, request.config, request.settings)
        options = replace(
            options, grow_batch="batch_size" not in chosen, grow_rate="learning_rate" not in chosen
        )
    if is_run and is_chief():
        claims.check_free(out, options)

    def guess(tables: Tables) -> np.ndarray:
        if request.before_tensorflow is not None:
            request.before_tensorflow()
        return sure_matches(tables)

    joins = is_run and config.reads_overlap and base is None
    wanted = Wanted(config, base, stored, by_fields, joins, guess)
    data, unlabelled = read_data(request.sources, wanted, progress)
    if isinstance(data, Rows):
        claims.check_folder(fitting := FieldJob(data, out, config, options))
        return fitting
    if data is None:
        raise InputError(
            f"there is nothing to train on. Add {option('train')}, {option('examples')} or "
            f"{option('left')}."
        )
    fingerprints = _fingerprints(config, data, unlabelled, base)
    if config.precision is not None and not data.train.task.yes_no:
        raise InputError("precision applies to yes/no labels only. Leave it out for this task.")
    if base is None:
        data = _with_texts(data, unlabelled)
    elif unlabelled:
        raise InputError(
            f"fine-tuning keeps a run's vocabulary, so {option('unlabelled')} cannot help it."
        )
    if config.epochs is None:
        config = config.replace(epochs=_epochs(config, data))
    job = Job(config, data, out, options, base, fingerprints)
    if is_run and is_chief():
        claims.check_folder(job)
    progress.tell(data.notes)
    for warning in (*data.warnings, *_seen_before(base, data)):
        progress.warn(warning)
    return job


def _asks_for_network(request: Request) -> bool:
    """Whether anything was asked for that the model of fields has no use for."""
    chosen = settings.chosen(request.preset, request.config, request.settings)
    others = (request.preset, request.init, request.sources.unlabelled)
    return bool(chosen.keys() - {"seed", "precision"}) or any(each is not None for each in others)


def _config(request: Request, stored: Config | None, base: runs.Run | None) -> Config:
    asked = (request.preset, request.config, request.settings)
    if stored is not None:
        return settings.continuing(stored, *asked)
    if base is not None:
        return settings.fine_tuning(base.record.config, base.path, *asked)
    config = Config.load(request.preset, request.config, **request.settings)
    if config.pretrained and config.vectors is None:
        raise InputError(f"this preset needs pretrained word vectors. Add {option('vectors')}.")
    return config.for_vectors()


def _epochs(config: Config, data: Data) -> int:
    """Small data needs more passes but fewer steps: 12 passes of 2,000 pairs, 3 of 40,000.

    A backbone starts further on, and its steps cost ten times as much. A model that starts as a
    classifier of its examples gains little after three passes, and with a backbone nothing at all.
    """
    scale, least = (550, 2) if config.backbone is None else (180, 1)
    most = 20
    if data.examples and data.examples.classes and config.reads_overlap:
        most = 3 if config.backbone is None else 0
    return min(max(round(scale / len(data.train) ** 0.5), least), most)


def _with_texts(data: Data, unlabelled: Sequence[str]) -> Data:
    folds = tuple(_with_texts(fold, unlabelled) for fold in data.folds)
    return replace(data, unlabelled=[*data.unlabelled, *unlabelled], folds=folds)


def _fingerprints(
    config: Config, data: Data, unlabelled: Sequence[str], base: runs.Run | None
) -> dict[str, str]:
    found = {"training pairs": of_pairs(data.train), "dev pairs": of_pairs(data.dev)}
    if unlabelled:
        found["unlabelled texts"] = of_texts(unlabelled)
    if base is not None:
        found["run to fine-tune"] = of_file(base.path / runs.WEIGHTS)
    if config.vectors is not None and base is None:
        found["word vectors"] = of_file(Path(config.vectors))
    return found


def _seen_before(base: runs.Run | None, data: Data) -> list[str]:
    if base is None:
        return []
    flattered = "the dev figures will look better than they are, and favour the old weights"
    if not (base.path / runs.SEEN).exists():
        return [
            f"{base.path} does not say what it was trained on. If on these dev pairs, {flattered}."
        ]
    with runs.reading(base.path / runs.SEEN):
        seen = int(
            np.isin(pair_hashes(data.dev), runs.read_arrays(base.path / runs.SEEN)["pairs"]).sum()
        )
    return [
        f"{base.path} was trained on {seen:,} of the {len(data.dev):,} dev pairs, so {flattered}."
    ] * (seen > 0)
