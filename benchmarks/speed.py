"""Scoring speed from raw strings, beside a MiniLM cross-encoder under ONNX Runtime.

    pip install '.[benchmarks]'
    python benchmarks/speed.py RUN

MiniLM is downloaded from Hugging Face. It has a cross-encoder's cost but no trained head, so only
its speed is measured. It gets the best of three batch sizes. A run is warmed up on one pair.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from measuring import keep, measured, pwim_command

PEER = "Xenova/all-MiniLM-L6-v2"
FILES = {"float": "onnx/model.onnx", "int8": "onnx/model_quantized.onnx"}
_BATCHES, _PEER_PAIRS, _SINGLES, _ROUNDS = (8, 32, 64), 768, 200, 5

Score = Callable[[Sequence[str], Sequence[str]], object]


class MiniLM:
    def __init__(self, file: str) -> None:
        import onnxruntime
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(hf_hub_download(PEER, "tokenizer.json"))
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        self._session = onnxruntime.InferenceSession(hf_hub_download(PEER, file))

    def means(self, inputs: list, size: int) -> np.ndarray:
        """The mean token vector of each text or pair, in batches of like length."""
        encodings, means = self._tokenizer.encode_batch(inputs), np.empty((len(inputs), 384), "f")
        order = np.argsort([len(each.ids) for each in encodings])
        for rows in np.split(order, range(size, len(order), size)):
            arrays = np.zeros((3, len(rows), len(encodings[rows[-1]].ids)), np.int64)
            for row, each in enumerate(encodings[at] for at in rows):
                arrays[:, row, : len(each.ids)] = each.ids, each.attention_mask, each.type_ids
            names = ("input_ids", "attention_mask", "token_type_ids")
            states = self._session.run(None, dict(zip(names, arrays, strict=True)))[0]
            mask = arrays[1].astype(np.float32)
            means[rows] = (mask[:, None] @ states)[:, 0] / mask.sum(axis=1, keepdims=True)
        return means

    def score(self, a: Sequence[str], b: Sequence[str], size: int) -> None:
        self.means(list(zip(a, b, strict=True)), size)


def seconds(score: Score, a: Sequence[str], b: Sequence[str]) -> float:
    started = time.perf_counter()
    score(a, b)
    return time.perf_counter() - started


def timed(system: str, data_dir: str | None) -> dict[str, float]:
    """Of a run, or of one of MiniLM's `FILES`."""
    from corpora import load_corpus

    pairs = load_corpus("twitter-url", data_dir).test
    # Shuffled, because neighbouring rows often share a text, which would be encoded only once.
    pairs = pairs.take(np.random.default_rng(0).permutation(len(pairs)))
    a, b = pairs.text_a, pairs.text_b
    if system in FILES:
        a, b, peer = a[:_PEER_PAIRS], b[:_PEER_PAIRS], MiniLM(FILES[system])
        sized = [partial(peer.score, size=size) for size in _BATCHES]
        score = min(sized, key=lambda each: seconds(each, a, b))
    else:
        from pwim_keras import Matcher

        score = Matcher.load(system).score
        score(a[:1], b[:1])
    first = seconds(score, a, b)
    single = np.median([seconds(score, [a[row]], [b[row]]) for row in range(_SINGLES)])
    whole = np.median([seconds(score, a, b) for _ in range(_ROUNDS)])
    speeds = {"in_the_first_call": round(len(a) / first), "pairs_a_second": round(len(a) / whole)}
    return speeds | {"one_pair_ms": round(1000 * single, 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--data-dir")
    parser.add_argument("--alone", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.alone:
        print(json.dumps(timed(args.run, args.data_dir)))
        return
    result = {}
    for name in ("default", *FILES):  # each in a process of its own
        command = [sys.executable, __file__, name if name in FILES else args.run, "--alone"]
        command += ["--data-dir", args.data_dir] if args.data_dir else []
        result[name] = json.loads(subprocess.check_output(command).splitlines()[-1])
    pair = pwim_command("score", args.run, "--pair", "one text", "another text")
    result["command_seconds"] = np.median([measured(pair)["seconds"] for _ in range(_ROUNDS)])
    keep("speed", result)


if __name__ == "__main__":
    main()
