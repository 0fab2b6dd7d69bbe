"""Pairs whose labels go without saying, which labelled data therefore seldom has."""

import random
from dataclasses import replace

from pwim_keras.data.corruption import fragment, mistyped
from pwim_keras.data.pairs import Pairs, joined
from pwim_keras.data.text_graph import kin


def anchored(pairs: Pairs, share: float, noise: float, ordered: bool, seed: str) -> Pairs:
    """`pairs`, a `noise` share of their texts mistyped, and after them `share` as many anchors.

    A third of those are a text and its mistyped copy, unless the order of the texts matters. The
    rest are a text and an unrelated one, or a few words of that.
    """
    chance, task = random.Random(seed), pairs.task
    noisy = {
        side: [mistyped(text, chance) if chance.random() < noise else text for text in texts]
        for side, texts in (("text_a", pairs.text_a), ("text_b", pairs.text_b))
    }
    groups, rows = kin(pairs), []
    for turn in range(0 if task.kind == "classes" else int(share * len(pairs))):
        own, other = chance.randrange(len(pairs)), chance.randrange(len(pairs))
        for _ in range(5):
            if groups[0, own] == groups[1, other] or pairs.text_a[own] == pairs.text_a[other]:
                other = chance.randrange(len(pairs))
        text, unrelated = pairs.text_a[own], pairs.text_b[other]
        if turn % 3 == 0 and not ordered:
            text = chance.choice([text, unrelated])
            rows.append((text, mistyped(text, chance), task.high))
        else:
            rows.append(
                (text, fragment(unrelated, chance) if turn % 3 == 1 else unrelated, task.low)
            )
    pairs = replace(pairs, text_a=noisy["text_a"], text_b=noisy["text_b"])
    return joined(pairs, pairs.with_rows(*zip(*rows, strict=True))) if rows else pairs
