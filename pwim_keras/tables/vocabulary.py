"""The names that people give their columns, and the ways that they write labels."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

_TEXT_STEMS = {"sentence", "sent", "s", "text", "question", "q", "string", "utterance", "phrase"}
_SIDES = {
    **dict.fromkeys(["1", "a", "one", "left", "first"], 0),
    **dict.fromkeys(["2", "b", "two", "right", "second"], 1),
}
TEXT_NAMES = {"text", "texts", "sentence", "sentences", "question", "questions", "candidate"}
QUESTION_NAMES = {"question", "query", "questiontext", "querytext"}
_ANSWER_NAMES = {"answer", "sentence", "passage", "candidate", "document", "response", "answertext"}
_NAMED_PAIRS = {("premise", "hypothesis")} | {(q, a) for q in QUESTION_NAMES for a in _ANSWER_NAMES}

SCORE_NAMES = {"score", "similarity", "similarityscore", "relatedness", "relatednessscore", "sim"}
SCORE_NAMES |= {"goldscore"}
LABEL_NAMES = SCORE_NAMES | {"label", "labels", "goldlabel", "gold", "quality", "isduplicate"}
LABEL_NAMES |= {"duplicate", "isdup", "isparaphrase", "paraphrase", "issimilar", "ismatch", "match"}
LABEL_NAMES |= {"entailment", "entailmentjudgment", "entailmentlabel", "relevance", "relevant"}
GROUP_NAMES = {"qid", "questionid", "queryid", "group", "groupid"}

_AFFIRMED = ["duplicate", "dup", "paraphrase", "match", "similar", "same", "equivalent", "relevant"]
_YES = {"true", "t", "yes", "y", "positive", "pos", "correct", *_AFFIRMED}
_NO = {"false", "f", "no", "n", "negative", "neg", "incorrect", "different", "dissimilar"}
_NO |= {"irrelevant", "mismatch"}
_NO |= {prefix + word for prefix in ("not", "non", "no", "nota") for word in _AFFIRMED}
# A spreadsheet writes its booleans in the user's language.
_YES |= {"wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro", "ja", "oui", "sí", "si", "sim"}
_NO |= {"falsch", "faux", "falso", "onwaar", "nein", "non", "nee", "não"}
ENTAILMENT_LABELS = {"entailment", "neutral", "contradiction", "notentailment", "entails"}

_MISSING = re.compile(r"[-–—?.]*|n/?a|nan|null|<na>|#n/a|\\n", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_VOTES = re.compile(r"\(\s*([0-9]{1,3})\s*,\s*([0-9]{1,3})\s*\)")


def plain(name: str) -> str:
    """A name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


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


def is_usual_name(name: str) -> bool:
    return (
        plain(name) in LABEL_NAMES | GROUP_NAMES | TEXT_NAMES | {"id"}
        or any(plain(name) in pair for pair in _NAMED_PAIRS)
        or any(stem in _TEXT_STEMS and len(plain(name)) > 1 for stem, _ in _stems(name))
    )


def is_missing(text: str) -> bool:
    return _MISSING.fullmatch(text.strip()) is not None


def as_number(text: str) -> float | None:
    text = text.strip()
    if len(text) > 50:
        return None
    text = unicodedata.normalize("NFKC", text).replace("−", "-").removeprefix("'")
    text = text.removesuffix("%").rstrip()
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text.replace(",", "."))
    return number if math.isfinite(number) else None


def as_yes_no(text: str) -> bool | None:
    if (number := as_number(text)) is not None:
        return {1.0: True, 0.0: False, -1.0: False}.get(number)
    word = plain(text) if len(text) < 30 else ""
    return True if word in _YES else False if word in _NO else None


def as_votes(text: str) -> tuple[int, int] | None:
    match = _VOTES.fullmatch(text.strip())
    return (int(match[1]), int(match[2])) if match else None


@lru_cache(maxsize=4096)
def label_key(text: str) -> str:
    """The same for every spelling of one label: "1" and "1.0", "Not sure" and "not_sure"."""
    if (number := as_number(text)) is not None:
        return repr(number + 0.0).removesuffix(".0")
    return re.sub(
        r"(?<=\w)[\s_-]+(?=\w)", " ", unicodedata.normalize("NFKC", text).casefold()
    ).strip()
