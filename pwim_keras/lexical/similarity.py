"""How alike a few texts are. For many texts at once, see `grams.py`."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

_MAX_CHARACTERS = 2000
_WORD = re.compile(r"\w+")


def runs_of(items: Sequence[str], n: int) -> Iterator[tuple[str, ...]]:
    """The n-grams of a list of words, or of a string."""
    return zip(*(items[start:] for start in range(n)), strict=False)


def gram_sets(text: str) -> list[set]:
    """Its word 1- to 3-grams, and then its character 2- to 4-grams."""
    words = _WORD.findall(unicodedata.normalize("NFKC", text[:_MAX_CHARACTERS]).casefold())
    spaced = f" {' '.join(words)} "
    return [
        *({*runs_of(words, n)} for n in (1, 2, 3)),
        *({*runs_of(spaced, n)} for n in (2, 3, 4)),
    ]


def shares(a: set, b: set) -> list[float]:
    """What two sets have in common: of the first, of the second, and of both (Dice)."""
    shared, size_a, size_b = len(a & b), len(a) or 1, len(b) or 1
    return [shared / size_a, shared / size_b, 2 * shared / (size_a + size_b)]


def jaccard(a: set, b: set) -> float:
    return len(a & b) / (len(a | b) or 1)


def trigram_counts(texts: Iterable[str]) -> Counter:
    return Counter(gram for text in texts for gram in runs_of(f" {text.casefold()} ", 3))


def affinity(a: Counter, b: Counter) -> float:
    """Bhattacharyya's coefficient of two tallies: 1 if their shares are the same."""
    shared = sum(math.sqrt(count * b[key]) for key, count in a.items())
    return shared / math.sqrt(a.total() * b.total() or 1)
