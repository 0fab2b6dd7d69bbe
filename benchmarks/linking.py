"""`link` on the whole Abt-Buy tables, beside TF-IDF and Splink.

    python benchmarks/linking.py half none suggested random baselines [--dev]

Labels come from half of the left rows, and figures from the other half. `half` trains on that
half's matches. `none` has no labels, and is measured on every row. `suggested` and `random` go on
from it with 300 labels, taken from the known matches: two rounds of `suggest`, or a draw from the
candidates. With --dev, the labelled half is halved again, and nothing is kept.
"""

import argparse
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.feature_extraction.text import TfidfVectorizer
from trials import cpu_seconds, run_cases, train

from pwim_keras import Matcher, runs
from pwim_keras.api.sources import Sources
from pwim_keras.blocking.nearest import TO_LINK, nearest
from pwim_keras.blocking.pool import Pool
from pwim_keras.data.corpora import corpus_files
from pwim_keras.data.given import as_texts
from pwim_keras.evaluation.decision import choose_threshold

_ROUNDS, _LABELS = 2, 300


@dataclass
class Catalogues:
    """`partner` has each left row's right row. `own` and `others` are left rows."""

    left: pd.DataFrame
    right: pd.DataFrame
    partner: np.ndarray
    own: np.ndarray
    others: np.ndarray

    def f1(self, a: np.ndarray, b: np.ndarray, rows: np.ndarray | None = None) -> float:
        rows = self.others if rows is None else rows
        asked = np.isin(a, rows)
        return 2 * np.sum(self.partner[a[asked]] == b[asked]) / (asked.sum() + len(rows))

    def ids(self, a: np.ndarray, b: np.ndarray) -> dict[str, list]:
        return {"left_id": list(self.left.id[a]), "right_id": list(self.right.id[b])}

    def candidates(self, run: Path) -> np.ndarray:
        fields = runs.open_run(run).vocabulary.fields
        left, right = (Pool(as_texts(table, "rows", fields)) for table in (self.left, self.right))
        a, b = nearest(left, right, TO_LINK).pairs
        rows, owners = left.expand(a)
        others, inner = right.expand(b[owners])
        return np.stack([rows[inner], others])

    def figures(self, run: Path, rows: np.ndarray | None = None) -> dict[str, float]:
        rows, link = self.others if rows is None else rows, Matcher.load(run).link
        a, b = self.candidates(run)
        result = {"cpu_seconds": cpu_seconds(run)}
        result["candidate_recall"] = np.isin(rows, a[self.partner[a] == b]).mean()
        for name, one_to_one in (("f1", False), ("one_to_one", True)):
            links = link(self.left, self.right, one_to_one=one_to_one)
            result[name] = self.f1(links.left, links.right, rows)
        return result


def catalogues(args: argparse.Namespace) -> Catalogues:
    files = corpus_files("abt-buy-whole", args.data_dir, print)
    read = partial(pd.read_csv, sep="|", dtype=str, keep_default_na=False)
    left, right, matches = (read(files[role]) for role in ("left", "right", "matches"))
    partner = pd.Index(right.id).get_indexer(matches.set_index("D1").D2[left.id])
    own, others = np.array_split(np.random.default_rng(0).permutation(len(left)), 2)
    own, others = np.array_split(own, 2) if args.dev else (own, others)
    return Catalogues(left, right, partner, np.sort(own), others)


def measure(args: argparse.Namespace, case: str, seed: int) -> dict[str, float]:
    tables = catalogues(args)

    def trained(name: str, **labels: object) -> Path:
        out = args.runs / f"abt-buy-{name}{'-dev' * (args.dev and name != 'none')}.{seed}"
        return train(out, Sources(left=tables.left, right=tables.right, **labels), seed=seed)[0].out

    def labelled(pairs: np.ndarray) -> dict[str, list]:
        return tables.ids(*pairs) | {"label": list(1 * (tables.partner[pairs[0]] == pairs[1]))}

    if case == "baselines":
        return baselines(tables)
    if case == "half":
        return tables.figures(
            trained(case, matches=tables.ids(tables.own, tables.partner[tables.own]))
        )
    run = trained("none")
    if case == "none":
        return tables.figures(run, tables.own if args.dev else np.arange(len(tables.left)))
    before, pairs = tables.figures(run)["f1"], np.zeros((2, 0), int)
    if case == "random":
        pairs = tables.candidates(run)
        pairs = np.random.default_rng(seed).permutation(pairs[:, np.isin(pairs[0], tables.own)], 1)
        run = trained(case, train=labelled(pairs[:, :_LABELS]))
    for turn in range(_ROUNDS * (case == "suggested")):
        done = zip(np.searchsorted(tables.own, pairs[0]), pairs[1], strict=True)
        offered = tables.left.iloc[tables.own], tables.right, _LABELS // _ROUNDS
        more = Matcher.load(run).suggest(*offered, skip=done)
        pairs = np.c_[pairs, np.stack([tables.own[more.left], more.right])]
        run = trained(f"{case}-{turn + 1}", train=labelled(pairs))
        print(f"After {pairs.shape[1]} labels: {tables.figures(run)}")
    return tables.figures(run) | {"without_labels": before}


