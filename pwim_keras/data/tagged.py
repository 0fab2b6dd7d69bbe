"""Lines of `record ⇥ record ⇥ label`, each record `COL name VAL value ...`, as tables and ids."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

_TAG = re.compile(r"COL (\S+) VAL ")


def reshape(splits: Mapping[str, str]) -> dict[str, str]:
    """CSV files by name. Equal records share an id, numbered as first met."""
    tables: list[dict[tuple[str, ...], int]] = [{}, {}]
    files, names = {}, []
    for split, text in splits.items():
        rows = []
        for line in filter(None, text.split("\n")):
            *records, label = line.split("\t")
            ids = []
            for table, record in zip(tables, records, strict=False):
                parts = _TAG.split(record)
                names = parts[1::2]
                ids.append(table.setdefault(tuple(map(str.strip, parts[2::2])), len(table)))
            rows.append([*ids, label.strip()])
        files[f"{split}.csv"] = _csv([["ltable_id", "rtable_id", "label"], *rows])
    for letter, table in zip("AB", tables, strict=True):
        files[f"table{letter}.csv"] = _csv(
            [["id", *names], *([at, *row] for row, at in table.items())]
        )
    return files


def _csv(rows: Iterable[Sequence[object]]) -> str:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue()
