"""Everything that fitting the model of fields is given. This module needs no TensorFlow."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pwim_keras import runs
from pwim_keras.blocking.pool import Pool
from pwim_keras.config import Config
from pwim_keras.data.fingerprints import of_pairs, of_texts
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.records import Field
from pwim_keras.data.tables import Tables
from pwim_keras.data.task import Task
from pwim_keras.evaluation.metrics import OBJECTIVES
from pwim_keras.runs.claims import Options


@dataclass(frozen=True)
class Rows:
    """What the model of fields is fitted to: one pool as both sides, or two.

    Attributes:
        is_mined: Only the matches among `labels` were given. The others are their look-alikes.
        label_places: For messages, where each label stands.
    """

    fields: tuple[Field, ...]
    left: Pool
    right: Pool
    labels: Pairs | None = None
    is_mined: bool = False
    test: Pairs | None = None
    label_places: Sequence[str] = ()

    @classmethod
    def of(cls, tables: Tables) -> "Rows":
        left = Pool(tables.left.texts)
        return cls(tables.fields, left, left if tables.is_single else Pool(tables.right.texts))

    @property
    def texts(self) -> list[str]:
        return self.left.texts + ([] if self.right is self.left else self.right.texts)

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        labels = {} if self.labels is None else {"training pairs": of_pairs(self.labels)}
        return {"rows": of_texts(self.texts), **labels}


@dataclass(frozen=True)
class FieldJob:
    """A run of the model of fields. Without `out`, it exists in memory alone."""

    data: Rows
    out: Path | None = None
    config: Config = field(default_factory=Config.load)
    options: Options = field(default_factory=Options)

    @property
    def fingerprints(self) -> dict[str, str]:
        return self.data.fingerprints

    def new_record(self) -> runs.Record:
        return runs.Record(
            config=self.config,
            task=Task(),
            data=self.fingerprints,
            objective=OBJECTIVES["binary"],
            guessed=self.data.labels is None,
        )