def baselines(tables: Catalogues) -> dict[str, dict[str, float]]:
    texts = [table.name + " " + table.description for table in (tables.left, tables.right)]
    systems, result = {"Splink": splink_weights(tables)}, {}
    for name, sides in (
        ("TF-IDF", texts),
        ("TF-IDF of names", [tables.left.name, tables.right.name]),
    ):
        vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True)
        a, b = map(vectorizer.fit(pd.concat(sides)).transform, sides)
        systems[name] = (a @ b.T).toarray()
    for name, scores in systems.items():
        every, best, own = np.arange(len(scores)), scores.argmax(axis=1), tables.own
        levels = (scores.max(axis=1) - scores.min()) / np.ptp(scores)
        sure = levels >= choose_threshold(1.0 * (best == tables.partner)[own], levels[own], None)
        assigned = linear_sum_assignment(scores, maximize=True)
        result[name] = {
            "f1": tables.f1(every[sure], best[sure]),
            "one_to_one": tables.f1(*assigned),
            "every_row": {
                "f1": tables.f1(every, best, every),
                "one_to_one": tables.f1(*assigned, every),
            },
        }
    return result


def splink_weights(tables: Catalogues) -> np.ndarray:
    """Every pair's match weight, from the same matches, with words and codes cut out by hand."""
    import splink
    import splink.comparison_library as compare

    def prepared(table: pd.DataFrame, side: str) -> pd.DataFrame:
        name = table.name.str.lower()
        words = name.str.replace(r"[^\w ]", "", regex=True).str.split().map(set).map(sorted)
        codes = words.map(lambda own: [w for w in own if len(w) > 3 and not w.isalpha()] or None)
        columns = {"name": name, "brand": name.str.split().str[0], "words": words, "codes": codes}
        price = pd.to_numeric(table.price, errors="coerce")
        return pd.DataFrame(
            {"unique_id": range(len(table)), "source_dataset": side, "price": price, **columns}
        )

    near = {"sql_condition": "abs(price_l - price_r) < 0.3 * price_l"}
    unknown = {"sql_condition": "price_l is null or price_r is null", "is_null_level": True}
    comparisons = [
        compare.JaroWinklerAtThresholds("name", [0.9, 0.85, 0.8, 0.7]),
        compare.ExactMatch("brand"),
        compare.ArrayIntersectAtSizes("words", [7, 6, 5, 4, 3, 2]),
        compare.ArrayIntersectAtSizes("codes", [1]),
        compare.CustomComparison([unknown, near, {"sql_condition": "ELSE"}], "price"),
    ]
    database, own = splink.DuckDBAPI(), tables.own
    sides = [
        database.register(prepared(*each)) for each in ((tables.left, "a"), (tables.right, "b"))
    ]
    linker = splink.Linker(sides, splink.SettingsCreator("link_only", comparisons), None)
    labels = {"source_dataset_l": "a", "unique_id_l": own, "source_dataset_r": "b"}
    labels = pd.DataFrame(labels | {"unique_id_r": tables.partner[own], "clerical_match_score": 1})
    linker.training.estimate_u_using_random_sampling(2e6)
    linker.training.estimate_m_from_pairwise_labels(database.register(labels))
    found = linker.inference.predict().as_pandas_dataframe()
    return found.pivot(index="unique_id_l", columns="unique_id_r", values="match_weight").to_numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases", nargs="+", choices=["half", "none", "suggested", "random", "baselines"]
    )
    run_cases(parser, measure, "linking/{case}.{seed}")


if __name__ == "__main__":
    main()
