"""The names that people give their columns, and the ways that they write labels."""

import re
from collections.abc import Sequence

from pwim_keras.data.wide import twins
from pwim_keras.tables.hints import KNOWN_NAMES, Hints
from pwim_keras.tables.spelling import as_number, plain

_TEXT_STEMS = {"sentence", "sent", "s", "text", "question", "q", "string", "utterance", "phrase"}
_SIDES = [("1", "2"), ("a", "b"), ("one", "two"), ("left", "right"), ("first", "second")]
TEXT_NAMES = {"text", "texts", "sentence", "sentences", "question", "questions", "candidate"}
QUESTION_NAMES = {"question", "query", "questiontext", "querytext", "qtext"}
ANSWER_NAMES = {"answer", "sentence", "passage", "candidate", "document", "response", "answertext"}
ANSWER_NAMES |= {"atext", "passagetext", "documenttext"}
_NAMED_PAIRS = {("premise", "hypothesis")} | {(q, a) for q in QUESTION_NAMES for a in ANSWER_NAMES}
_NAMED_PAIRS |= {(stem + a, stem + b) for stem in _TEXT_STEMS for a, b in _SIDES}
_NAMED_PAIRS |= {(a + stem, b + stem) for stem in _TEXT_STEMS for a, b in _SIDES}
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
_FAMILIAR = LABEL_NAMES.union(GROUP_NAMES, TEXT_NAMES, CATEGORY_NAMES, KNOWN_NAMES, *_NAMED_PAIRS)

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


def paired_names(names: Sequence[str]) -> list[tuple[int, int]]:
    """The columns that have the usual names of a pair's two texts."""
    position = {plain(name): column for column, name in enumerate(names)}
    return sorted((position[a], position[b]) for a, b in _NAMED_PAIRS if {a, b} <= position.keys())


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
        return bool(paired_names(names) or triplet_names(names))

    def is_familiar(self, names: Sequence[str]) -> bool:
        return not _FAMILIAR.isdisjoint(map(plain, names)) or (
            max(map(len, names)) < 30 and bool(twins(list(names)))
        )

    def is_choice(self, cell: str) -> bool:
        return as_yes_no(cell) is not None or as_votes(cell) is not None

    def is_value(self, cell: str, below: Sequence[str]) -> bool:
        return set(map(plain, [cell, *below])) <= ENTAILMENT_LABELS
