"""Small settings and data that the tests share."""

import os
import subprocess
import sys
import time

import numpy as np

from pwim_keras.config import Config
from pwim_keras.data.sample import sample_pairs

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
    lm_units=4,
    lm_dim=4,
    learning_rate=3e-3,
    batch_size=16,
    epochs=3,
    patience=0,
)
# The least that trains, for tests that are not about the model.
BARE = TINY.replace(
    encoder="word", project=False, lexical=False, conv_filters=(), lm_weight=0, epochs=2
)

_train, _test = sample_pairs()
TRAIN, DEV, TEST = _train.take(range(150)), _train.take(range(150, 210)), _test.take(range(60))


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
