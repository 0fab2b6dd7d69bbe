"""What the page shows, as JSON."""

import re
import unicodedata
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import numpy as np

from pwim_keras.data.records import Field, cells_of, shown
from pwim_keras.evaluation.answers import Belief
from pwim_keras.matching.deciding import DOUBTFUL
from pwim_keras.reporting.explanation import field_effects
from pwim_keras.review.answers import LABELS, Pair
from pwim_keras.review.outcome import Outcome
from pwim_keras.review.session import Session

Json = dict[str, Any]
_PAGE, _MARKED, _SHOWN, _IN_A_LIST, _ENTRIES = 10, 600, 3000, 160, 200


class Views:
    def __init__(self, session: Session) -> None:
        self._session, self._history, tables = session, session.history, session.case.tables
        self._fields = tables.fields or (Field("text", "text"),)
        sheets = list(dict.fromkeys([tables.left, tables.right]))
        files = [Path(sheet.table.name).name for sheet in sheets]
        self._tables = [*tables.left.sources] if tables.left.origin else files
        self._table_of = dict(zip(("left", "right"), files, strict=False))
        self._texts = [text for sheet in sheets for text in sheet.texts]
        own = zip(self._history.keys, self._texts, strict=True)
        self._searched = [_searchable(f"{key[1]} {text}") for key, text in own]
        columns = session.latest.fitted.scoring.setup.scorer.record.columns
        self._order = np.argsort([-each.weight for each in columns], kind="stable").tolist()

    def status(self) -> Json:
        state, outcome = self._session.look(), self._session.latest
        record, given = outcome.fitted.scoring.setup.scorer.record, [*state.given.values()]
        meant = self._history.journal.meant
        odd = [
            pair
            for pair in outcome.surprising
            if state.given.get(pair) == outcome.state.given[pair]
            and self._history.keys_of(pair) not in meant
        ]
        return {
            "version": state.version,
            "tables": self._tables,
            "fields": [str(self._fields[at]) for at in self._order],
            "rows": len(self._texts),
            "clusters": int(np.count_nonzero(np.bincount(outcome.cluster))),
            "links": len(outcome.result.score) if outcome.offset else None,
            "doubtful": int(np.sum(outcome.cluster_doubt >= DOUBTFUL)),
            "labels": {label: given.count(label) for label in LABELS},
            "estimate": record.estimate,
            "enough": bool(record.estimate)
            and outcome.questions.is_settled(Belief(record.answers)),
            "refitting": self._session.is_behind,
            "failure": self._session.failure,
            "threshold": state.threshold,
            "surprising": self.pair(odd[0]) | {"label": state.given[odd[0]]} if odd else None,
        }

    def question(self, pair: Pair | None) -> Json | None:
        """With the next one for each answer, so that the page need not wait for it."""
        if pair is None:
            return None
        after = {label: self._session.question({pair: label}) for label in LABELS}
        return self.pair(pair) | {"after": {k: own and self.pair(own) for k, own in after.items()}}

    def pair(self, pair: Pair, why: bool = False) -> Json:
        """Each field's two values, in parts that are marked where they differ."""
        a, b = pair[0], pair[1] + self._history.offset
        cells = zip(self._order, self._cells(a, _SHOWN), self._cells(b, _SHOWN), strict=True)
        found: Json = {
            "rows": [self._named(a), self._named(b)],
            "fields": [
                {"name": str(self._fields[at]), "parts": _marked(x, y)} for at, x, y in cells
            ],
        }
        if why:
            scorer, texts = self._session.latest.fitted.scoring.setup.scorer, self._texts
            effects = field_effects(scorer.graph, scorer.decision, self._fields, texts[a], texts[b])
            for own, at in zip(found["fields"], self._order, strict=True):
                own["effect"] = effects[at].effect
            found["score"] = float(scorer.predict(([texts[a]], [texts[b]])).score[0])
        return found

    def clusters(self, search: str, page: int) -> Json:
        outcome, words = self._session.settled(), _searchable(search).split()
        if words:
            chosen = np.array([all(word in text for word in words) for text in self._searched])
        else:
            chosen = np.bincount(outcome.cluster)[outcome.cluster] > 1
            chosen |= outcome.cluster_doubt >= DOUBTFUL
        return self._page(outcome, np.flatnonzero(chosen), page)

    def preview(self, then: Outcome, named: list[int]) -> Json:
        """What would change beyond the clusters of the `named` rows, with some of that."""
        now = self._session.settled()
        is_named = np.isin(now.cluster, now.cluster[named])
        others = np.flatnonzero(now.changed(then) & ~is_named)
        counts = [len(np.unique(own.cluster)) for own in (now, then)]
        whole, parts = (then, now) if counts[1] < counts[0] else (now, then)
        found = self._page(whole, others if len(others) else np.flatnonzero(is_named), 0, parts)
        return found | {"others": len(others), "before": counts[0], "after": counts[1]}

    def history(self) -> list[Json]:
        """The latest first."""
        found = []
        for number, entry in [*enumerate(self._history.journal.entries)][: -_ENTRIES - 1 : -1]:
            keys = dict.fromkeys(key for own in entry.labels for key in own[:2])
            rows = [*map(self._history.row, filter(self._history.has, keys))]
            texts = [_cut(shown(self._texts[row]), _IN_A_LIST) for row in rows[:2]]
            own = {"what": entry.what, "rows": texts, "more": len(rows) - len(texts)}
            found.append(own | {"number": number, "undone": entry.is_undone})
        return found

    def _page(
        self, outcome: Outcome, rows: np.ndarray, page: int, parts: Outcome | None = None
    ) -> Json:
        rows = rows[np.argsort(-outcome.cluster_doubt[rows], kind="stable")]
        firsts = rows[np.sort(np.unique(outcome.cluster[rows], return_index=True)[1])]
        some = firsts[page * _PAGE : (page + 1) * _PAGE].tolist()
        return {
            "total": len(firsts),
            "more": len(firsts) > (page + 1) * _PAGE,
            "clusters": [self._cluster(outcome, row, parts or outcome) for row in some],
        }

    def _cluster(self, outcome: Outcome, row: int, parts: Outcome) -> Json:
        members, (doubt, about) = outcome.members(row), outcome.doubts
        near = [own for own in members if about[own] >= 0 and about[own] not in members]
        near = [own for own in near if doubt[own] >= DOUBTFUL / 4][-1:]
        cells = {own: self._cells(own, _IN_A_LIST) for own in (*members, *about[near].tolist())}
        columns = zip(*(cells[own] for own in members), strict=True)
        usual = [
            max(Counter(filter(None, own)).items(), key=lambda c: c[1], default=[""])[0]
            for own in columns
        ]

        def line(own: int, partner: int | None) -> Json:
            return self._named(own) | {
                "cells": [_marked(*each)[0] for each in zip(cells[own], usual, strict=True)],
                "partner": None if partner is None else self._history.keys[partner],
                "part": int(parts.cluster[own]),
            }

        def partner(own: int) -> int | None:
            at = self._history.offset
            return next(
                (m for m in members if m != own and (not at or (m < at) != (own < at))), None
            )

        return {
            "doubtful": bool(outcome.cluster_doubt[row] >= DOUBTFUL),
            "rows": [line(own, partner(own)) for own in members],
            "rival": line(int(about[near[0]]), near[0]) if near else None,
        }

    def _named(self, row: int) -> Json:
        key = self._history.keys[row]
        return {
            "key": key,
            "table": self._table_of.get(key[0], key[0]) if self._history.offset else key[0],
        }

    def _cells(self, row: int, limit: int) -> list[str]:
        cells = cells_of(self._texts[row], len(self._fields))
        return [_cut(shown(cells[at]), limit) for at in self._order]


def _cut(text: str, limit: int) -> str:
    return (
        text if len(text) <= limit else f"{text[:limit]}… [{len(text) - limit:,} more characters]"
    )


def _searchable(text: str) -> str:
    marked = unicodedata.normalize("NFKD", text).casefold()
    return re.sub("[\u0300-\u036f'’ʼ`´]", "", marked).translate(str.maketrans("øłđı", "oldi"))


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
