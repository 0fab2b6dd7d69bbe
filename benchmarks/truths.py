"""Tables whose entities are known, each in a folder.

A folder has `rows.csv` and `truth.csv` (id, entity), or `left.csv`, `right.csv` and `truth.csv`
(left_id, right_id). With `pairs.csv` (left_id, right_id, label) in place of `truth.csv`, links are
judged on those pairs alone. tables.toml says where each table is from.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support

from pwim_keras.evaluation import known


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@dataclass
class Truth:
    files: list[Path]
    tables: list[pd.DataFrame]
    families: known.Families
    judged: pd.DataFrame | None = None

    @classmethod
    def of(cls, folder: Path) -> "Truth":
        is_one, is_judged = (folder / "rows.csv").exists(), (folder / "pairs.csv").exists()
        truth = read(folder / ("pairs.csv" if is_judged else "truth.csv"))
        files = [folder / f"{name}.csv" for name in (["rows"] if is_one else ["left", "right"])]
        tables = list(map(read, files))
        if is_one:
            family = pd.factorize(truth.set_index("id").entity[tables[0].id])[0]
            return cls(files, tables, (family, family))
        matches = _rows(tables, truth[truth.label == "1"] if is_judged else truth)
        families = known.families_of_matches(matches, *map(len, tables))
        return cls(files, tables, families, truth if is_judged else None)

    @property
    def is_link(self) -> bool:
        return len(self.tables) > 1

    def rows(self, pairs: pd.DataFrame) -> np.ndarray:
        return _rows(self.tables, pairs)

    def figures(self, result: np.ndarray) -> dict[str, float]:
        """Of each row's cluster, or of `(2, links)` rows."""
        if self.judged is not None:
            made = {*zip(*result.tolist(), strict=True)}
            found = [pair in made for pair in zip(*self.rows(self.judged).tolist(), strict=True)]
            figures = precision_recall_fscore_support(
                self.judged.label == "1", found, average="binary"
            )
            return dict(zip(("precision", "recall", "f1"), figures, strict=False))
        if self.is_link:
            return known.link_figures(self.families, *result)
        return known.cluster_figures(self.families[0], result)

    def of_output(self, out: pd.DataFrame) -> dict[str, float]:
        return self.figures(self.rows(out) if self.is_link else np.array(out.cluster, int))


def _rows(tables: list[pd.DataFrame], pairs: pd.DataFrame) -> np.ndarray:
    sides = ((tables[0], pairs.left_id), (tables[-1], pairs.right_id))
    return np.stack([pd.Index(table.id).get_indexer(ids) for table, ids in sides])
