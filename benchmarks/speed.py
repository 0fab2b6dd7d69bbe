"""Scoring speed from raw strings, beside a 6-layer MiniLM cross-encoder under ONNX Runtime.

    pip install '.[benchmarks]'
    python benchmarks/speed.py RUN --corpus twitter-url

The peer is downloaded from Hugging Face. It has a cross-encoder's cost but no trained head, so only
its speed is measured. It gets the best of its float and int8 files and of three batch sizes.
"""

import argparse
import time
from collections.abc import Callable, Sequence

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from measuring import keep
from tokenizers import Tokenizer

import pwim_keras
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.data.corpora import load_corpus

PEER = "Xenova/all-MiniLM-L6-v2"
_FILES = {"float": "onnx/model.onnx", "int8": "onnx/model_quantized.onnx"}
_BATCHES, _PEER_PAIRS, _SINGLES, _ROUNDS = (8, 32, 64), 768, 200, 3

Score = Callable[[Sequence[str], Sequence[str]], object]


def peer(file: str) -> Callable[[int], Score]:
    tokenizer = Tokenizer.from_file(hf_hub_download(PEER, "tokenizer.json"))
    tokenizer.no_padding()
    session = onnxruntime.InferenceSession(hf_hub_download(PEER, file))

    def score(a: Sequence[str], b: Sequence[str], size: int) -> None:
        encodings = sorted(tokenizer.encode_batch(list(zip(a, b, strict=True))), key=len)
        for start in range(0, len(encodings), size):
            batch = encodings[start : start + size]
            arrays = np.zeros((3, len(batch), len(batch[-1])), np.int64)
            for row, each in enumerate(batch):
                arrays[:, row, : len(each)] = each.ids, each.attention_mask, each.type_ids
            names = ("input_ids", "attention_mask", "token_type_ids")
            session.run(None, dict(zip(names, arrays, strict=True)))

    return lambda size: lambda a, b: score(a, b, size)


def seconds(score: Score, a: Sequence[str], b: Sequence[str]) -> float:
    started = time.perf_counter()
    score(a, b)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--corpus", default="twitter-url")
    parser.add_argument("--data-dir")
    args = parser.parse_args()
    pairs = load_corpus(args.corpus, args.data_dir, print).test
    # Shuffled, because neighbouring rows often share a text, which would be encoded only once.
    pairs = pairs.take(np.random.default_rng(0).permutation(len(pairs)))
    a, b = pairs.text_a, pairs.text_b
    start_tensorflow(verbose=False)

    def rate(score: Score, count: int) -> float:
        return len(a[:count]) / seconds(score, a[:count], b[:count])

    systems = {"model": (pwim_keras.Matcher.load(args.run).score, len(a))}
    for name, file in _FILES.items():
        best = max(map(peer(file), _BATCHES), key=lambda score: rate(score, _PEER_PAIRS // 3))
        systems[name] = best, _PEER_PAIRS
    systems["model"][0](a[:64], b[:64])

    rates, singles = {name: [] for name in systems}, {name: [] for name in systems}
    for _ in range(_ROUNDS):  # in turns, so that a change in the machine's speed hits all alike
        for name, (score, count) in systems.items():
            time.sleep(1)  # the last system's threads spin for a while
            rates[name].append(rate(score, count))
            singles[name] += [seconds(score, [a[row]], [b[row]]) for row in range(_SINGLES)]
    result = {
        name: {
            "pairs_a_second": round(float(np.median(rates[name]))),
            "one_pair_ms": round(1000 * float(np.median(singles[name])), 1),
        }
        for name in systems
    }
    keep(f"speed/{args.corpus}", result)


if __name__ == "__main__":
    main()
