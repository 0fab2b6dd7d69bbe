"""Texts, records and pairs as a Python caller gives them."""

from collections.abc import Sequence
from typing import Any

from pwim_keras.data.pairs import Pairs
from pwim_keras.data.reader import read_pairs
from pwim_keras.data.records import Field
from pwim_keras.data.task import Task
from pwim_keras.errors import InputError


def as_pairs(source: Any, like: Task | None = None, fields: Sequence[Field] | None = None) -> Pairs:
    if not isinstance(source, Pairs):
        return read_pairs(source, like=like)
    return source if like is None else source.in_terms_of(like)


def paired_texts(
    texts_a: Any, texts_b: Any, fields: Sequence[Field] = ()
) -> tuple[list[str], list[str]]:
    """Two arguments of a scoring call, as lists of strings of one length."""
    a, b = as_texts(texts_a, "texts_a", fields), as_texts(texts_b, "texts_b", fields, "right")
    if len(a) != len(b):
        raise InputError(
            f"texts_a has {len(a):,} texts and texts_b has {len(b):,}. "
            "Give one of each for every pair."
        )
    return a, b


def as_texts(texts: Any, name: str, fields: Sequence[Field] = (), side: str = "left") -> list[str]:
    return list(texts)
