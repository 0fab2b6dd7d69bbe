"""What a caller expects of a table, which helps to tell its header from its rows."""

from collections.abc import Sequence

from pwim_keras.tables.spelling import plain, words_of

USUAL_NAMES = {"id", "name", "title", "text", "description", "category", "subject", "message"}
USUAL_NAMES |= {"comment", "body", "content", "address"}
# These could be values too, so one of them alone makes no header.
KNOWN_NAMES = USUAL_NAMES | {"email", "phone", "city", "town"}
KNOWN_NAMES |= {"cluster", "clustersize", "score", "label", "leftid", "rightid"}
BOOLEANS = ("yes", "no", "true", "false")


class Hints:
    """These suit any table. A caller that knows its own names and values overrides them.

    Args:
        stated: The columns that the user asked for, by name or number.
    """

    def __init__(self, *stated: str | int | None) -> None:
        self.stated = {plain(c) for c in stated if isinstance(c, str) and not c.isdecimal()}
        self.numbered = any(str(column).isdecimal() for column in stated)

    def is_header(self, cells: Sequence[str]) -> bool:
        """Whether a row is surely the header, wherever it stands."""
        return sum(plain(cell[:40]) in KNOWN_NAMES for cell in cells) > 1

    def is_familiar(self, names: Sequence[str]) -> bool:
        """Whether one of these is a usual name for a column, such as "Given name" or "text_a"."""
        return any(
            not USUAL_NAMES.isdisjoint(words[-1:] if " " in name else words)
            for name in names
            if len(words := words_of(name)) < 4 and plain(name).isalpha()
        )

    def is_choice(self, cell: str) -> bool:
        """Whether a cell is one of a known set of answers."""
        return plain(cell) in BOOLEANS

    def is_value(self, cell: str, below: Sequence[str]) -> bool:
        """Whether a cell that reads like a name is one more of the values below it."""
        return False
