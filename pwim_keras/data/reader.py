"""Labelled pairs from any source."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from pwim_keras.data import stacked, triplets
from pwim_keras.data.columns import SAMPLE_ROWS, ColumnChooser
from pwim_keras.data.joining import as_records
from pwim_keras.data.labels import LabelColumn, Reading, read_labels
from pwim_keras.data.options import KEYWORDS, ReadOptions
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.sources import open_source
from pwim_keras.data.tables import Tables, read_sheets
from pwim_keras.data.task import Task
from pwim_keras.errors import InputError
from pwim_keras.tables.nested import with_paths
from pwim_keras.tables.spelling import is_missing, value_key
from pwim_keras.tables.table import Table, cell_texts
from pwim_keras.tables.totals import TOTAL
from pwim_keras.wording import counted, option, places

# Labelled pairs are held in memory whole.
MAX_LABELLED_ROWS = 5_000_000
MAX_LABELLED_CELLS = 50_000_000


def read_pairs(
    source: Any, *, like: Task | None = None, left: Any = None, right: Any = None, **options: Any
) -> Pairs:
    """Read labelled pairs of texts or records, as they are kept.

    Args:
        source: The path of a file or of an `a.toks` folder, "-" for standard input, a data frame,
            a mapping of columns, or a list of tuples or dicts.
        like: The task of the training data. Labels are then read in its terms.
        left, right: One or two tables. `source` then holds pairs of their ids.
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
    if unknown := sorted(options.keys() - KEYWORDS):
        raise InputError(f"Unknown option {unknown[0]!r}. Choose from {', '.join(KEYWORDS)}.")
    settings = ReadOptions(**options)
    tables = read_tables(left, right, settings)
    pairs = read_labelled(source, settings, like, tables)
    return replace(pairs, notes=(*(tables.notes if tables else ()), *pairs.notes))


def read_tables(left: Any, right: Any, options: ReadOptions) -> Tables | None:
    if left is None and right is not None:
        raise InputError(f"{option('right')} needs {option('left')}, the other table.")
    return None if left is None else read_sheets(left, right, options, column_option="fields")


def read_labelled(
    source: Any, options: ReadOptions, like: Task | None = None, tables: Tables | None = None
) -> Pairs:
    """`read_pairs`, for options and tables that are at hand. `Pairs` pass through."""
    if isinstance(source, Pairs):
        pairs = source if like is None else source.in_terms_of(like)
        return pairs if options.trained is None else pairs.with_fields(options.trained)
    if like and options.task not in (None, like.kind):
        raise InputError(f"The training task is {like.kind}. Drop {option('task', options.task)}.")
    with open_source(source, options) as table:
        table = stacked.as_wide(table, options)
        table, options = triplets.as_pairs(with_paths(table, options.columns.values()), options)
        table, options, fields = as_records(table, options, tables, hide=True)
        lines, columns = _load(table)
    pairs = _Assembler(table, lines, columns, options, like).pairs(is_joined=bool(fields or tables))
    return replace(pairs, fields=fields)


