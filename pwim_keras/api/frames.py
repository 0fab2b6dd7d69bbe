"""Grouping and linking data frames, in one call."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import narwhals
import numpy as np

from pwim_keras.api.case import Case
from pwim_keras.api.decisions import Decisions
from pwim_keras.api.fitting import fit
from pwim_keras.api.journal import Journal
from pwim_keras.api.matcher import Matcher
from pwim_keras.api.results import added_columns
from pwim_keras.api.side_by_side import marked
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.several import read_several
from pwim_keras.data.sheets import Sheet
from pwim_keras.data.tables import read_sheets
from pwim_keras.errors import InputError
from pwim_keras.matching.grouping import clusters
from pwim_keras.matching.lasting import added_by_dedupe, read_previous
from pwim_keras.matching.linking import links_of
from pwim_keras.matching.master import of_result
from pwim_keras.matching.pair_scores import Setup
from pwim_keras.progress import Progress
from pwim_keras.runs.scorer import Scorer
from pwim_keras.tables.table import cell_text
from pwim_keras.tables.writer import unused_names

Names = str | Sequence[str]


def dedupe(
    frame: Any,
    *,
    matcher: Matcher | None = None,
    run: str | Path | None = None,
    threshold: float | None = None,
    labels: Any = None,
    same: Names = (),
    apart: Names = (),
    unique_in: Names = (),
    previous: Any = None,
    fields: Names = (),
    id: str | None = None,
) -> Any:
    """A pandas or polars frame, with `cluster` and the other columns of `pwim dedupe` added.

    Given a mapping of names to frames, it lines up their columns, and returns all their rows in one
    frame, with `source` and `source_id`.

    Args:
        matcher: The run to use. Without it, the model of fields is fitted to these rows.
        run: A folder to keep that model in.
        threshold: The least mean score between two groups that merge.
        labels: A frame or file with `left_id`, `right_id` and `label`. They always hold.
        same, apart, unique_in: Columns. Rows with an equal value in the first are one entity; rows
            that differ in the second never are; nor are rows with an equal value in the third.
        previous: An earlier result, as a frame or file, whose entities keep their `cluster`.
        fields, id: The columns to compare, and that of the ids. By default they are inferred.
    """
    is_several = isinstance(frame, Mapping)
    given = {name: _eager(own) for name, own in frame.items()} if is_several else [_eager(frame)]
    decisions = Decisions(labels=labels, same=same, apart=apart, unique_in=unique_in)
    case, scorer = _prepared(given, matcher, run, decisions, fields, id)
    sheet = case.tables.left
    earlier = None if previous is None else read_previous(previous, sheet)
    with Setup(scorer).scoring(case.rows.left, case.rows.left) as scoring:
        before = None if earlier is None else earlier.unchanged
        found = clusters(scoring, _threshold(threshold, labels, matcher), None, case.rules, before)
    added = added_columns(found, sheet.texts, earlier)
    names = unused_names(list(added), sheet.table.columns)
    table = next(iter(given.values() if isinstance(given, dict) else given))
    if is_several:
        own = zip(sheet.table.columns, zip(*sheet.rows, strict=True), strict=True)
        frame, table = next(iter(frame.values())), _frame(dict(own), table)
    columns = _series(dict(zip(names, added.values(), strict=True)), table)
    return _like(frame, table.with_columns(*columns))


def link(
    left: Any,
    right: Any,
    *,
    matcher: Matcher | None = None,
    run: str | Path | None = None,
    threshold: float | None = None,
    one_to_one: bool = False,
    k: int | None = None,
    labels: Any = None,
    same: Names = (),
    apart: Names = (),
    unique_in: Names = (),
    fields: Names = (),
    id: str | None = None,
) -> Any:
    """A frame of `left`'s kind, with `left_id`, `right_id`, `score`, both rows and `doubtful`.

    `one_to_one` uses no row twice, and `k` is the most links for a left row. The other arguments
    are those of `dedupe`.
    """
    tables = [_eager(left), _eager(right)]
    if tables[0].implementation != tables[1].implementation:
        tables[1] = narwhals.from_arrow(tables[1].to_arrow(), backend=tables[0].implementation)
    decisions = Decisions(labels=labels, same=same, apart=apart, unique_in=unique_in)
    case, scorer = _prepared(tables, matcher, run, decisions, fields, id)
    with Setup(scorer).scoring(case.rows.left, case.rows.right) as scoring:
        links = links_of(
            scoring, _threshold(threshold, labels, matcher), one_to_one, k, rules=case.rules
        )
    ids, parts = {}, []
    sheets, chosen = (case.tables.left, case.tables.right), (links.left, links.right)
    for mark, table, sheet, rows in zip(("left", "right"), tables, sheets, chosen, strict=True):
        ids[f"{mark}_id"] = [sheet.ids[row] for row in rows.tolist()]
        kept = [name for at, name in enumerate(table.columns) if at != sheet.id_column]
        own = table[rows.tolist()].select(narwhals.nth(*map(table.columns.index, kept)))
        parts.append(narwhals.maybe_reset_index(own.rename({n: marked(mark, n) for n in kept})))
    first = narwhals.from_dict({**ids, "score": links.score}, backend=tables[0].implementation)
    last = narwhals.from_dict({"doubtful": links.doubtful * 1}, backend=tables[0].implementation)
    return _like(left, narwhals.concat([first, *parts, last], how="horizontal"))


def merge(
    grouped: Any,
    *,
    prefer: Names | None = None,
    take: Mapping[str, str] | None = None,
    fields: Names = (),
) -> Any:
    """One row for each cluster of a result of `dedupe`: `cluster`, `cluster_size`, then the rest.

    Each field takes its most agreed-on, most complete value. A word for nothing, such as
    "unknown", is taken only if no row has more to say.

    Args:
        prefer: Take values from the rows that are highest in a column, such as the newest; or that
            have a value, as in "source=crm". Later ones break ties.
        take: For some columns, a rule: "sum", "min", "max", "longest" or "all".
        fields: Of several tables, the line-up that `dedupe` was given.
    """
    table = _eager(grouped)
    sheet = Sheet(table.to_native(), ReadOptions(offered=()))
    master, cluster = of_result(
        sheet, [fields] if isinstance(fields, str) else fields, prefer, take
    )
    parts = [
        _frame({each.name: each.cells}, table)
        if each.own is None or each.rows is None
        else narwhals.maybe_reset_index(table[each.rows.tolist(), [each.own]])
        for each in master.of(cluster)
    ]
    if sheet.table.columns[last := added_by_dedupe(sheet)[-1]].endswith("doubtful"):
        rows = np.unique(cluster, return_index=True)[1].tolist()
        parts.append(narwhals.maybe_reset_index(table[rows, [last]]))
    Progress().tell(master.notes)
    return _like(grouped, narwhals.concat(parts, how="horizontal"))


def _prepared(
    frames: list[narwhals.DataFrame] | dict[str, narwhals.DataFrame],
    matcher: Matcher | None,
    keep: str | Path | None,
    decisions: Decisions,
    fields: Any,
    id: str | None,
) -> tuple[Case, Scorer]:
    if matcher is not None and keep is not None:
        raise InputError("run= keeps a new run, and matcher= uses one. Leave out one of them.")
    options, progress = ReadOptions(fields=fields, id=id, offered=("fields", "id")), Progress()
    if matcher is not None:
        options = replace(options, trained=matcher._scorer.fields)
    barred = () if matcher else decisions.unique_in
    if isinstance(frames, dict):
        tables = read_several({n: own.to_native() for n, own in frames.items()}, options, barred)
    else:
        left, right = [*(frame.to_native() for frame in frames), None][:2]
        tables = read_sheets(left, right, options, column_option="fields", unread=barred)
    progress.tell(tables.notes)
    case = Case.of(tables, decisions, options, progress)
    return case, matcher._scorer if matcher else fit(case.job(keep), progress)


def _threshold(given: float | None, labels: Any, matcher: Matcher | None) -> float | None:
    return Journal.beside(labels).threshold if given is None and matcher is None else given


def _eager(frame: Any) -> narwhals.DataFrame:
    table = narwhals.from_native(frame, pass_through=True)
    if not isinstance(table, narwhals.DataFrame | narwhals.LazyFrame):
        raise InputError(f"this takes a pandas or polars frame, not a {type(frame).__name__}.")
    return table.collect() if isinstance(table, narwhals.LazyFrame) else table


def _frame(columns: Mapping[str, Sequence[Any]], like: narwhals.DataFrame) -> narwhals.DataFrame:
    """Of cells from several tables. A gap must not turn whole numbers into floats."""
    found = {}
    for name, cells in columns.items():
        own = [float(c) if isinstance(c, Decimal) else None if c != c else c for c in cells]
        if len(kinds := {type(cell) for cell in own if cell is not None}) > 1:
            alike = float if kinds == {int, float} else cell_text
            own = [cell if cell is None else alike(cell) for cell in own]
        is_gappy = like.implementation.is_pandas() and kinds == {int} and None in own
        found[name] = narwhals.get_native_namespace(like).array(own) if is_gappy else own
    return narwhals.from_dict(found, backend=like.implementation)


def _series(columns: Mapping[str, Any], table: narwhals.DataFrame) -> list[narwhals.Series]:
    backend = table.implementation
    return [narwhals.new_series(name, own, backend=backend) for name, own in columns.items()]


def _like(given: Any, table: narwhals.DataFrame) -> Any:
    is_lazy = isinstance(narwhals.from_native(given), narwhals.LazyFrame)
    return (table.lazy() if is_lazy else table).to_native()
