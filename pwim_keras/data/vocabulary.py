"""The names that people give their columns, and the ways that they write labels."""

import re
from collections.abc import Sequence

from pwim_keras.tables.hints import USUAL_NAMES, Hints
from pwim_keras.tables.spelling import as_number, plain

_TEXT_STEMS = {"sentence", "sent", "s", "text", "question", "q", "string", "utterance", "phrase"}
_SIDES = {
    **dict.fromkeys(["1", "a", "one", "left", "first"], 0),
    **dict.fromkeys(["2", "b", "two", "right", "second"], 1),
}
TEXT_NAMES = {"text", "texts", "sentence", "sentences", "question", "questions", "candidate"}
QUESTION_NAMES = {"question", "query", "questiontext", "querytext", "qtext"}
ANSWER_NAMES = {"answer", "sentence", "passage", "candidate", "document", "response", "answertext"}
ANSWER_NAMES |= {"atext", "passagetext", "documenttext"}
_NAMED_PAIRS = {("premise", "hypothesis")} | {(q, a) for q in QUESTION_NAMES for a in ANSWER_NAMES}
_ANCHOR_NAMES = ["anchor", *sorted(QUESTION_NAMES), "sent0", "sentence", "text"]
_POSITIVE = re.compile(r"(pos|positive)(text|passage|sentence|example)?s?\d*")
_NEGATIVE = re.compile(r"(hard)?(neg|negative)(text|passage|sentence|example)?s?\d*")

SCORE_NAMES = {"score", "similarity", "similarityscore", "relatedness", "relatednessscore", "sim"}
SCORE_NAMES |= {"goldscore"}
SCALE_NAMES = SCORE_NAMES | {"rating", "grade"}
LABEL_NAMES = SCORE_NAMES | {"label", "labels", "goldlabel", "gold", "quality", "isduplicate"}
LABEL_NAMES |= {"duplicate", "isdup", "isparaphrase", "paraphrase", "issimilar", "ismatch", "match"}
LABEL_NAMES |= {"entailment", "entailmentjudgment", "entailmentlabel", "relevance", "relevant"}
LABEL_NAMES |= {"clericalmatchscore", "zismatch"}  # Splink's and Zingg's
# Annotation tools call the label so, but elsewhere these name other things.
VERDICT_NAMES = {"answer", "choice", "verdict", "decision", "judgment", "judgement", "annotation"}
CLUSTER_NAMES = {"cluster", "clusterid", "entityid", "zcluster"}
CATEGORY_NAMES = CLUSTER_NAMES | {"category", "intent", "class", "topic", "tag", "queue", "type"}
GROUP_NAMES = {"qid", "questionid", "queryid", "group", "groupid"}

_AFFIRMED = ["duplicate", "dup", "paraphrase", "match", "similar", "same", "equivalent", "relevant"]
_YES = {"true", "t", "yes", "y", "positive", "pos", "correct", *_AFFIRMED}
_NO = {"false", "f", "no", "n", "negative", "neg", "incorrect", "different", "dissimilar"}
_YES |= {"accept", "accepted"}
_NO |= {"irrelevant", "mismatch", "reject", "rejected"}
_NO |= {prefix + word for prefix in ("not", "non", "no", "nota") for word in _AFFIRMED}
# A spreadsheet writes its booleans in the user's language.
_YES |= {"wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro", "ja", "oui", "sí", "si", "sim"}
_NO |= {"falsch", "faux", "falso", "onwaar", "nein", "non", "nee", "não"}
ENTAILMENT_LABELS = {"entailment", "neutral", "contradiction", "notentailment", "entails"}

_VOTES = re.compile(r"\(\s*([0-9]{1,3})\s*,\s*([0-9]{1,3})\s*\)")


def _stems(name: str) -> list[tuple[str, int]]:
    """The ways to see a name as one side of a pair: "#2 String" is ("string", 1)."""
    name = plain(name)
    return [
        (stem, side)
        for mark, side in _SIDES.items()
        for stem in {name.removesuffix(mark), name.removeprefix(mark)} - {name}
    ]


def paired_names(names: Sequence[str], *, usual: bool) -> list[tuple[int, int]]:
    """The columns named like the two sides of a pair; with `usual`, of a pair of texts."""
    sides: dict[str, tuple[list[int], list[int]]] = {}
    for column, name in enumerate(names):
        for stem, side in _stems(name):
            if not usual or stem in _TEXT_STEMS:
                sides.setdefault(stem, ([], []))[side].append(column)
    found = {(a, b) for first, second in sides.values() for a in first for b in second if a != b}
    position = {plain(name): column for column, name in enumerate(names)}
    found |= {(position[a], position[b]) for a, b in _NAMED_PAIRS if {a, b} <= position.keys()}
    return sorted(found)


def triplet_names(names: Sequence[str]) -> tuple[int, dict[int, str]] | None:
    """The anchor's column, and the label that each positive or negative column stands for."""
    names = list(map(plain, names))
    answers = {
        column: "0" if _NEGATIVE.fullmatch(name) else "1"
        for column, name in enumerate(names)
        if _POSITIVE.fullmatch(name)
        or _NEGATIVE.fullmatch(name)
        or (name == "sent1" and "sent0" in names)  # SimCSE
    }
    anchor = next((names.index(name) for name in _ANCHOR_NAMES if name in names), None)
    return None if anchor is None or len(set(answers.values())) < 2 else (anchor, answers)


def _is_usual_name(name: str) -> bool:
    return (
        plain(name) in LABEL_NAMES | GROUP_NAMES | TEXT_NAMES | {"id"}
        or any(plain(name) in pair for pair in _NAMED_PAIRS)
        or any(stem in _TEXT_STEMS and len(plain(name)) > 1 for stem, _ in _stems(name))
    )


def as_yes_no(text: str) -> bool | None:
    if (number := as_number(text)) is not None:
        return {1.0: True, 0.0: False, -1.0: False}.get(number)
    word = plain(text).removesuffix("meaning") if len(text) < 30 else ""
    return True if word in _YES else False if word in _NO else None


def as_votes(text: str) -> tuple[int, int] | None:
    match = _VOTES.fullmatch(text.strip())
    return (int(match[1]), int(match[2])) if match else None


class PairHints(Hints):
    """How a table of pairs, or of single texts, names its columns and spells its labels."""

    def is_header(self, cells: Sequence[str]) -> bool:
        names = [cell if len(cell) < 40 else "" for cell in cells]
        if len(names) == 1:
            return plain(names[0]) in TEXT_NAMES
        return bool(paired_names(names, usual=True) or triplet_names(names))

    def is_familiar(self, names: Sequence[str]) -> bool:
        usual = CATEGORY_NAMES | USUAL_NAMES
        return any(_is_usual_name(name) or plain(name) in usual for name in names) or (
            max(map(len, names)) < 30 and bool(paired_names(names, usual=False))
        )

    def is_choice(self, cell: str) -> bool:
        return as_yes_no(cell) is not None or as_votes(cell) is not None

    def is_value(self, cell: str, below: Sequence[str]) -> bool:
        return set(map(plain, [cell, *below])) <= ENTAILMENT_LABELS