def _load(table: Table) -> tuple[list[int], list[list[Any]]]:
    """The rows' numbers, and the cells by column."""
    limit = min(MAX_LABELLED_ROWS, MAX_LABELLED_CELLS // max(1, len(table.columns)))
    lines: list[int] = []
    columns: list[list[Any]] = [[] for _ in table.columns]
    # Larger chunks would keep waking the garbage collector, which walks every column.
    for chunk in table.chunks(128):
        numbers, rows = zip(*chunk, strict=True)
        lines += numbers
        for column, cells in zip(columns, zip(*rows, strict=True), strict=True):
            column += cells
        if max(len(lines), table.size - 1) > limit:
            raise InputError(
                f"{table.name} has more than {limit:,} rows, which is the limit for labelled pairs "
                f"in {counted(len(table.columns), 'column')}. Use a part of it."
            )
    if not lines:
        raise InputError(f"{table.name} has no rows of pairs. Add some below the header.")
    return lines, columns


class _Assembler:
    """Narrows a table's rows down to labelled pairs, and notes what it leaves out."""

    def __init__(
        self,
        table: Table,
        lines: list[int],
        columns: list[list[Any]],
        options: ReadOptions,
        like: Task | None,
    ) -> None:
        self.table, self.lines, self.columns = table, lines, columns
        self.options, self.like = options, like
        self.kind = like.kind if like else options.task
        # Files are often sorted by label or topic, so the sample takes stretches from all over.
        starts = range(0, len(lines), 20 * max(1, len(lines) // SAMPLE_ROWS))
        stretches = (zip(*(c[at : at + 20] for c in columns), strict=True) for at in starts)
        self.chooser = ColumnChooser(table, [row for rows in stretches for row in rows], options)
        self.texts = self.chooser.texts()
        self.left_out: defaultdict[str, list[int]] = defaultdict(list)

    def pairs(self, is_joined: bool) -> Pairs:
        table, (a, b) = self.table, self.texts
        self.columns[a], self.columns[b] = self._cells(a), self._cells(b)
        self._leave_out(list(map(_why_no_pair, self.columns[a], self.columns[b])))
        for column in self.texts:
            if len(self.lines) > 5 and not any(map(str.strip, self.columns[column])):
                raise InputError(
                    f"{table.name}: {table.title(column)} is empty in every row. Fill it in, or "
                    f"choose the texts with {option('text_a')} and {option('text_b')}."
                )
        known = self.kind or self.options.positive is not None
        label = self.chooser.label(self.texts, self._fits if known else None, self._is_constant)
        reading = self._labels(label)
        meanings = [reading.meaning[cell] for cell in self._cells(label)]
        self._leave_out(meanings)
        labels = np.array([m for m in meanings if type(m) is not str], dtype=np.float64)

        task, groups, description = reading.task, None, reading.description
        if (group := self._group_column(reading)) is not None:
            task, groups = replace(task, kind="ranking"), self._groups(group)
            size = counted(len(set(groups)), "group")
            description = f"ranking within {size} by {table.title(group)}, {description}"
        notes = [
            *table.notes,
            f"Texts: {table.title(a)} and {table.title(b)}. " * (not is_joined)
            + f"Label: {table.title(label)}.",
            f"Task: {description}."
            if self.kind or is_joined
            else f"Task: {description} ({self._others(task)}).",
            *(
                f"Left out {counted(len(lines), f'{reason} row')}: {places(table.unit, lines)}."
                for reason, lines in self.left_out.items()
            ),
        ]
        text_a, text_b = (table.usable(self.columns[column], self.lines) for column in (a, b))
        return Pairs(text_a, text_b, labels, task, groups, table.name, tuple(notes))

    def _others(self, task: Task) -> str:
        """How to get another task."""
        if task.kind == "binary" and _repeats(self.columns[self.texts[0]][:SAMPLE_ROWS]):
            return (
                f"the first texts repeat; if they are questions, give {option('task', 'ranking')}"
            )
        return f"{option('task')} changes it"

    def _cells(self, column: int) -> list[str]:
        return cell_texts(self.columns[column])

    def _is_constant(self, column: int) -> bool:
        return len({value_key(c) for c in set(self._cells(column)) if not is_missing(c)}) == 1

    def _leave_out(self, verdicts: Sequence[str | float | None]) -> None:
        """Drop each row whose verdict is a string, which is the reason."""
        kept = [type(verdict) is not str for verdict in verdicts]
        if all(kept):
            return
        for line, verdict in zip(self.lines, verdicts, strict=True):
            if isinstance(verdict, str):
                self.left_out[verdict].append(line)
        if not any(kept):
            reasons = " or ".join(self.left_out)
            raise InputError(f"Every row of {self.table.name} is {reasons}. Add labelled pairs.")
        self.lines = list(compress(self.lines, kept))
        self.columns = [list(compress(column, kept)) for column in self.columns]

    def _labels(self, column: int) -> Reading:
        table = self.table
        # PIT-2015: topic id, topic, text, text, label, tagged text, tagged text.
        pit = (table.named, len(table.columns), self.texts, column) == (False, 7, (2, 3), 4)
        labels = LabelColumn(
            self._cells(column),
            self.lines,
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
                    f"Drop {option('group')}, or choose another column with {option('label')}."
                )
            return stated
        (a, b), likely = self.texts, self.chooser.likely_group(self.texts)
        if likely is not None and not _gathers(self._cells(likely), self.columns[a]):
            likely = None
        if self.kind == "ranking":
            return a if likely is None else likely
        if not (reading.task.yes_no and self.chooser.asks_questions(a)):
            return None
        if likely is None and self.chooser.gives_answers(b) and _repeats(self.columns[a]):
            return a if all(map(str.strip, self.columns[a])) else None
        return likely

    def _groups(self, column: int) -> list[str]:
        groups = [cell.strip() for cell in self._cells(column)]
        if "" in groups:
            table = self.table
            raise InputError(
                f"{table.name}, {table.unit} {self.lines[groups.index('')]} has no group in "
                f"{table.title(column)}. Fill it in, or choose another column with "
                f"{option('group')}."
            )
        return groups


def _why_no_pair(a: str, b: str) -> str | None:
    a, b = a.strip(), b.strip()
    if a and b:
        return None
    if not (a or b):
        return "textless"
    return "total" if TOTAL.fullmatch(a or b) else None


def _gathers(groups: Sequence[str], questions: Sequence[str]) -> bool:
    """Whether each group is one question with, on average, several candidates."""
    return _repeats(groups) and len(set(zip(groups, questions, strict=True))) == len(set(groups))


def _repeats(cells: Sequence[str]) -> bool:
    return len(set(cells)) <= len(cells) / 2
