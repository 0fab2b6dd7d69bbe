"""One name or value, in the many ways that people type it."""

import math
import re
import unicodedata
from functools import lru_cache

_MISSING = re.compile(r"[-–—?.]*|n/?a|nan|null|<na>|#n/a|\\n", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")


def plain(name: str) -> str:
    """A name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def words_of(name: str) -> list[str]:
    """The same for "lead_time", "Lead time" and "leadTime"."""
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_missing(text: str) -> bool:
    return _MISSING.fullmatch(text.strip()) is not None


def as_number(text: str) -> float | None:
    text = text.strip()
    if len(text) > 50:
        return None
    text = unicodedata.normalize("NFKC", text).replace("−", "-").removeprefix("'")
    text = text.removesuffix("%").rstrip()
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text.replace(",", "."))
    return number if math.isfinite(number) else None


@lru_cache(maxsize=4096)
def value_key(text: str) -> str:
    """The same for every spelling of one value: "1" and "1.0", "Not sure" and "not_sure"."""
    if (number := as_number(text)) is not None:
        return repr(number + 0.0).removesuffix(".0")
    folded = unicodedata.normalize("NFKC", text).casefold()
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", " ", folded).strip()
