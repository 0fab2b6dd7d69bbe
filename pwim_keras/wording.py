"""Pieces of messages: a user's text, counts, and the names of options."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from pwim_keras.errors import PwimError

# A password may hold any character, and a path has lost one of its two slashes.
_PASSWORD = r"(\w://?[^\s:/]*:)(?:(?!\d+/).*|\S*)(?=@)|([?&]password=)[^&#\n]*"


def quoted(text: str, limit: int = 40) -> str:
    """In quotes, shortened, and with control characters spelled out."""
    return repr(text if len(text) <= limit else text[: limit - 1] + "…")


def listed(items: Iterable[str], limit: int = 12) -> str:
    names = list(items)
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def cut_note(count: int, noun: str, max_tokens: int | None = None) -> str:
    limit = "what the model reads" if max_tokens is None else f"{max_tokens} tokens a text"
    return f"Cut {counted(count, noun)} to {limit}."


def places(unit: str, numbers: Sequence[int]) -> str:
    """Such as "line 4" or "rows 2, 7, 9"."""
    return f"{unit}{'' if len(numbers) == 1 else 's'} {listed(map(str, numbers), 8)}"


def without_passwords(text: str) -> str:
    return re.sub(_PASSWORD, r"\1\2***", text)


def lacking_extra(what: str, extra: str) -> PwimError:
    return PwimError(
        f"{what} needs the extra `{extra}`. In a clone of pwim-keras, run: pip install '.[{extra}]'"
    )


def _keyword(name: str, value: object) -> str:
    if name == "import":
        return "an import"
    return f"{name}=" if value is None else f"{name}={value!r}"


_spell: Callable[[str, object], str] = _keyword


def option(name: str, value: object = None) -> str:
    """How the user gives this option: as a keyword, unless the command line says otherwise."""
    return _spell(name, value)


@contextmanager
def spelling_options(spell: Callable[[str, object], str]) -> Iterator[None]:
    # Not a context variable, which other threads would not see.
    global _spell
    before, _spell = _spell, spell
    try:
        yield
    finally:
        _spell = before
