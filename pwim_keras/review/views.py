"""What the page shows, as JSON. A row is its position; a second table's are numbered on."""

import re
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from pwim_keras.blocking.pool import plain
from pwim_keras.data.records import BETWEEN_FIELDS, Field
from pwim_keras.matching.grouping import DOUBTFUL
from pwim_keras.reporting.explanation import field_effects
from pwim_keras.review.outcome import Outcome
from pwim_keras.review.session import Session
from pwim_keras.tables.table import cell_text

Json = dict[str, Any]
_PAGE, _ROWS_SHOWN, _MARKED, _SHOWN = 10, 12, 600, 3000


class Views:
    def __init__(self, session: Session) -> None:
        self._session, tables = session, session.case.tables
        self._fields = tables.fields or (Field("text", "text"),)
        sheets = list(dict.fromkeys([tables.left, tables.right]))
        self._names = [sheet.table.name for sheet in sheets]
        self.texts = [text for sheet in sheets for text in sheet.texts]
        self._ids = [cell_text(key) for sheet in sheets for key in sheet.ids]
        self._searched = [
            plain(f"{key} {text}") for key, text in zip(self._ids, self.texts, strict=True)
        ]

    def status(self) -> Json:
        session = self._session
        outcome, given = session.latest, list(session.answers.given.values())
        record, sizes = outcome.scoring.setup.scorer.record, np.bincount(outcome.cluster)
        return {
            "tables": self._names,
            "fields": [str(each) for each in self._fields],
            "rows": len(self.texts),
            "clusters": int(np.sum(sizes > 0)),
            "doubtful": int(np.sum(outcome.doubt > DOUBTFUL)),
            "labels": {label: given.count(label) for label in ("yes", "no", "unsure")},
            "estimate": record.estimate,
            "refitting": session.is_behind,
            "failure": session.failure,
            "threshold": outcome.scoring.setup.threshold(session.threshold, not outcome.offset),
        }

    def pair(self, a: int, b: int, why: bool = False) -> Json:
        """Each field's two values, in parts that are marked where they differ."""
        cells = zip(self._fields, self._cells(a), self._cells(b), strict=True)
        found: Json = {
            "rows": [a, b],
            "ids": [self._ids[a], self._ids[b]],
            "fields": [{"name": str(name), "parts": _marked(x, y)} for name, x, y in cells],
        }
        if why:
            scorer, texts = (
                self._session.latest.scoring.setup.scorer,
                (self.texts[a], self.texts[b]),
            )
            (effects,) = field_effects(scorer.graph, scorer.decision, self._fields, [texts])
            for own, each in zip(found["fields"], effects, strict=True):
                own["effect"] = each.effect
            found["score"] = float(scorer.predict(([texts[0]], [texts[1]])).score[0])
        return found

    def clusters(self, search: str, page: int) -> Json:
        outcome, words = self._session.outcome, plain(search).split()
        if words:
            chosen = np.array([all(word in text for word in words) for text in self._searched])
        else:
            chosen = (np.bincount(outcome.cluster)[outcome.cluster] > 1) | (outcome.doubt > 0.05)
        # What the user has settled is no longer in doubt.
        rules, doubt = self._session.case.rules, outcome.doubt.copy()
        doubt[np.c_[rules.together, rules.never]] = 0
        return self._page(outcome, np.flatnonzero(chosen), doubt, page)

    def preview(self, threshold: float) -> Json:
        """What another threshold would change, and some of the larger side's clusters."""
        with self._session.lock:
            now = self._session.outcome
            then = Outcome.of(now.scoring, self._session.case.rules, threshold)
        changed = np.flatnonzero(now.changed(then))
        counts = [len(np.unique(own.cluster)) for own in (now, then)]
        whole, parts = (then, now) if counts[1] < counts[0] else (now, then)
        found = self._page(whole, changed, whole.doubt, 0)
        for row in (row for cluster in found["clusters"] for row in cluster["rows"]):
            row["part"] = int(parts.cluster[row["row"]])
        return found | {"changed": len(changed), "before": counts[0], "after": counts[1]}

    def _page(self, outcome: Outcome, rows: np.ndarray, doubt: np.ndarray, page: int) -> Json:
        rows = rows[np.argsort(-doubt[rows], kind="stable")]
        firsts = rows[np.sort(np.unique(outcome.cluster[rows], return_index=True)[1])]
        some = firsts[page * _PAGE : (page + 1) * _PAGE].tolist()
        return {
            "total": len(firsts),
            "more": len(firsts) > (page + 1) * _PAGE,
            "clusters": [self._cluster(outcome, row, float(doubt[row])) for row in some],
        }

    def _cluster(self, outcome: Outcome, row: int, doubt: float) -> Json:
        members, (rivals, scores) = outcome.members(row), outcome.rivals
        near = int(members[scores[members].argmax()])
        shown = list(dict.fromkeys([row, *members.tolist()]))[:_ROWS_SHOWN]
        return {
            "size": len(members),
            "doubt": doubt,
            "rows": [self._row(own, outcome.partner(own)) for own in shown],
            "rival": None if rivals[near] < 0 else self._row(int(rivals[near]), near),
        }

    def _row(self, row: int, partner: int) -> Json:
        cells = [cell[:200] for cell in self._cells(row)]
        return {"row": row, "id": self._ids[row], "cells": cells, "partner": partner}

    def _cells(self, row: int) -> list[str]:
        count = len(self._fields)
        cells = self.texts[row].split(BETWEEN_FIELDS, count - 1) + [""] * count
        return [cell[:_SHOWN] for cell in cells[:count]]


def _marked(a: str, b: str) -> list[list[tuple[str, bool]]]:
    """By word; and within two words that are nearly alike, by letter."""
    words = [re.findall(r"\w+|\W", text[:_MARKED]) for text in (a, b)]
    sides: list[list[tuple[str, bool]]] = [[], []]
    one, other = ([word.lower() for word in own] for own in words)
    matcher = SequenceMatcher(None, one, other, False)
    for kind, i, j, k, m in matcher.get_opcodes():
        x, y = "".join(words[0][i:j]), "".join(words[1][k:m])
        letters = SequenceMatcher(None, x, y, False)
        # Marks within a word would break the joins of scripts such as Arabic.
        is_slip = kind == "replace" and (x + y).isascii() and letters.ratio() > 0.6
        for own, p, q, r, s in letters.get_opcodes() if is_slip else [(kind, 0, len(x), 0, len(y))]:
            for side, text in zip(sides, (x[p:q], y[r:s]), strict=True):
                side += [(text, own != "equal" and bool(a and b))] * bool(text)
    return [[*side, (text[_MARKED:], False)] for side, text in zip(sides, (a, b), strict=True)]
