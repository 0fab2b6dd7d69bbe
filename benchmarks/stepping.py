"""A preset's training step on a corpus, without a run around it."""

import argparse
from pathlib import Path
from typing import Any

import tensorflow as tf
from pwim_keras.training.start import survey_text

from pwim_keras.config import Config
from pwim_keras.data.corpora import load_corpus
from pwim_keras.text.preprocessor import Preprocessor
from pwim_keras.training.batches import Batches
from pwim_keras.training.job import Data, Options, plan_job
from pwim_keras.training.learner import Learner


def add_flags(parser: argparse.ArgumentParser, preset: str) -> None:
    parser.add_argument("--preset", default=preset)
    parser.add_argument("--corpus", default="twitter-url")
    parser.add_argument("--data-dir")


class Stepping:
    def __init__(self, args: argparse.Namespace) -> None:
        self.config = config = Config.load(args.preset)
        self.pairs = pairs = load_corpus(args.corpus, args.data_dir, print).train
        survey = survey_text(plan_job(config, Data(pairs, pairs), Path(), Options()))
        self.vocabulary, self._strategy = survey.vocabulary, tf.distribute.get_strategy()
        self.batches = Batches(pairs, survey.lengths, config.batch_size, config.seed)
        self.learner = Learner(config, self.vocabulary, pairs.task, self._strategy, 1000)

    def stream(self, kind: type[Preprocessor] = Preprocessor) -> Any:
        return self.batches.distribute(self._strategy, kind(self.config, self.vocabulary), 0, 1)
