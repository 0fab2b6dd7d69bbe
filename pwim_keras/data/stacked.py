"""Labelled records one below the other, as Zingg keeps them: each has a cluster and its label."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from pwim_keras.data import vocabulary
from pwim_keras.data.columns import SAMPLE_ROWS
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.wide import twins
from pwim_keras.errors import InputError
from pwim_keras.tables.spelling import plain, value_key
from pwim_keras.tables.table import NumberedRow, Row, Table, cell_text
from pwim_keras.wording import option, quoted


def as_wide(table: Table, options: ReadOptions) -> Table:
    """A row for every two records of a cluster. Other tables stay."""
    names, sample = list(map(plain, table.columns)), table.peek(SAMPLE_ROWS)
    if options.text_a or options.text_b:
        return table
    if not table.named and len(names) > 4 and _is_stacked(sample, 0, 1):
        raise InputError(
            f"{table.name} looks like Zingg's training data, but does not name its fields. Add a "
            "first line such as z_cluster,z_isMatch,id,name,... If each row is a pair, give "
            f"{option('text_a')} and {option('text_b')}."
        )
    if {"zcluster", "zismatch"} <= {*names}:
        cluster, label = names.index("zcluster"), names.index("zismatch")
    else:
        cluster, label = (
            next((at for at, name in enumerate(names) if name in usual), -1)
            for usual in (vocabulary.CLUSTER_NAMES, vocabulary.LABEL_NAMES)
        )
        is_wide = twins(table.columns) or vocabulary.paired_names(table.columns)
        if min(cluster, label) < 0 or is_wide or not _is_stacked(sample, cluster, label):
            return table
    kept = [
        at
        for at, name in enumerate(table.columns)
        if at not in (cluster, label) and not name.startswith("z_")
    ]

    def rows() -> Iterator[NumberedRow]:
        clusters = defaultdict[str, list[NumberedRow]](list)
        for line, row in table.rows:
            clusters[cell_text(row[cluster]).strip()].append((line, row))
        for key, members in clusters.items():
            labels = {value_key(cell_text(row[label])) for _, row in members}
            if len(members) < 2 or len(labels) > 1 or not key:
                raise InputError(
                    f"{table.name}, {table.unit} {members[0][0]}: the cluster {quoted(key)} needs "
                    "a name, two or more rows, and the same label in each. Correct or remove it."
                )
            for (line, a), (_, b) in combinations(members, 2):
                verdict = "" if labels == {"2"} else a[label]  # Zingg's "not sure"
                yield line, [*(row[at] for row in (a, b) for at in kept), verdict]

    table.notes.append(f"Pairs: every two rows that share {table.title(cluster)}.")
    columns = [f"{side}_{table.columns[at]}" for side in ("left", "right") for at in kept]
    return replace(table, columns=[*columns, table.columns[label]], rows=rows(), header=None)


def _is_stacked(sample: Sequence[Row], cluster: int, label: int) -> bool:
    """Whether every cluster has several rows and says yes or no, the same in each."""
    labels = defaultdict[str, list[bool | None]](list)
    for row in sample:
        labels[cell_text(row[cluster])].append(vocabulary.as_yes_no(cell_text(row[label])))
    whole = list(labels.values())[: -1 if len(sample) == SAMPLE_ROWS else None]
    verdicts = {each[0] if len(each) > 1 and len(set(each)) == 1 else None for each in whole}
    return verdicts == {True, False}
