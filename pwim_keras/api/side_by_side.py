"""Pairs of rows, written as both ids and then both rows."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, zip_longest
from typing import Any

from pwim_keras.data.sheets import Listing
from pwim_keras.tables.spelling import plain
from pwim_keras.tables.writer import Writer, open_writer, output_like

_ROWS_AT_ONCE = 8192


def marked(mark: str, name: Any) -> str:
    # A column named id that does not hold the ids has to make way for them.
    return f"{mark}_{'own_' * (plain(str(name)) == 'id')}{name}"


class SideBySide:
    """`left_id, right_id, score`, the left row, the right row and `doubtful`.

    With `to_label`, the columns that a model reads on each side, it is a sheet for people: an empty
    `label`, each field beside its twin, and the ids last.
    """

    def __init__(
        self, left: Listing, right: Listing, to_label: Sequence[Sequence[int]] | None = None
    ) -> None:
        self._sides, self._is_sheet = (left, right), to_label is not None
        self._cells = [
            (side, at)
            for side, own in enumerate(self._sides)
            for at in range(len(own.table.columns))
            if at != own.id_column
        ]
        if to_label is not None:
            twins = [cell for pair in zip_longest(*to_label) for cell in enumerate(pair)]
            self._cells = [cell for cell in twins if cell in self._cells] or self._cells
        names = [
            marked(("left", "right")[side], self._sides[side].table.columns[at])
            for side, at in self._cells
        ]
        self.columns = self._arranged(["left_id", "right_id"], "doubtful", "score", "label", names)
        self.sizes = len(left.ids), len(right.ids)

    @contextmanager
    def writing(self, out: Any) -> Iterator[Writer]:
        with open_writer(out, output_like(self._sides[0].table, self.columns)) as writer:
            yield writer

    def write(self, writer: Writer, pairs: Iterable[tuple[int, int, Any, Any]]) -> None:
        """Each is two positions, of which one may be -1 for no row; a doubt; and a score."""
        rows = (self._row(*pair) for pair in pairs)
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            writer.write(some)

    def _row(self, left: int, right: int, doubt: Any, score: Any) -> list[Any]:
        own = list(zip(self._sides, (left, right), strict=True))
        rows = [side.row(at) if at >= 0 else None for side, at in own]
        cells = [None if (row := rows[side]) is None else row[at] for side, at in self._cells]
        return self._arranged(
            [side.ids[at] if at >= 0 else None for side, at in own], doubt, score, "", cells
        )

    def _arranged(self, ids: list[Any], doubt: Any, score: Any, label: str, cells: list) -> list:
        return [label, *cells, *ids] if self._is_sheet else [*ids, score, *cells, doubt]
