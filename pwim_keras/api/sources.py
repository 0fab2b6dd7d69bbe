"""Reading whichever kind of labels the user has."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pwim_keras import runs
from pwim_keras.config import Config
from pwim_keras.data.corpora import corpus_files
from pwim_keras.data.examples import read_examples
from pwim_keras.data.matches import read_matches
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.pairs import Pairs, joined
from pwim_keras.data.reader import read_labelled, read_tables
from pwim_keras.data.rows import read_unlabelled
from pwim_keras.errors import InputError
from pwim_keras.fields.job import Rows
from pwim_keras.network.supervision.examples import from_examples
from pwim_keras.network.supervision.pairs import from_pairs
from pwim_keras.network.supervision.tables import FEW_MATCHES, Guess, Miner
from pwim_keras.network.training.job import Data
from pwim_keras.progress import Progress
from pwim_keras.wording import option

FILES = ("train", "dev", "test", "left", "right", "matches", "examples")
_FEW_PAIRS = 1_000


@dataclass(frozen=True, kw_only=True)
class Sources:
    """Each is a path or something in memory, as `pwim_keras.train` takes it."""

    train: Any = None
    dev: Any = None
    test: Any = None
    left: Any = None
    right: Any = None
    matches: Any = None
    examples: Any = None
    unlabelled: Any = None
    unlabelled_column: str | None = None
    corpus: str | None = None
    data_dir: str | Path | None = None
    read: ReadOptions = field(default_factory=ReadOptions)

    @property
    def given(self) -> list[str]:
        return [
            name for name in (*FILES, "unlabelled", "corpus") if getattr(self, name) is not None
        ]


class Wanted(NamedTuple):
    """What the data is for.

    Attributes:
        like, stored: Files are read as this run reads them, or as these settings say.
        by_fields: Tables with few labels or none come as `Rows`.
        joins: Other tables bring theirs.
    """

    config: Config
    like: runs.Run | None
    stored: Config | None
    by_fields: bool
    joins: bool
    guess: Guess


def read_data(
    sources: Sources, wanted: Wanted, progress: Progress
) -> tuple[Data | Rows | None, list[str]]:
    """The data if any labels or tables were given, and the unlabelled texts."""
    _check(sources)
    if sources.corpus is not None:
        files = corpus_files(sources.corpus, sources.data_dir, progress.note)
        sources = replace(sources, read=ReadOptions(label=files.pop("label", None)), **files)
    options, like, stored = sources.read, wanted.like, wanted.stored
    if like is not None or (stored is not None and not stored.earlier.read_records):
        options = replace(options, trained=like.vocabulary.fields if like else ())
    data = _labelled(sources, options, wanted, progress)
    if sources.unlabelled is None or not isinstance(data, Data):
        return data, []
    own = ReadOptions(offered=(), trained=data.train.fields or ())
    texts, notes = read_unlabelled(sources.unlabelled, own, sources.unlabelled_column)
    progress.tell(notes)
    return data, texts


def _labelled(
    sources: Sources, options: ReadOptions, wanted: Wanted, progress: Progress
) -> Data | Rows | None:
    def told(source: Any) -> Any:
        progress.tell(source.notes)
        return source

    config, like, _, by_fields, joins, guess = wanted
    task = like.record.task if like else None
    if sources.examples is not None:
        if task is not None and task.kind != "binary":
            raise InputError(f"examples give yes/no labels, and that run's are {task.kind}.")
        train = told(read_examples(sources.examples, options))
        options = replace(options, trained=train.fields)
        dev, test = (
            None if each is None else told(read_examples(each, options))
            for each in (sources.dev, sources.test)
        )
        return from_examples(config, train, dev, test)

    tables = read_tables(sources.left, sources.right, options)
    progress.tell(tables.notes if tables else ())
    read: list[Pairs | None] = []
    for source in (sources.train, sources.dev, sources.test):
        pairs = None if source is None else read_labelled(source, options, task, tables)
        read.append(pairs)
        if pairs is not None:
            progress.tell(pairs.description)
            task, options = pairs.task, replace(options, trained=pairs.fields)
    train, dev, test = read
    if tables is None:
        return None if train is None else from_pairs(config, train, dev, test)
    matches = None
    if sources.matches is not None:
        matches = told(read_matches(sources.matches, options, tables)).matches
    given = [pairs for pairs in (train, dev) if pairs is not None]
    labels = joined(*given) if given else None
    if matches is not None and (by_fields or joins):
        labels = Miner(tables, config, guess).with_look_alikes(matches)
    rows = replace(Rows.of(tables), labels=labels, is_mined=matches is not None, test=test)
    is_yes_no = labels is not None and labels.task.kind == "binary" and not labels.task.classes
    if by_fields and (labels is None or (is_yes_no and _are_few(labels, matches))):
        return rows
    miner = Miner(tables, config, guess)
    if train is not None:
        data = miner.from_id_pairs(train, dev, test)
    elif matches is not None:
        data = miner.from_matches(matches, test)
    else:
        return miner.from_nothing(dev, test)
    note = "A network is trained beside the model of fields, and gets the say that it earns on dev."
    joins = joins and is_yes_no
    return (
        replace(data, rows=replace(rows, test=None), notes=(*data.notes, note)) if joins else data
    )


def _are_few(labels: Pairs, matches: np.ndarray | None) -> bool:
    """Too few for a network that starts from nothing to add to the model of fields."""
    if matches is not None:
        return matches.shape[1] < FEW_MATCHES
    return len(labels) <= _FEW_PAIRS and labels.labels.sum() < FEW_MATCHES


def _check(sources: Sources) -> None:
    given = set(sources.given)
    clashes = [("corpus", name) for name in FILES] + [("matches", "train"), ("matches", "dev")]
    clashes += [("examples", name) for name in ("train", "left", "right", "matches")]
    for first, second in clashes:
        if {first, second} <= given:
            raise InputError(
                f"{option(first)} and {option(second)} do not go together. Leave out one."
            )
    needs = [("matches", "left"), ("data_dir", "corpus"), ("unlabelled_column", "unlabelled")]
    for name, other in needs:
        if getattr(sources, name) is not None and other not in given:
            raise InputError(f"{option(name)} needs {option(other)}. Add that.")
    if given & {"dev", "test"} and not given & {"train", "left", "examples"}:
        raise InputError(f"there is nothing to train on. Add {option('train')}.")
    if sum(isinstance(each := getattr(sources, name), str) and each == "-" for name in given) > 1:
        raise InputError("standard input can be only one of the files.")
