"""Each stage's share of the time in scoring and in training, and the arithmetic rate achieved.

    python benchmarks/stages.py --preset default

Shares are of the ops' own time in TensorFlow's profiler. The rate counts the multiplications and
additions of the matrix products on real words and cells, so padding and all other work lower it.
"""

import argparse
import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf
from measuring import keep
from stepping import Stepping, add_flags
from tensorflow.tsl.profiler.protobuf import xplane_pb2

from pwim_keras.data.pairs import Pairs
from pwim_keras.inference.scorer import BLOCK, Scorer

# The first pattern that an op's name matches gives its stage.
_STAGES = {
    "Language model": "language_model",
    "Word vectors": "/words/",
    "Context": "context",
    "Interaction": "/interaction/",
    "Focus": "/focus/",
    "ConvNet": "/conv_net/",
    "Lexical additions and head": "comparer",
    "Text, gathering, optimizer": "",
}
_STEPS = 48


def shares(work: Callable[[], object]) -> dict[str, float]:
    space, times = xplane_pb2.XSpace(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        with tf.profiler.experimental.Profile(folder):
            work()
        space.ParseFromString(next(Path(folder).rglob("*.xplane.pb")).read_bytes())
    for plane in space.planes:
        for event in (event for line in plane.lines for event in line.events):
            op = re.fullmatch(r"([^:\s]+):(\w+)", plane.event_metadata[event.metadata_id].name)
            if op and "Call" not in op[2] and "Iterator" not in op[2]:  # these wait for others
                stage = next(name for name, pattern in _STAGES.items() if pattern in op[1])
                times[stage] += event.duration_ps
    return {stage: round(times[stage] / times.total(), 3) for stage in _STAGES}


def forward_flops(scorer: Scorer, weights: dict[str, np.ndarray], pairs: Pairs) -> float:
    inputs = scorer.preprocessor(tf.constant(pairs.text_a), tf.constant(pairs.text_b))
    m, n = (np.count_nonzero(inputs[f"tokens_{side}"], axis=1) for side in "ab")
    total = 3 * scorer.config.context_units * np.sum(m * n)
    for name, weight in weights.items():
        if block := re.search(r"conv_net.*/kernel_(\d)", name):
            scale, mirrored = 2 ** (int(block[1]) - 1), not scorer.config.is_ordered(pairs.task)
            uses = np.sum(np.ceil(m / scale) * np.ceil(n / scale)) * (1 + mirrored)
        elif re.search(r"width_\d/kernel|c2w/bilstm/.*kernel", name):
            uses = np.count_nonzero(inputs["ngrams"])
        elif re.search(r"(highway/.*|combine|^projection)/kernel", name):
            uses = len(inputs["word_ids"])
        elif re.search(r"^(context|language_model).*(kernel|projection)", name):
            uses = np.sum(m + n)
        else:
            continue
        total += weight.size * uses
    return 2.0 * total


def measure(work: Callable[[], object], pairs: int, flops: float) -> dict[str, object]:
    started = time.perf_counter()
    work()
    seconds = time.perf_counter() - started
    rates = {"pairs_a_second": round(pairs / seconds), "gflops": round(flops / seconds / 1e9, 1)}
    return {**rates, "shares": shares(work)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_flags(parser, "default")
    args = parser.parse_args()
    stepping = Stepping(args)
    pairs, learner, stream = stepping.pairs, stepping.learner, stepping.stream()
    scorer = Scorer(stepping.config, stepping.vocabulary, pairs.task)

    # No text twice, because a repeated one would be encoded only once.
    rows = np.random.default_rng(0).permutation(np.unique(pairs.text_a, return_index=True)[1])
    less = 1 if stepping.config.lexical else 4  # the paper's models are slow
    block = pairs.take(rows[: BLOCK // less])
    scorer.logits(block.text_a, block.text_b)  # traces the graph, and fills the allocator
    flops = forward_flops(scorer, scorer.network.get_weights(), block)
    scoring = measure(lambda: scorer.logits(block.text_a, block.text_b), len(block), flops)

    learner.step(stream)
    batches = stepping.batches.epoch(0)[1 : 1 + _STEPS // less]
    weights = learner.network.get_weights()
    flops = 3 * sum(forward_flops(scorer, weights, pairs.take(batch)) for batch in batches)
    training = measure(
        lambda: [learner.step(stream) for _ in batches], sum(map(len, batches)), flops
    )
    keep(f"stages/{args.preset}", {"scoring": scoring, "training": training})


if __name__ == "__main__":
    main()
