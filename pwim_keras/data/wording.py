"""Pieces of a user's file, worded for a message."""

from collections.abc import Iterable, Sequence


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
