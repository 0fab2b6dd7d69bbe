"""Labelled pairs from any source."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import islice
from typing import Any

import numpy as np

from pwim_keras.data.columns import SAMPLE_ROWS, ColumnChooser
from pwim_keras.data.labels import LabelColumn, Reading, read_labels
from pwim_keras.data.limits import MAX_CELL_CHARACTERS, MAX_LABELLED_ROWS, cell_too_long
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.sources import open_table
from pwim_keras.data.table import NumberedRow, Table, cell_text
from pwim_keras.data.task import Task
from pwim_keras.data.wording import counted, places
from pwim_keras.errors import InputError


def read_pairs(source: Any, *, like: Task | None = None, **options: Any) -> Pairs:
    """Read labelled pairs of texts, as they are kept.

    Args:
        source: The path of a file or of an `a.toks` folder, "-" for standard input, a data frame,
            a mapping of columns, or a list of tuples or dicts.
        like: The task of the training data. Labels are then read in its terms.
        **options: The fields of `ReadOptions`, to override what is inferred.

    Returns:
        The pairs. Their `notes` say what was chosen and which rows were left out.

    Raises:
        InputError: The source is damaged or ambiguous; the message says how to settle it.

    Example:
        >>> pairs = read_pairs([("It broke", "It is broken", "yes"), ("It broke", "Hi all", "no")])
        >>> pairs.labels
        array([1., 0.])
    """
    known = [option.name for option in fields(ReadOptions)]
    if unknown := sorted(options.keys() - set(known)):
        raise InputError(f"Unknown option {unknown[0]!r}. Choose from {', '.join(known)}.")
    settings = ReadOptions(**options)
    with open_table(source, settings) as table:
        rows = list(islice(table.rows, MAX_LABELLED_ROWS + 1))
    if not rows:
        raise InputError(f"{table.name} has no rows of pairs. Add some below the header.")
    if len(rows) > MAX_LABELLED_ROWS:
        raise InputError(
            f"{table.name} has more than {MAX_LABELLED_ROWS:,} rows, which is the limit for "
            "labelled pairs. Use a part of it."
        )
    return _pairs(table, rows, settings, like)


def _pairs(table: Table, rows: list[NumberedRow], options: ReadOptions, like: Task | None) -> Pairs:
    # Files are often sorted by label or topic, so the sample takes stretches from all over.
    stride = max(1, len(rows) // SAMPLE_ROWS)
    sample = [row for at, (_, row) in enumerate(rows) if at // 20 % stride == 0]
    chooser = ColumnChooser(table, sample, options)
    texts = chooser.texts()
    notes = table.notes

    def cells(column: int) -> list[str]:
        return [cell_text(row[column]) for _, row in rows]

    textless = [line for line, row in rows if _is_textless(*(cell_text(row[c]) for c in texts))]
    if 0 < len(textless) < len(rows):
        dropped = set(textless)
        rows = [row for row in rows if row[0] not in dropped]
    else:
        textless = []
    lines = [line for line, _ in rows]

    def labels_of(column: int) -> Reading:
        # topic id, topic, text, text, grade, tags, tags
        pit = not table.named and len(table.columns) == 7 and (texts, column) == ((2, 3), 4)
        pit = pit and chooser.profile(5).kind == chooser.profile(6).kind == "markup"
        labels = LabelColumn(
            cells(column), lines, table.name, table.columns[column], table.unit, pit
        )
        return read_labels(labels, options, like)

    def fits(column: int) -> bool:
        try:
            task = labels_of(column).task
        except InputError:
            return False
        # Any column of numbers could be read as classes, but graded scores are not meant so.
        return task.kind != "classes" or not any("." in name for name in task.classes)

    label = chooser.label(texts, fits if like or options.task or options.positive else None)
    reading = labels_of(label)
    meanings = [reading.meaning[cell] for cell in cells(label)]
    left_out = defaultdict(list, {"textless": textless} if textless else {})
    for line, meaning in zip(lines, meanings, strict=True):
        if isinstance(meaning, str):
            left_out[meaning].append(line)
    rows = [row for row, m in zip(rows, meanings, strict=True) if not isinstance(m, str)]
    if not rows:
        raise InputError(f"{table.name} has only debatable labels. Add rows with clear ones.")

    text_a, text_b = cells(texts[0]), cells(texts[1])
    for (line, _), a, b in zip(rows, text_a, text_b, strict=True):
        if len(a) > MAX_CELL_CHARACTERS or len(b) > MAX_CELL_CHARACTERS:
            raise cell_too_long(f"{table.name}, {table.unit} {line}")
    notes.append(
        f"Texts: {table.title(texts[0])} and {table.title(texts[1])}. Label: {table.title(label)}."
    )

    task, groups, description = reading.task, None, reading.description
    kind = like.kind if like else options.task
    group = chooser.stated.get("group", chooser.likely_group(texts))
    if kind == "ranking" or (kind is None and "group" in chooser.stated):
        if not task.yes_no:
            raise InputError(
                f"{table.name}: ranking needs yes/no labels, and these are {description}. Drop "
                "--group, or choose another column with --label."
            )
        if group is None or ("group" not in chooser.stated and not _gathers(cells(group), text_a)):
            group = texts[0]
    elif (
        kind
        or not task.yes_no
        or group is None
        or not chooser.asks_questions(texts[0])
        or not _gathers(cells(group), text_a)
    ):
        group = None
    if group is not None:
        groups = [cell.strip() for cell in cells(group)]
        if "" in groups and group != texts[0]:
            raise InputError(
                f"{table.name}, {table.unit} {rows[groups.index('')][0]} has no group in "
                f"{table.title(group)}. Fill it in, or choose another column with --group."
            )
        task = replace(task, kind="ranking")
        description = f"ranking within {counted(len(set(groups)), 'group')} by {table.title(group)}, {description}"
    notes.append(f"Task: {description}." + ("" if kind else " --task changes it."))
    for reason, where in left_out.items():
        notes.append(
            f"Left out {counted(len(where), f'{reason} row')}: {places(table.unit, where)}."
        )
    labels = np.array([m for m in meanings if not isinstance(m, str)], dtype=np.float64)
    return Pairs(text_a, text_b, labels, task, groups, table.name, tuple(notes))


def _is_textless(a: str, b: str) -> bool:
    """A row of totals, or one with only an id left."""
    a, b = a.strip(), b.strip()
    return not (a and b) and (a or b).casefold().rstrip(":") in ("", "total", "totals", "sum")


def _gathers(groups: Sequence[str], questions: Sequence[str]) -> bool:
    """Whether each group is one question with, on average, several candidates."""
    count = len(set(groups))
    return len(set(zip(groups, questions, strict=True))) == count <= len(groups) / 2
