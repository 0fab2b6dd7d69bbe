"""Digests that tell whether a job has been given the same input as before."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from pwim_keras.data.pairs import Pairs, folded
from pwim_keras.errors import InputError

_DIGITS = 16


def digest(start: bytes, texts: Iterable[str]) -> str:
    running = hashlib.sha256(start)
    for text in texts:
        running.update(text.encode("utf-8", "surrogatepass") + b"\xff")  # never part of UTF-8
    return running.hexdigest()


def of_pairs(pairs: Pairs) -> str:
    labels = f"{pairs.task}".encode() + pairs.labels.astype("<f8").tobytes()
    texts = [*pairs.text_a, *pairs.text_b, *(pairs.groups or [])]
    return f"{len(pairs)} pairs, sha256 {digest(labels, texts)[:_DIGITS]}"


def pair_hashes(pairs: Pairs) -> np.ndarray:
    """A number for each pair, whatever its case, spacing and order. It gives no text away."""
    sides = zip(map(folded, pairs.text_a), map(folded, pairs.text_b), strict=True)
    return np.array([int(digest(b"", sorted(texts))[:_DIGITS], 16) for texts in sides], np.uint64)


def of_texts(texts: Sequence[str]) -> str:
    return f"{len(texts)} texts, sha256 {digest(b'', texts)[:_DIGITS]}"


def of_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return f"sha256 {hashlib.file_digest(file, 'sha256').hexdigest()[:_DIGITS]}"
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
