"""A named corpus of labelled pairs, read."""

from pathlib import Path
from typing import NamedTuple

from pwim_keras.data.corpora import corpus_files
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.reader import read_pairs


class Corpus(NamedTuple):
    train: Pairs
    dev: Pairs | None
    test: Pairs


def load_corpus(name: str, data_dir: str | Path | None) -> Corpus:
    files = corpus_files(name, data_dir, print)
    own = {key: files.get(key) for key in ("label", "left", "right")}
    train = read_pairs(files["train"], **own)
    dev = read_pairs(files["dev"], like=train.task, **own) if "dev" in files else None
    return Corpus(train, dev, read_pairs(files["test"], like=train.task, **own))
