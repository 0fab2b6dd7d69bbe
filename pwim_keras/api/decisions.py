"""The user's own decisions about rows, read from labels and columns into `Rules`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pwim_keras.data.matches import Listed
from pwim_keras.data.records import shown
from pwim_keras.data.tables import Tables
from pwim_keras.data.text_graph import chained
from pwim_keras.errors import InputError
from pwim_keras.fields.identifiers import spelt_one_way
from pwim_keras.matching.rules import Rules, no_pairs
from pwim_keras.progress import Progress
from pwim_keras.tables.composites import BOTH, SECOND_VALUE
from pwim_keras.tables.spelling import plain
from pwim_keras.wording import listed, option, places, quoted


@dataclass(frozen=True, kw_only=True)
class Decisions:
    """`labels` is a table of id pairs, and the others name columns."""

    labels: Any = None
    same: Sequence[str] = ()
    apart: Sequence[str] = ()
    unique_in: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in ("same", "apart", "unique_in"):
            if isinstance(given := getattr(self, name), str):
                object.__setattr__(self, name, [given])

    def __bool__(self) -> bool:
        return self.labels is not None or bool(self.same or self.apart or self.unique_in)


def column_rules(tables: Tables, decisions: Decisions, progress: Progress) -> Rules:
    def numbered(name: str, role: str) -> np.ndarray:
        sheets, known = dict.fromkeys([tables.left, tables.right]), {"": -1}
        is_one = name in tables.left.column_names or tables.left.field_named(name)
        if BOTH in name and not is_one:
            parts = np.array([numbered(own.strip(), role) for own in name.split(BOTH)])
            return np.where(parts.min(axis=0) < 0, -1, np.unique(parts, False, True, axis=1)[1])
        named = zip(sheets, _in_each(name, tables), strict=False)
        cells = [c.partition(SECOND_VALUE)[0] for own, its in named for c in own.cells(its, role)]
        texts = [text for own in sheets for text in own.texts]
        spelling = spelt_one_way(cells, texts if role == "same" else None)
        if none := sorted(cell for cell, own in spelling.items() if cell.strip() and not own):
            shown = listed(map(quoted, none), 5)
            progress.note(f"For {option(role, name)}, these count as no value: {shown}.")
        return np.array([known.setdefault(spelling[cell], len(known) - 1) for cell in cells], int)

    together = [no_pairs(), *(chained(numbered(name, "same")) for name in decisions.same)]
    return Rules(
        together=np.concatenate(together, axis=1),
        apart=tuple(numbered(name, "apart") for name in decisions.apart),
        unique=tuple(numbered(name, "unique_in") for name in decisions.unique_in),
    )


def _in_each(name: str, tables: Tables) -> list[str]:
    """A column's name in the left table and in the right, which may call it differently."""
    for field in () if tables.is_single else tables.fields:
        if plain(name) in (plain(field.left), plain(field.right)):
            return [field.left, field.right]
    return [name, name]


def with_labels(of_columns: Rules, tables: Tables, labels: Listed | None) -> Rules:
    """Raises `InputError` if they contradict each other."""
    rules, offset = of_columns, np.array([[0], [0 if tables.is_single else len(tables.left)]])
    if labels is not None:
        together = np.c_[labels.matches + offset, rules.together]
        never = labels.labelled[:, ~labels.is_match] + offset
        rules = replace(rules, together=together, never=never)
    families = rules.families(len(tables.right) + int(offset[1, 0]))
    if (broken := rules.broken(families)).size:
        has_same = bool(of_columns.together.size)
        raise _contradiction(tables, labels, offset, families, broken[:, 0], has_same)
    return rules


def _contradiction(
    tables: Tables,
    labels: Listed | None,
    offset: np.ndarray,
    families: np.ndarray,
    pair: np.ndarray,
    has_same: bool,
) -> InputError:
    joining, parting = [option("same")] * has_same, f"{option('apart')} or {option('unique_in')}"
    if labels is not None:
        rows = labels.labelled + offset
        yes = labels.lines[labels.is_match & (families[rows[0]] == families[pair[0]])]
        no = labels.lines[~labels.is_match & (rows == pair[:, None]).all(axis=0)]
        joining += [f"yes on {places(labels.unit, yes.tolist())} of {labels.name}"] * bool(len(yes))
        parting = f"no on {labels.unit} {no[0]} of {labels.name}" if len(no) else parting
    ids = [*tables.left.ids, *([] if tables.is_single else tables.right.ids)]
    texts = [*tables.left.texts, *([] if tables.is_single else tables.right.texts)]
    a, b = (f"{quoted(str(ids[row]))} ({shown(texts[row])[:80]})" for row in pair)
    return InputError(
        f"the rows {a} and {b} are joined by {' and '.join(joining) or 'being one row'}, and "
        f"parted by {parting}. Correct one of these."
    )
