"""Why a pair got its score."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import special

from pwim_keras import atomic
from pwim_keras.data.records import BETWEEN_FIELDS, Field, cells_of
from pwim_keras.errors import InputError
from pwim_keras.evaluation.decision import Decision
from pwim_keras.evaluation.predictions import Alignment
from pwim_keras.runs.scorer import Graph


class Word(NamedTuple):
    """A word of one text.

    Attributes:
        partner: The other text's word that focus aligned it with, if any. The paper's focus aligns
            every word of the shorter text, however poorly, so read this beside the cosine.
        cosine: Of the two words in context; in the default model, the mean of that, of their
            vectors' and of their spellings'.
        effect: The score, less the score without this word. It is positive if the word helps.
    """

    text: str
    partner: str | None
    cosine: float | None
    effect: float


class FieldEffect(NamedTuple):
    """`effect` is the pair's log odds, less those with this field empty in both records."""

    name: str
    value_a: str
    value_b: str
    effect: float


@dataclass(frozen=True, eq=False)
class Explanation:
    """A pair's score and label, its words, and any fields. A notebook shows it as a heat map."""

    score: float
    label: int | str
    words_a: list[Word]
    words_b: list[Word]
    cut: bool
    _alignment: Alignment = field(repr=False)
    fields: list[FieldEffect] = field(default_factory=list)

    def save(self, path: str | Path) -> None:
        """Write the heat map, as PNG or SVG by the file's extension."""
        picture = self._picture(picture_format(path))
        try:
            with atomic.replacing(Path(path)) as partial:
                partial.write_bytes(picture)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}.") from None

    def _repr_png_(self) -> bytes:
        return self._picture("png")

    def _picture(self, format: str) -> bytes:
        from pwim_keras.reporting.heat_map import heat_map

        effects = [[word.effect for word in words] for words in (self.words_a, self.words_b)]
        return heat_map(
            self._alignment, f"score {self.score:.3f}, label {self.label}", format, effects
        )


def picture_format(path: str | Path) -> str:
    format = Path(path).suffix.lower().removeprefix(".")
    if format not in ("png", "svg"):
        raise InputError(f"cannot tell what picture {path} should be. End it in .png or .svg.")
    return format


def explain(
    graph: Graph, decision: Decision, text_a: str, text_b: str, fields: Sequence[Field] = ()
) -> Explanation:
    (alignment,) = graph.align([text_a], [text_b])
    a, b = alignment.tokens_a, alignment.tokens_b
    predictions = decision.apply(
        graph.task,
        *graph.logits(
            [text_a, *_without_each(a, alignment.fields_a), *[text_a] * len(b)],
            [text_b, *[text_b] * len(a), *_without_each(b, alignment.fields_b)],
        ),
    )
    scores = predictions.score
    if graph.task.kind == "classes":  # follow the chosen class, even where another takes over
        scores = predictions.probabilities[:, predictions.probabilities[0].argmax()]
    effects = scores[0] - scores[1:]
    chosen = np.where(alignment.aligned, alignment.cosine, -np.inf)
    return Explanation(
        float(scores[0]),
        predictions.label.tolist()[0],
        _words(a, b, chosen, effects[: len(a)]),
        _words(b, a, chosen.T, effects[len(a) :]),
        bool(predictions.cut[0]),
        alignment,
        field_effects(graph, decision, fields, text_a, text_b) if fields else [],
    )


def field_effects(
    graph: Graph, decision: Decision, fields: Sequence[Field], text_a: str, text_b: str
) -> list[FieldEffect]:
    cells, task = [cells_of(text, len(fields)) for text in (text_a, text_b)], graph.task
    sides = (
        [
            BETWEEN_FIELDS.join(cell * (at != left_out) for at, cell in enumerate(own))
            for left_out in range(-1, len(fields))
        ]
        for own in cells
    )
    logits = graph.logits(*sides)[0]
    if task.kind == "similarity":
        odds = task.log_odds(decision.apply(task, logits).score)
    else:  # from the logits, since a sure match's score rounds to 1
        logits = decision.scale * logits + decision.bias
        chosen = 1 if task.yes_no else int(logits[0].argmax())
        odds = logits[:, chosen] - special.logsumexp(np.delete(logits, chosen, axis=1), axis=1)
    return list(map(FieldEffect, map(str, fields), *cells, (odds[0] - odds[1:]).tolist()))


def _without_each(tokens: list[str], fields: Sequence[int]) -> list[str]:
    gaps = [BETWEEN_FIELDS * step for step in np.diff(fields, prepend=0)]
    spaced = [f"{gap} {token}" for gap, token in zip(gaps, tokens, strict=True)]
    return ["".join([*spaced[:at], gaps[at], *spaced[at + 1 :]]) for at in range(len(tokens))]


def _words(own: list[str], other: list[str], chosen: np.ndarray, effects: np.ndarray) -> list[Word]:
    return [
        Word(token, other[row.argmax()], float(row.max()), float(effect))
        if np.isfinite(row).any()
        else Word(token, None, None, float(effect))
        for token, row, effect in zip(own, chosen, effects, strict=True)
    ]
