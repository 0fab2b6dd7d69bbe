"""Decide which columns hold the texts, the label and the group."""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import islice, pairwise

from pwim_keras.data import vocabulary
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.wide import twins
from pwim_keras.errors import InputError
from pwim_keras.tables.nested import leaves
from pwim_keras.tables.profile import Profile, profile
from pwim_keras.tables.spelling import as_number, plain, words_of
from pwim_keras.tables.table import Row, Table, cell_text
from pwim_keras.wording import listed, option, quoted

SAMPLE_ROWS = 1000
_NOT_A_LABEL = re.compile(
    r"(^|[^a-z])(q?id|idx|index|unnamed|nr|year|fold|split|topic|tags?|genre|source|lang(uage)?)"
    r"([^a-z]|$)"
)
# The last word in the name of what annotation tools record beside a label.
_BOOKKEEPING = {"id", "time", "seconds", "secs", "ms", "duration", "elapsed", "count", "length"}
_BOOKKEEPING |= {"annotator", "worker", "rater", "user", "by"}


class ColumnChooser:
    """Options come first, then the usual names, then what the sampled rows hold."""

    def __init__(self, table: Table, sample: Sequence[Row], options: ReadOptions) -> None:
        self._table = table
        self._sample = sample
        self._profiles: dict[int, Profile] = {}
        self._names = [plain(name) for name in table.columns]
        self._split = ""  # without a header, a missing column may mean a wrong separator
        if table.format == "delimited" and not (table.named or options.separator):
            self._split = (
                f" It was split at {table.separator!r}; {option('separator')} changes that."
            )
        self.stated = {role: self.find(column, role) for role, column in options.columns.items()}
        roles = [role for role in self.stated if role != "group"]
        if len({self.stated[role] for role in roles}) < len(roles):
            given = " and ".join(map(option, roles))
            raise InputError(f"{table.name}: {given} must name different columns.")

    def profile(self, column: int) -> Profile:
        if column not in self._profiles:
            cells = [cell_text(row[column]) for row in self._sample]
            self._profiles[column] = profile(cells, vocabulary.PairHints())
        return self._profiles[column]

    def find(self, wanted: str | int, role: str | None) -> int:
        """The column with this name, or else with this number. `role` names the option."""
        columns = self._table.columns
        if isinstance(wanted, str):
            if wanted in columns:
                return columns.index(wanted)
            if (name := plain(wanted)) and self._names.count(name) == 1:
                return self._names.index(name)
        if str(wanted).isdecimal() and 1 <= int(wanted) <= len(columns):
            return int(wanted) - 1
        raise InputError(
            f"{self._table.name} has no column {quoted(str(wanted))}. Give "
            f"{f'{option(role)} ' if role else ''}the name, or the number from 1, of one of these: "
            f"{self.described(range(len(columns)))}."
        )

    def texts(self) -> tuple[int, int]:
        a, b = self.stated.get("text_a"), self.stated.get("text_b")
        if a is not None and b is not None:
            return a, b
        free = self._free([a, b])
        likely = set(self._text_like(free, 2))
        columns = self._table.columns
        for usual, named in ((True, vocabulary.paired_names(columns)), (False, twins(columns))):
            pairs = [
                pair
                for pair in named
                if self._table.named
                and all(column in free or column in (a, b) for column in pair)
                and (a in pair or b in pair or a is b is None)
                and (set(pair) - {a, b} <= likely or (usual and not self._are_ids(pair, likely)))
            ]
            if len(pairs) == 1:
                first, second = pairs[0]
                self._refuse_repeated_name(pairs[0], "text_a", "text_b")
                return (second, first) if a == second or b == first else (first, second)
            if pairs:
                raise self._which_texts(sorted({column for pair in pairs for column in pair}))
        wanted = 2 if a is b is None else 1
        found = self._text_like(free, wanted)
        if len(found) != wanted:
            raise self._which_texts(found if len(found) > wanted else [])
        return (found[0] if a is None else a), (found[-1] if b is None else b)

    def single_text(self, role: str | None, barred: Collection[int] = ()) -> int:
        if len(self._names) == 1:
            return 0
        found = self._text_like([c for c in range(len(self._names)) if c not in barred], 1)
        if len(found) > 1:
            named = [c for c in found if self._names[c] in vocabulary.TEXT_NAMES]
            found = named or found
        if len(found) != 1:
            cure = f"Choose with {option(role)} from" if role else "Keep only one of"
            raise InputError(
                f"{self._table.name}: cannot tell which column holds the text. "
                f"{cure} {self.described(found or range(len(self._names)))}."
            )
        return found[0]

    def label(
        self,
        texts: tuple[int, int],
        fits: Callable[[int], bool] | None = None,
        is_constant: Callable[[int], bool] = lambda column: True,
    ) -> int:
        """The label's column.

        Args:
            fits: Whether a column suits a task that is already known.
            is_constant: Whether a column has one value beyond the sample, too.
        """
        free = self._free(texts)
        found = [self.stated["label"]] if "label" in self.stated else self._label_like(free)
        if "label" not in self.stated and len(self._sample) > 2:
            constant = [c for c in found if self.profile(c).distinct == 1 and is_constant(c)]
            found = self._avoiding(
                constant, found, list(filter(fits, free)) if fits and constant else free
            )
        if len(found) > 1 and fits:
            found = list(filter(fits, found)) or found
        name, cure = self._table.name, f"Choose with {option('label')}"
        if len(found) > 1:
            choices = self.described(found)
            raise InputError(f"{name}: more than one column could be the label: {choices}. {cure}.")
        if not found:
            cure = f"{cure} from {self.described(free)}." if free else "Add one."
            raise InputError(f"{name} has no column that looks like a label. {cure}{self._split}")
        if any(isinstance(row[found[0]], dict | list) for row in self._sample):
            raise InputError(
                f"{name}: {self._table.title(found[0])} holds objects or lists, and a label is a "
                f"single value. {cure} from {self.described(found)}."
            )
        if "label" not in self.stated:
            self._refuse_repeated_name(found, "label")
        return found[0]

    def _label_like(self, free: list[int]) -> list[int]:
        named = [c for c in free if self._names[c] in vocabulary.LABEL_NAMES]
        if named:
            return [c for c in named if self.profile(c).kind != "empty"] or named
        ranks = {column: self._label_rank(column) for column in free}
        best = max(ranks.values(), default=0)
        found = [column for column, rank in ranks.items() if rank == best > 0]
        if self._table.named and len(found) == 1 and self._could_measure_anything(found[0]):
            return [c for c in free if c in found or (ranks[c] and self.profile(c).distinct == 2)]
        return found

    def _could_measure_anything(self, column: int) -> bool:
        """Fractions, under a name that does not speak of a score."""
        numbers = filter(None, map(as_number, self.profile(column).values))
        words = words_of(self._table.columns[column])
        return vocabulary.SCALE_NAMES.isdisjoint(words) and any(number % 1 for number in numbers)

    def _avoiding(self, constant: list[int], found: list[int], free: list[int]) -> list[int]:
        """A constant column is not the label while one of `free` fits."""
        if not constant:
            return found
        others = [c for c in found if c not in constant and c in free]
        if not others:
            fitting = [c for c in free if self.profile(c).distinct > 1 and self._label_rank(c) == 2]
            others = [c for c in fitting if self._names[c] in vocabulary.VERDICT_NAMES]
            if not others:  # a file of matches only may have any other yes/no column
                return found + list(filter(self._is_yes_no, fitting))
        titles = listed(map(self._table.title, constant))
        self._table.notes.append(f"Not the label, since it is the same in every row: {titles}.")
        return others

    def likely_group(self, texts: tuple[int, int]) -> int | None:
        """A column that, by its name, could gather the candidate answers of one question."""
        if self._table.format == "folder":
            return self._names.index("id") if "id" in self._names else None
        return next(
            (c for c in self._free(texts) if self._names[c] in vocabulary.GROUP_NAMES), None
        )

    def asks_questions(self, text_a: int) -> bool:
        return self._table.format == "folder" or self._names[text_a] in vocabulary.QUESTION_NAMES

    def gives_answers(self, text_b: int) -> bool:
        return self._names[text_b] in vocabulary.ANSWER_NAMES

    def _free(self, taken: Collection[int | None]) -> list[int]:
        stated = [column for role, column in self.stated.items() if role != "group"]
        return [c for c in range(len(self._names)) if c not in taken and c not in stated]

    def _text_like(self, columns: Sequence[int], wanted: int) -> list[int]:
        """The columns that could be texts; more than `wanted` when nothing tells them apart."""
        if len(columns) == wanted and self._table.format == "memory":
            return list(columns)
        found = [c for c in columns if self.profile(c).kind == "text"]
        if len(found) < wanted:
            found = [c for c in columns if self.profile(c).kind in ("text", "word")]
            found = [c for c in found if not self._is_id(c)]
        found = [c for c in found if self._names[c] not in vocabulary.LABEL_NAMES - {"paraphrase"}]
        if len(found) <= wanted:
            return found
        # Topics and classes repeat and are short; remarks are mostly blank.
        bar = 0.6 * sorted(self.profile(c).length for c in found)[-wanted]
        kept = [
            column
            for column in found
            if (cells := self.profile(column)).fill >= 0.5
            and not (cells.length < bar and cells.distinct <= 0.6 * len(cells.values))
            and not (cells.length < bar and self._is_keyword(column, found))
            and not (cells.distinct == 1 and len(cells.values) > 5)
        ]
        if len(kept) > wanted:
            kept = [c for c in kept if self._label_rank(c) < 2]
        return kept if len(kept) >= wanted else found

    def _is_keyword(self, column: int, candidates: Sequence[int]) -> bool:
        """Whether two other columns both quote it, as texts collected by topic do."""
        hits = 0
        for row in self._sample:
            cells = {c: plain(cell_text(row[c])[:500]) for c in candidates}
            hits += sum(cells[column] in cell for cell in cells.values()) > 2
        return hits > 0.7 * len(self._sample)

    def _are_ids(self, pair: tuple[int, int], likely: set[int]) -> bool:
        """As `q1` and `q2` are, beside `q1_text` and `q2_text`."""
        return len(likely - set(pair)) > 1 and all(self.profile(c).kind == "number" for c in pair)

    def _is_id(self, column: int) -> bool:
        cells = self.profile(column)
        named = _NOT_A_LABEL.search(self._table.columns[column].lower())
        return cells.is_code or (cells.kind == "word" and bool(named))

    def _is_yes_no(self, column: int) -> bool:
        cells = self.profile(column)
        numbers = [n for n in map(as_number, cells.values) if n is not None]
        return cells.kind == "choice" or (
            cells.kind == "number" and sum(n in (-1, 0, 1) for n in numbers) >= 0.9 * len(numbers)
        )

    def _label_rank(self, column: int) -> int:
        """2 for what is seldom anything but a label, 1 for what could be one, 0 for the rest."""
        cells = self.profile(column)
        if _NOT_A_LABEL.search(self._table.columns[column].lower()):
            return 0
        if self._is_yes_no(column):
            return 2 if cells.kind == "choice" or cells.distinct > 1 else 1
        if _BOOKKEEPING.intersection(words_of(self._table.columns[column])[-1:]):
            return 0
        if self._names[column] in vocabulary.VERDICT_NAMES and cells.is_category:
            return 2 if cells.distinct > 1 and cells.length < 40 else 0
        if cells.kind == "number":
            return _number_rank(cells)
        if cells.kind in ("word", "text") and cells.length < 40:
            if set(map(plain, cells.values)) <= vocabulary.ENTAILMENT_LABELS:
                return 2
            if cells.distinct == 1 or _is_topic(cells):
                return 0
            return int(cells.is_category or (len(cells.values) < 10 and not self._is_id(column)))
        return 0

    def _refuse_repeated_name(self, columns: Sequence[int], *roles: str) -> None:
        header = [name.strip() for name in self._table.header or []]
        for column in columns:
            if column < len(header) and header[column] and header.count(header[column]) > 1:
                raise InputError(
                    f"{self._table.name} has two columns named {quoted(header[column])}. Rename "
                    f"one, or give {' and '.join(map(option, roles))} the column's number."
                )

    def _which_texts(self, candidates: Sequence[int]) -> InputError:
        problem = (
            "more than two columns could be the texts"
            if candidates
            else "found no two columns of text among"
        )
        columns = self.described(candidates or range(len(self._names)))
        return InputError(
            f"{self._table.name}: {problem}: {columns}. "
            f"Choose with {option('text_a')} and {option('text_b')}."
            + ("" if candidates else self._split)
        )

    def described(self, columns: Sequence[int]) -> str:
        """Each with an example. A nested column is shown as the paths that can be chosen."""
        examples: dict[str, str] = {}
        for column in columns:
            name, title = self._table.columns[column], self._table.title(column)
            found: dict[str, str] = {}
            for path, value in (leaf for row in self._sample for leaf in leaves(name, row[column])):
                if cell_text(value).strip():
                    found.setdefault(title if path == name else quoted(path, 80), cell_text(value))
            examples |= dict(islice(found.items(), 8)) or {title: ""}
        return listed(f"{name} (such as {quoted(text, 24)})" for name, text in examples.items())


def _number_rank(cells: Profile) -> int:
    numbers = [n for n in map(as_number, cells.values) if n is not None]
    if max(map(abs, numbers)) > 100 or (cells.distinct == 1 and len(numbers) > 2):
        return 0
    if not all(number.is_integer() for number in numbers):
        return 2
    if _is_topic(cells) or (len(numbers) > 2 and all(b - a == 1 for a, b in pairwise(numbers))):
        return 0
    return 2 if cells.distinct <= 11 and cells.runs > cells.distinct else 1


def _is_topic(cells: Profile) -> bool:
    """Each of many values stays for one stretch of rows and never comes back."""
    return cells.runs == cells.distinct > 6
