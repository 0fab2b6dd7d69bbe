"""Labelled pairs from any source."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import islice
from typing import Any

import numpy as np

from pwim_keras.data.columns import SAMPLE_ROWS, ColumnChooser
from pwim_keras.data.labels import LabelColumn, Reading, read_labels
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.rows import open_rows, open_texts
from pwim_keras.data.task import Task
from pwim_keras.errors import InputError
from pwim_keras.tables.limits import MAX_LABELLED_CELLS, MAX_LABELLED_ROWS
from pwim_keras.tables.options import ReadOptions
from pwim_keras.tables.sources import open_table
from pwim_keras.tables.table import NumberedRow, Table, cell_text
from pwim_keras.wording import counted, places

__all__ = ["open_rows", "open_texts", "read_pairs"]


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
    if like and settings.task not in (None, like.kind):
        raise InputError(f"The training task is {like.kind}, not {settings.task}. Drop --task.")
    with open_table(source, settings) as table:
        limit = min(MAX_LABELLED_ROWS, MAX_LABELLED_CELLS // max(1, len(table.columns)))
        too_many = InputError(
            f"{table.name} has more than {limit:,} rows, which is the limit for labelled pairs in "
            f"{counted(len(table.columns), 'column')}. Use a part of it."
        )
        if table.size > limit + 1:
            raise too_many
        rows = list(islice(table.rows, limit + 1))
    if len(rows) > limit:
        raise too_many
    if not rows:
        raise InputError(f"{table.name} has no rows of pairs. Add some below the header.")
    return _Assembler(table, rows, settings, like).pairs()


class _Assembler:
    """Narrows a table's rows down to labelled pairs, and notes what it leaves out."""

    def __init__(
        self, table: Table, rows: list[NumberedRow], options: ReadOptions, like: Task | None
    ) -> None:
        self.table, self.rows, self.options, self.like = table, rows, options, like
        self.kind = like.kind if like else options.task
        # Files are often sorted by label or topic, so the sample takes stretches from all over.
        stride = max(1, len(rows) // SAMPLE_ROWS)
        sample = [row for at, (_, row) in enumerate(rows) if at // 20 % stride == 0]
        self.chooser = ColumnChooser(table, sample, options)
        self.texts = self.chooser.texts()
        self.left_out: defaultdict[str, list[int]] = defaultdict(list)

    def pairs(self) -> Pairs:
        table, (a, b) = self.table, self.texts
        self._leave_out(list(map(_why_no_pair, self._cells(a), self._cells(b))))
        for column in self.texts:
            if len(self.rows) > 5 and not any(cell.strip() for cell in self._cells(column)):
                raise InputError(
                    f"{table.name}: {table.title(column)} is empty in every row. Fill it in, or "
                    "choose the texts with --text-a and --text-b."
                )
        known = self.kind or self.options.positive is not None
        label = self.chooser.label(self.texts, self._fits if known else None)
        reading = self._labels(label)
        meanings = [reading.meaning[cell] for cell in self._cells(label)]
        self._leave_out(meanings)
        labels = np.array([m for m in meanings if not isinstance(m, str)], dtype=np.float64)

        task, groups, description = reading.task, None, reading.description
        if (group := self._group_column(reading)) is not None:
            task, groups = replace(task, kind="ranking"), self._groups(group)
            size = counted(len(set(groups)), "group")
            description = f"ranking within {size} by {table.title(group)}, {description}"
        notes = [
            *table.notes,
            f"Texts: {table.title(a)} and {table.title(b)}. Label: {table.title(label)}.",
            f"Task: {description}{'' if self.kind else ' (--task changes it)'}.",
            *(
                f"Left out {counted(len(lines), f'{reason} row')}: {places(table.unit, lines)}."
                for reason, lines in self.left_out.items()
            ),
        ]
        text_a, text_b = table.texts(self.rows, a), table.texts(self.rows, b)
        return Pairs(text_a, text_b, labels, task, groups, table.name, tuple(notes))

    def _cells(self, column: int) -> list[str]:
        return [cell_text(row[column]) for _, row in self.rows]

    def _leave_out(self, verdicts: Sequence[str | float | None]) -> None:
        """Drop each row whose verdict is a string, which is the reason."""
        kept = []
        for row, verdict in zip(self.rows, verdicts, strict=True):
            if isinstance(verdict, str):
                self.left_out[verdict].append(row[0])
            else:
                kept.append(row)
        if not kept:
            reasons = " or ".join(self.left_out)
            raise InputError(f"Every row of {self.table.name} is {reasons}. Add labelled pairs.")
        self.rows = kept

    def _labels(self, column: int) -> Reading:
        table = self.table
        # PIT-2015: topic id, topic, text, text, label, tagged text, tagged text.
        pit = (table.named, len(table.columns), self.texts, column) == (False, 7, (2, 3), 4)
        labels = LabelColumn(
            self._cells(column),
            [line for line, _ in self.rows],
            table.name,
            table.columns[column],
            table.unit,
            pit_grades=pit and self.chooser.profile(5).kind == "markup",
        )
        return read_labels(labels, self.options, self.like)

    def _fits(self, column: int) -> bool:
        try:
            task = self._labels(column).task
        except InputError:
            return False
        # Any column of numbers could be read as classes, but graded scores are not meant so.
        return task.kind != "classes" or not any("." in name for name in task.classes)

    def _group_column(self, reading: Reading) -> int | None:
        """The column to rank within, or None if the task is not ranking."""
        if self.kind not in (None, "ranking"):
            return None
        if (stated := self.chooser.stated.get("group")) is not None:
            if not reading.task.yes_no:
                raise InputError(
                    f"{self.table.name}: ranking needs yes/no labels, not {reading.description}. "
                    "Drop --group, or choose another column with --label."
                )
            return stated
        likely = self.chooser.likely_group(self.texts)
        if likely is not None and not _gathers(self._cells(likely), self._cells(self.texts[0])):
            likely = None
        if self.kind == "ranking":
            return self.texts[0] if likely is None else likely
        return (
            likely if reading.task.yes_no and self.chooser.asks_questions(self.texts[0]) else None
        )

    def _groups(self, column: int) -> list[str]:
        groups = [cell.strip() for cell in self._cells(column)]
        if "" in groups:
            table = self.table
            raise InputError(
                f"{table.name}, {table.unit} {self.rows[groups.index('')][0]} has no group in "
                f"{table.title(column)}. Fill it in, or choose another column with --group."
            )
        return groups


def _why_no_pair(a: str, b: str) -> str | None:
    a, b = a.strip(), b.strip()
    if a and b:
        return None
    if not (a or b):
        return "textless"
    return "total" if (a or b).casefold().rstrip(":") in ("total", "totals", "sum") else None


def _gathers(groups: Sequence[str], questions: Sequence[str]) -> bool:
    """Whether each group is one question with, on average, several candidates."""
    count = len(set(groups))
    return len(set(zip(groups, questions, strict=True))) == count <= len(groups) / 2
