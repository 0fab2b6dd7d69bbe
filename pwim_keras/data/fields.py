"""Which columns of two tables, or of the two halves of a wide one, make a record."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pwim_keras.data import vocabulary
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.records import Field
from pwim_keras.data.wide import twins
from pwim_keras.errors import InputError
from pwim_keras.tables.profile import Profile
from pwim_keras.tables.spelling import plain, words_of
from pwim_keras.wording import listed, option, quoted

ID_NAMES = ("id", "uniqueid", "recordid", "recid", "rowid", "uid", "uuid", "guid", "key")
# The columns that `dedupe` adds.
_RESULTS = re.compile("(pwim)*((previous|highest)?cluster(size)?|representative|score|doubtful)")
_KINDS = {"empty": "empty", "url": "links", "markup": "markup"}
_CONSTANT = "the same in every row"


@dataclass(frozen=True)
class Side:
    """The columns that one record of a pair can come from.

    Attributes:
        where: For messages, such as "a.csv, line 1".
        names: The position of each column, by its name.
        barred: Columns that have another job.
        split: Columns of objects, whose parts are columns too.
        identifiers: Columns that look like ids, and are evidence all the same.
        of_pairs: The rows are pairs, so that a column named like a label is one.
    """

    where: str
    names: dict[str, int]
    profile: Callable[[int], Profile]
    barred: tuple[int, ...] = ()
    split: tuple[int, ...] = ()
    identifiers: tuple[str, ...] = ()
    of_pairs: bool = False

    def find(self, name: str) -> int | None:
        if name in self.names:
            return self.names[name]
        return next((at for own, at in self.names.items() if plain(own) == plain(name)), None)

    def has(self, names: Sequence[str]) -> bool:
        return None not in map(self.find, names)

    def columns(self, names: Sequence[str]) -> list[int]:
        for name in names:
            if self.find(name) is None:
                raise InputError(
                    f"{self.where} has no column {quoted(name)}, only "
                    f"{listed(map(quoted, self.names))}. Rename one, or name the columns in order "
                    f"with {option('fields')}."
                )
            if self.find(name) in self.barred:
                raise InputError(
                    f"{self.where}: {quoted(name)} holds the ids or the labels, which a model may "
                    f"not read. Leave it out of {option('fields')}."
                )
        return [at for at in map(self.find, names) if at is not None]

    def flaw(self, name: str) -> str | None:
        """Why a column is of no use, if it is not."""
        cells = self.profile(self.names[name])
        if self.names[name] in self.barred or (
            looks_like_id(name) and name not in self.identifiers
        ):
            return "an id or a label" if self.names[name] in self.barred else "an id"
        if self.names[name] in self.split:
            return "read by its parts"
        if self.of_pairs and plain(name) in vocabulary.LABEL_NAMES | {"annotator"}:
            return "a label"
        # A model that read an earlier answer would cheat.
        is_result = _RESULTS.fullmatch(plain(name)) and self.has(["cluster_size"])
        if is_result or plain(name) == "cluster":
            return "a result"
        return _KINDS.get(cells.kind)


def looks_like_id(name: str) -> bool:
    words = words_of(name) or [""]
    return (
        plain(name) in (*ID_NAMES, "qid", "idx", "index")
        or words[-1] in ID_NAMES[:1] + ID_NAMES[5:8]
        or words[0] == "unnamed"
    )


def names_pairs(columns: list[str]) -> bool:
    """Whether these are the columns of pairs of texts or of ids, and not of a table of records."""
    has_two_ids = any(map(looks_like_id, twins(columns).values()))
    return has_two_ids or vocabulary.PairHints().is_header(columns)


def wanted_fields(options: ReadOptions) -> tuple[Field, ...]:
    """The columns that the user or a trained run asks for, if either does."""
    stated, trained = tuple(map(Field.parse, options.fields)), options.trained or ()
    if stated and trained and len(stated) != len(trained):
        raise InputError(
            f"this run reads {listed(map(quoted, map(str, trained)))}. Give {option('fields')} "
            "once for each of them, in that order."
        )
    return stated or trained


def wanted_names(options: ReadOptions) -> list[str]:
    fields = (*map(Field.parse, options.fields), *(options.trained or ()))
    return [name for each in fields for name in (each.left, each.right)]


def unknown_fields(where: str, options: ReadOptions, other_cure: str = "") -> InputError:
    fields = listed(quoted(str(each)) for each in options.trained or ())
    return InputError(
        f"{where} has none of the fields that this run reads: {fields}. Rename its columns, or "
        f"name them in that order with {option('fields')}.{other_cure}"
    )


def choose_fields(
    left: Side, right: Side, options: ReadOptions, paired: Sequence[Field] = ()
) -> tuple[tuple[Field, ...], list[str]]:
    """The fields, with the main text first, and notes on what is used and what is not.

    With none that are `paired` already, columns go by their names.
    """
    fields = wanted_fields(options) or _shared(left, right, paired)
    lefts, rights = [each.left for each in fields], [each.right for each in fields]
    if left is not right and not left.has(lefts) and left.has(rights) and right.has(lefts):
        raise InputError(
            f"{left.where} has the right table's columns, and {right.where} the left's. Give the "
            "tables the other way round."
        )
    if left is right and not left.has(lefts) and left.has(rights):
        lefts = rights
    fields = fields if left is not right else tuple(Field(name, name) for name in lefts)
    unused: dict[str, str] = {}
    for side, other, names in (
        (left, right, lefts),
        (right, left, [each.right for each in fields]),
    ):
        parts = (side.find(part) for name in names for part in re.split("[+|]", name))
        used = [*side.columns(names), *parts]
        for name, column in side.names.items():
            if column not in used:
                unused.setdefault(name, _reason(name, side, other, bool(wanted_fields(options))))
    notes = [f"Fields: {listed((quoted(str(each)) for each in fields), 30)}."]
    if unused:
        notes.append(
            f"Not used: {listed((f'{quoted(n)} ({why})' for n, why in unused.items()), 30)}."
        )
    if "on one side only" in unused.values():
        notes.append(f"To pair up other columns, list each field with {option('fields', 'A+B=C')}.")
    return fields, notes


def unclear_note(columns: Sequence[str]) -> list[str]:
    return [
        f"It is unclear whether {listed(map(quoted, columns))} are lined up rightly. If not, list "
        f"each field with {option('fields', 'A+B=C')}."
    ] * bool(columns)


def _shared(left: Side, right: Side, paired: Sequence[Field]) -> tuple[Field, ...]:
    by_plain = {plain(name): name for name in right.names}
    shared = {
        Field(name, by_plain[plain(name)]): _reason(name, left, right, False)
        for name in left.names
        if plain(name) in by_plain
    }
    fields = [*paired] or [each for each, reason in shared.items() if reason == "not chosen"]
    alone = [
        any(
            _reason(name, side, other, False) == "on one side only"
            and side.profile(at).kind != "number"
            for name, at in side.names.items()
        )
        for side, other in ((left, right), (right, left))
    ]
    if not (fields or any(alone) or {"links", "markup"} & {*shared.values()}):  # equal rows
        fields = [each for each, reason in shared.items() if reason == _CONSTANT]
    kinds = {each: left.profile(left.names[each.left]) for each in fields}
    words = [each for each, cells in kinds.items() if cells.kind in ("text", "word")]
    if not fields and left is right:
        flaws = listed(
            f"{quoted(name)} ({_reason(name, left, left, False)})" for name in left.names
        )
        raise InputError(
            f"{left.where} has no column to compare rows by: {flaws}. Name one with "
            f"{option('fields')}."
        )
    # Numbers are enough, unless each table has texts that were not paired up.
    if not (words := words or ([] if all(alone) else fields[:1])):
        raise InputError(
            f"found no column of text that {left.where} ({listed(map(quoted, left.names))}) and "
            f"{right.where} ({listed(map(quoted, right.names))}) share. Pair some up with "
            f"{option('fields', 'LEFT=RIGHT')}."
        )
    # The main text stands for the record where there is only a plain string.
    main = min(
        words,
        key=lambda each: (
            kinds[each].fill < 0.8,
            kinds[each].is_category,
            kinds[each].is_code or not any(map(str.isalpha, "".join(kinds[each].values))),
        ),
    )
    return (main, *(each for each in fields if each != main))


def _reason(name: str, side: Side, other: Side, stated: bool) -> str:
    twin = next((own for own in other.names if plain(own) == plain(name)), None)
    if flaw := side.flaw(name) or (twin and other.flaw(twin)):
        return flaw
    if twin is None:
        return "not chosen" if stated else "on one side only"
    cells = [side.profile(side.names[name]), other.profile(other.names[twin])]
    return _CONSTANT if all(each.is_constant for each in cells) else "not chosen"
