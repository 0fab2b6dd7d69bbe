"""The facts that come from a table's likely matches: how many there are, and how each field fares.

The network judges a sample of look-alikes, the facts are estimated from its verdicts, and it
judges again. It was trained on facts that were estimated in this very way.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import tensorflow as tf
from scipy import special

from pwim_keras.blocking.pool import Pool
from pwim_keras.fields import agreement
from pwim_keras.fields.agreement import LEVELS
from pwim_keras.fields.comparisons import EQUAL, IS_NUMBER, RARITY, WORDS_EQUAL, WORDS_NEAR
from pwim_keras.fields.graph import Arrays, FieldScorer
from pwim_keras.fields.kinds import KINDS
from pwim_keras.matching.candidates import ranks

ROUNDS, _CAUTION = 4, 4.0
# The channel of `facts["fields"]` that says how many matches its estimates rest on.
SUPPORT = 15
_ROWS, _NEIGHBOURS, _RANDOM = 3000, 16, 3
# Before any match is seen: the share of matches at each level, and how many matches that is worth.
_USUAL, _USUAL_WORTH = np.array([0.6, 0.14, 0.07, 0.05, 0.04, 0.04, 0.06]), 4


@dataclass(frozen=True, eq=False)
class Sample:
    """Some left rows, each beside its nearest right rows and a few at random.

    Attributes:
        pairs: Places in the pools, `(2, pairs)`.
        found: Their evidence.
        nearest: For each left row, what it shares with its nearest two, `(2, rows)`.
        offered: How many rows the right pool has.
    """

    pairs: np.ndarray
    is_near: np.ndarray
    found: Arrays
    nearest: np.ndarray
    offered: int
    is_link: bool

    @cached_property
    def slots(self) -> np.ndarray:
        """For each cell, its two places in `facts["levels"]`; the second is -1 for no number."""
        cells, field = self.found["cells"], self.found["field"]
        slots = (field[:, None] * 2 + [0, 1]) * LEVELS + agreement.levels(
            tf.constant(cells)
        ).numpy()
        slots[cells[:, IS_NUMBER] == 0, 1] = -1
        return slots

    @cached_property
    def asked(self) -> np.ndarray:
        """For each pair, its left row, numbered from 0."""
        return np.unique(self.pairs[0], return_inverse=True)[1]


def sampled(scorer: FieldScorer, left: Pool, right: Pool, rows: int = _ROWS) -> Sample:
    random = np.random.default_rng(0)
    asked = np.sort(random.permutation(len(left))[:rows])
    near, shared = right.index.nearest(left.grams[asked], _NEIGHBOURS + (left is right))
    shared = shared * ((asked[near[0]] != near[1]) | (left is not right))
    order, nearest = ranks(near[0], shared), np.zeros((2, len(asked)))
    nearest[order[order < 2], near[0, order < 2]] = shared[order < 2]
    strangers = np.tile(asked, max(_RANDOM, rows // len(asked)))
    pairs = np.c_[
        [asked[near[0]], near[1]], [strangers, random.integers(len(right), size=len(strangers))]
    ]
    is_near = np.arange(pairs.shape[1]) < near.shape[1]
    kept = (pairs[0] != pairs[1]) | (left is not right) | (~is_near & (len(left) == 1))
    pairs, is_near = pairs[:, kept], is_near[kept]
    offset = 0 if left is right else len(left)
    places, ends = np.unique(pairs + np.array([[0], [offset]]), return_inverse=True)
    texts = [right.texts[at - offset] if at >= offset else left.texts[at] for at in places.tolist()]
    found = evidence_of(scorer, texts, ends.reshape(2, -1))
    return Sample(pairs, is_near, found, nearest, len(right), left is not right)


def evidence_of(scorer: FieldScorer, texts: Sequence[str], pairs: np.ndarray) -> Arrays:
    """All chunks as one, with the pairs in their given order."""
    chunks = [
        {name: each.numpy() for name, each in found.items()}
        | {"own": own, "pair": own[found["pair"]]}
        for own, found in scorer.evidence(texts, pairs)
    ]
    whole = {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
    order = np.argsort(whole.pop("own"))
    return whole | {
        "pairs": whole["pairs"][order],
        "cut": whole["cut"][order],
        "pair": whole["pair"].astype(np.int32),
    }


def part_of(found: Arrays, pairs: np.ndarray, fields: np.ndarray) -> Arrays:
    """The evidence of those pairs and fields that two masks choose."""
    cells = pairs[found["pair"]] & fields[found["field"]]
    own = {name: found[name][cells] for name in ("cells", "field")}
    own["pair"] = (np.cumsum(pairs, dtype=np.int32) - 1)[found["pair"][cells]]
    return own | {name: found[name][pairs] for name in ("pairs", "cut")}


def log_odds(scorer: FieldScorer, found: Arrays) -> np.ndarray:
    return scorer.verdict({name: tf.constant(each) for name, each in found.items()})[
        "logits"
    ].numpy()[:, 1]


def chances_of(scorer: FieldScorer, found: Arrays) -> np.ndarray:
    """What facts are estimated from. Where rows have a date and more, only sure matches count.

    Often the date alone tells relatives apart, and a few of them taken for matches would make it
    look unreliable, which would let in the rest.
    """
    verdict = scorer.verdict(tf.nest.map_structure(tf.constant, found))
    kinds, filled = scorer.facts["kinds"].numpy(), scorer.facts["filled"].numpy()
    kinds = kinds[filled > filled.max() / 3]
    is_wary = len(scorer.network.judges) > 1 and len(kinds) > 3 and KINDS.index("date") in kinds
    return special.expit(verdict["wary"] - _CAUTION if is_wary else verdict["logits"][:, 1])


def adapt(scorer: FieldScorer, sample: Sample, rounds: int = ROUNDS) -> None:
    chances = np.zeros(len(sample.is_near))
    for turn in range(rounds + 1):
        chances = chances_of(scorer, sample.found) if turn else chances
        scorer.learn(estimated(scorer.facts, sample, chances))


def estimated(facts: dict, sample: Sample, chances: np.ndarray) -> Arrays:
    """With no chance above zero, the facts from before any verdict."""
    kinds, filled = np.asarray(facts["kinds"]), np.asarray(facts["filled"])
    cells, pair, field = (sample.found[name] for name in ("cells", "pair", "field"))
    rows, is_near, is_judged = sample.asked.max() + 1, sample.is_near, chances.any()
    # Sharpened, since thousands of small chances would add up to matches that are not there.
    matches = chances**2 / (chances**2 + (1 - chances) ** 2) * is_near

    def counted(weights: np.ndarray) -> np.ndarray:
        each = np.repeat(weights[pair], 2)
        counts = np.bincount(sample.slots.ravel() + 1, each, len(kinds) * 2 * LEVELS + 1)
        return counts[1:].reshape(len(kinds), 2, LEVELS)

    def shares(counts: np.ndarray) -> np.ndarray:
        return counts / counts.sum(axis=2, keepdims=True)

    seen, others = counted(matches), counted((1 - matches) * is_near)
    of_matches, of_others = shares(seen + _USUAL_WORTH * _USUAL), shares(others + 0.5)
    # Look-alikes show the close levels, which few random pairs of a large table reach.
    at_random = counted(~is_near * (1 - chances))
    of_random = np.maximum(
        shares(at_random + np.linspace(0.01, 0.3, LEVELS)), others / (rows * sample.offered)
    )
    no_closer = np.cumsum(of_matches[..., ::-1], axis=2)[..., ::-1]
    levels = np.log(np.stack([of_matches, of_random, of_others, no_closer], axis=-1))

    cell_count = np.bincount(field, minlength=len(kinds)) + 1
    slips = cells[:, WORDS_NEAR] - cells[:, WORDS_EQUAL]
    about = [
        filled / max(filled.max(), 1),
        np.bincount(field, cells[:, RARITY], len(kinds)) / cell_count,
        np.bincount(field, cells[:, EQUAL] * is_near[pair], len(kinds)) / cell_count,
        of_matches[:, 0, 0],
        of_matches[:, 0, -2:].sum(axis=1),
        np.log(of_random[:, 0, 0]) / 10,
        np.log1p(seen[:, 0].sum(axis=1)) / 5,
        np.max(
            np.sum(of_matches * np.log(of_matches / of_random), axis=2) * (seen.sum(axis=2) > 0),
            axis=1,
        )
        / 10,
        np.bincount(field, slips * matches[pair], len(kinds)) / (seen[:, 0].sum(axis=1) + 3) * 5,
    ]
    of_row = np.bincount(sample.asked, matches)
    table = [
        np.log(sample.offered) / 10,
        np.log((matches.sum() + 0.5) / rows) / 10 * is_judged,
        np.minimum(of_row, 1).mean(),
        is_judged,
        sample.is_link,
        np.log1p(filled.sum() / max(filled.max(), 1)) / 2,
        *sample.nearest.mean(axis=1),
        np.mean(sample.nearest[0] > 1.3 * sample.nearest[1]),
    ]
    return {
        "levels": levels,
        "fields": np.c_[np.eye(len(KINDS))[kinds], np.stack(about, axis=1)],
        "table": np.array(table),
    }
