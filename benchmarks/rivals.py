"""TF-IDF and Splink, each set up in one way for every table, with no labels."""

import logging
from contextlib import suppress
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn
from truths import Truth

from pwim_keras.blocking.nearest import ranks
from pwim_keras.evaluation.known import families_of_matches
from pwim_keras.matching.linkage import Edges, merged

_NEIGHBOURS, _THRESHOLD, _MOST_COLUMNS = 50, 0.5, 10


def tf_idf(truth: Truth) -> np.ndarray:
    """Of character 2- to 4-grams. Average linkage at 0.5, or each left row's best from 0.5."""
    texts = [table.drop(columns="id").agg(" ".join, axis=1) for table in truth.tables]
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), dtype=np.float32)
    vectorizer.fit(pd.concat(texts))
    a, b = (vectorizer.transform(own) for own in (texts[0], texts[-1]))
    found = sp_matmul_topn(a, b.T.tocsr(), 1 if truth.is_link else _NEIGHBOURS, _THRESHOLD).tocoo()
    pairs = np.stack([found.row, found.col])
    if truth.is_link:
        return pairs

    def cosines(some: np.ndarray) -> np.ndarray:
        return np.ravel(a[some[0]].multiply(a[some[1]]).sum(axis=1))

    own = pairs[0] < pairs[1]
    edges = Edges(pairs[:, own], found.data[own], np.ones(own.sum()))
    return merged(np.arange(a.shape[0]), edges, cosines, _THRESHOLD)


def splink(truth: Truth) -> np.ndarray | None:
    """Jaro-Winkler levels with term frequencies, trained by EM. It needs several columns."""
    import splink
    import splink.comparison_library as compare

    logging.getLogger("splink").setLevel(logging.ERROR)
    tables = [
        table.drop(columns="id").map(lambda cell: cell.strip().lower() or None)
        for table in truth.tables
    ]
    tables = [
        table.set_axis([f"c{at}" for at in range(table.shape[1])], axis=1) for table in tables
    ]
    every = pd.concat(tables)
    columns = list(every.nunique().sort_values(ascending=False).index[:_MOST_COLUMNS])
    if len(columns) < 2:
        return None

    def pairs_of(names: tuple[str, ...]) -> int:
        a, b = (table.value_counts(list(names)) for table in (tables[0], tables[-1]))
        return int((a * b).sum() if truth.is_link else (a * (a - 1)).sum() / 2)

    # Each column, or else pair of columns, on which not too many pairs agree.
    blocks = [(name,) for name in columns if pairs_of((name,)) < 30 * len(every)]
    rest = [name for name in columns if (name,) not in blocks]
    blocks += [own for own in combinations(rest, 2) if pairs_of(own) < 30 * len(every)]
    blocks = sorted((own for own in blocks if pairs_of(own)), key=pairs_of, reverse=True)
    comparisons = [
        compare.JaroWinklerAtThresholds(name, [0.92, 0.8]).configure(
            term_frequency_adjustments=True
        )
        for name in columns
    ]
    settings = splink.SettingsCreator(
        "link_only" if truth.is_link else "dedupe_only",
        comparisons,
        [splink.block_on(*own) for own in blocks],
    )
    database = splink.DuckDBAPI()
    sides = [
        database.register(table.assign(unique_id=range(len(table)), source_dataset=side))
        for table, side in zip(tables, "ab", strict=False)
    ]
    linker = splink.Linker(sides, settings, None)
    linker.training.estimate_probability_two_random_records_match(
        [splink.block_on(*own) for own in combinations(columns[:5], 3 if len(columns) > 5 else 2)],
        0.7,
    )
    linker.training.estimate_u_using_random_sampling(2e6, seed=0)
    for own in blocks[-3:]:
        with suppress(ValueError):  # on a small block, a probability can underflow
            linker.training.estimate_parameters_using_expectation_maximisation(
                splink.block_on(*own)
            )
    found = linker.inference.predict(0.5 if truth.is_link else 0.9).as_pandas_dataframe()
    pairs = found[["unique_id_l", "unique_id_r"]].to_numpy().T
    if truth.is_link:
        return pairs[:, ranks(pairs[0], found.match_weight.to_numpy()) == 0]
    return families_of_matches(pairs, len(every), None)[0]
