"""Small settings and data that the tests share."""

import csv
import os
import subprocess
import sys
import time
from unittest import mock

import numpy as np

from pwim_keras.api.plan import Request, plan
from pwim_keras.api.sources import Sources
from pwim_keras.config import Config
from pwim_keras.data import sample
from pwim_keras.progress import Quiet
from pwim_keras.runs.claims import Options

# Every part of the default model, at a few units each.
TINY = Config(
    max_tokens=24,
    char_dim=6,
    cnn_filters=(0, 8),
    c2w_units=4,
    word_dim=8,
    context_units=6,
    unmatched_units=3,
    conv_filters=(4,),
    dense_units=8,
    lm_weight=0.1,
    lm_units=4,
    lm_dim=4,
    learning_rate=3e-3,
    batch_size=16,
    epochs=3,
    patience=0,
)
# With nothing drawn at random in a step.
STEADY = TINY.replace(dropout=0, word_dropout=0, word_disguise=0)
# The least that trains, for tests that are not about the model.
BARE = TINY.replace(
    encoder="word", project=False, lexical=False, conv_filters=(), lm_weight=0, epochs=2
)


def tickets(train, test):
    """The sample's help-desk tickets alone, which a small model can learn from few pairs."""
    with mock.patch.multiple(sample, _TRAIN=train, _TEST=test, _TICKETS=1):
        return sample.sample_pairs()


_train, _test = tickets(2400, 60)
TRAIN, DEV, TEST = _train.take(range(150)), _train.take(range(150, 210)), _test.take(range(60))
LEFT, RIGHT, MATCHES = sample.sample_records(150)


def start_pwim(*args, prefix=(), env=None, **options):
    command = [*prefix, sys.executable, "-m", "pwim_keras", *map(str, args)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env={**os.environ, **(env or {})}, **pipes, **options)


def wait_until(condition, *processes):
    """Poll while the processes live. The limit only keeps a broken test from hanging."""
    give_up = time.monotonic() + 400
    while not condition():
        for process in processes:
            assert process.poll() is None, process.communicate()
        assert time.monotonic() < give_up
        time.sleep(0.02)


def largest_difference(arrays, others):
    assert arrays.keys() == others.keys()
    return max(float(np.abs(arrays[name] - others[name]).max()) for name in arrays)


def job_for(out, config=BARE, **options):
    sources = Sources(train=TRAIN, dev=DEV)
    own = Options(**{"tensorboard": False, **options})
    return plan(Request(sources=sources, out=out, config=config, options=own), Quiet())


def with_random_weights(model):
    """So that a layer which starts silent cannot hide a mistake."""
    random = np.random.default_rng(0)
    for weight in model.weights:
        weight.assign(random.normal(size=weight.shape) / 3)
    return model


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(rows[0]), *(row.values() for row in rows)])
    return path


def files_in(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("[!.]*") if p.is_file()}
