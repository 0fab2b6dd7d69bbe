"""The flags that say which pairs to train on."""

import argparse

from pwim_keras.cli.read_flags import add_read_flags, read_labelled
from pwim_keras.cli.terminal import say
from pwim_keras.data.corpora import CORPORA, load_corpus
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.rows import read_unlabelled
from pwim_keras.data.task import Task
from pwim_keras.errors import InputError


def add_data_flags(parser: argparse.ArgumentParser, *, test: bool = True) -> None:
    add = parser.add_argument_group("data").add_argument
    add("--train", metavar="FILE", help="labelled pairs to learn from")
    add("--dev", metavar="FILE", help="pairs that choose the epoch (default: split off --train)")
    if test:
        add("--test", metavar="FILE", help="pairs to measure the finished model on")
    add(
        "--unlabelled",
        metavar="FILE",
        help="single texts from the same source, to learn words from",
    )
    add("--unlabelled-column", metavar="COLUMN", help="the text in that file (default: inferred)")
    add("--corpus", choices=CORPORA, help="a public corpus instead of these files")
    add("--data-dir", metavar="DIR", help="where corpora are, or are downloaded to")
    add_read_flags(parser)


def read_data(
    args: argparse.Namespace, like: Task | None = None
) -> tuple[Pairs, Pairs | None, Pairs | None] | None:
    """The training, dev and test pairs, or None if no flag names any."""
    files = [args.train, args.dev, getattr(args, "test", None)]
    if args.corpus is not None:
        if any(file is not None for file in files):
            raise InputError("--corpus brings its own files. Leave out --train, --dev and --test.")
        corpus = load_corpus(args.corpus, args.data_dir, say)
        return corpus.train.in_terms_of(like or corpus.train.task), corpus.dev, corpus.test
    if args.data_dir is not None:
        raise InputError("--data-dir is where --corpus looks. Add --corpus NAME.")
    if args.train is None:
        if any(file is not None for file in files):
            raise InputError("there is nothing to train on. Add --train FILE.")
        return None
    if [*files, args.unlabelled].count("-") > 1:
        raise InputError("standard input can be only one of the files.")
    train = read_labelled(args.train, args, like)
    dev, test = (None if f is None else read_labelled(f, args, train.task) for f in files[1:])
    return train, dev, test


def read_unlabelled_texts(args: argparse.Namespace) -> list[str]:
    if args.unlabelled is None:
        if args.unlabelled_column is not None:
            raise InputError("--unlabelled-column names a column of --unlabelled FILE. Add that.")
        return []
    texts, notes = read_unlabelled(args.unlabelled, args.unlabelled_column)
    for note in notes:
        say(note)
    return texts
