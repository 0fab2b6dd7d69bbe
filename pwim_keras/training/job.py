"""Everything that a training run is given, checked before TensorFlow is imported."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pwim_keras import runs
from pwim_keras.config import Config
from pwim_keras.data.checks import training_warnings
from pwim_keras.data.fingerprints import of_file, of_pairs, of_texts
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.splits import split_dev
from pwim_keras.data.word_vectors import vector_width
from pwim_keras.errors import InputError

# These shape the weights or the vocabulary, so fine-tuning cannot change them.
_ARCHITECTURE = (
    "ngram overlap encoder char_dim cnn_filters c2w_units word_dim project vectors context_units "
    "scale_cube lexical unmatched_units conv_filters mean_pool dense_units ordered "
    "lm_units lm_dim lm_words common_words members"
)


@dataclass(frozen=True)
class Data:
    """The pairs of a run, and what to tell the user about them."""

    train: Pairs
    dev: Pairs
    test: Pairs | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    unlabelled: Sequence[str] = ()


@dataclass(frozen=True)
class Options:
    """How a run is carried out. None of these changes the weights that it ends with on a CPU.

    Attributes:
        devices: Names such as "gpu:1". By default every visible GPU, else the CPU.
        until_epoch: Pause after this epoch, leaving a run that can be resumed.
    """

    resume: bool = False
    overwrite: bool = False
    devices: tuple[str, ...] = ()
    memory_growth: bool = False
    tensorboard: bool = True
    profile: bool = False
    checkpoint_seconds: float = 60.0
    until_epoch: int | None = None


@dataclass(frozen=True)
class Job:
    """A run to train. `config` has its epochs settled, and `base` is a run to fine-tune."""

    config: Config
    data: Data
    out: Path
    options: Options = field(default_factory=Options)
    base: runs.Run | None = None
    fingerprints: dict[str, str] = field(default_factory=dict)

    @property
    def epochs(self) -> int:
        assert self.config.epochs is not None
        return self.config.epochs

    def new_record(self) -> runs.Record:
        return runs.Record(config=self.config, task=self.data.train.task, data=self.fingerprints)


def choose_config(
    preset: str | None,
    given: Config | str | Path | None,
    base: runs.Run | None,
    settings: dict[str, Any],
) -> Config:
    """A preset or the base run's settings, then the `given` file or object, then `settings`."""
    if preset is not None and (base is not None or isinstance(given, Config)):
        raise InputError("a preset cannot be combined with a Config or a run to fine-tune.")
    if isinstance(given, Config):
        config = given.replace(**settings)
    elif base is not None:
        before = base.record.config
        gentler = before.replace(epochs=None, learning_rate=before.learning_rate / 2)
        config = gentler.updated(given, **settings)
    else:
        config = Config.load(preset, given, **settings)
    if config.vectors is not None and base is None:
        config = config.replace(word_dim=vector_width(Path(config.vectors)))
    return config


def prepare_data(
    config: Config,
    train: Pairs,
    dev: Pairs | None,
    test: Pairs | None,
    unlabelled: Sequence[str] = (),
) -> Data:
    """Check the pairs, and split off dev pairs if there are none."""
    if np.ptp(train.labels) == 0:
        raise InputError(
            f"every pair of {train.source} has the same label (one class only), so there is "
            "nothing to learn. Add pairs with the other label."
        )
    others = {
        name: pairs.in_terms_of(train.task)
        for name, pairs in (("dev", dev), ("test", test))
        if pairs is not None
    }
    warnings = tuple(training_warnings(train, others))
    if "dev" not in others:
        split = split_dev(train, config.dev_share, config.seed)
        return Data(split.train, split.dev, others.get("test"), (split.note,), warnings, unlabelled)
    if np.ptp(others["dev"].labels) == 0:
        raise InputError(
            f"every dev pair of {others['dev'].source} has the same label, so no epoch or "
            "threshold can be chosen on it. Add other pairs, or leave out --dev to split some off."
        )
    return Data(train, others["dev"], others.get("test"), (), warnings, unlabelled)


def plan_job(
    config: Config, data: Data, out: Path, options: Options, base: runs.Run | None = None
) -> Job:
    if config.precision is not None and not data.train.task.yes_no:
        raise InputError("precision applies to yes/no labels only. Leave it out for this task.")
    if options.resume and options.overwrite:
        raise InputError("--resume and --overwrite contradict each other. Choose one.")
    if config.epochs is None:
        # Small data needs more passes but fewer steps: 12 passes of 2,000 pairs, 3 of 40,000.
        passes = round(550 / len(data.train) ** 0.5)
        config = config.replace(epochs=int(np.clip(passes, 2, 20)))
    fingerprints = {"training pairs": of_pairs(data.train), "dev pairs": of_pairs(data.dev)}
    if data.unlabelled:
        if base is not None:
            raise InputError(
                "fine-tuning keeps a run's vocabulary, so --unlabelled cannot help it."
            )
        fingerprints["unlabelled texts"] = of_texts(data.unlabelled)
    if base is not None:
        _check_fine_tuning(config, out, base)
        fingerprints["run to fine-tune"] = of_file(base.path / runs.WEIGHTS)
    elif config.vectors is not None:
        fingerprints["word vectors"] = of_file(Path(config.vectors))
    elif config.pretrained:
        raise InputError("this preset needs pretrained word vectors. Add --vectors FILE.")
    return Job(config, data, out, options, base, fingerprints)


def is_chief() -> bool:
    """Whether this process writes the run: always, unless TF_CONFIG names another as the first."""
    try:
        setting = json.loads(os.environ.get("TF_CONFIG") or "{}")
        if not setting.get("cluster"):
            return True
        kind, index = setting["task"]["type"], int(setting["task"]["index"])
        setting["cluster"][kind][index]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            'TF_CONFIG should look like {"cluster": {"worker": ["host1:2222", "host2:2222"]}, '
            '"task": {"type": "worker", "index": 0}}.'
        ) from None
    return index == 0 and kind == ("chief" if "chief" in setting["cluster"] else "worker")


def _check_fine_tuning(config: Config, out: Path, base: runs.Run) -> None:
    if out.resolve() == base.path.resolve():
        raise InputError(f"fine-tuning writes a new run. Give an --out other than {base.path}.")
    before = base.record.config
    changed = [key for key in _ARCHITECTURE.split() if getattr(config, key) != getattr(before, key)]
    if changed:
        raise InputError(
            f"fine-tuning keeps the model of {base.path}, so it cannot change {', '.join(changed)}."
        )
