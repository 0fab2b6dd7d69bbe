"""Generated tables as the model meets them: read, counted, sampled and compared."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from scipy import special

from pwim_keras import atomic
from pwim_keras.blocking.pool import Pool
from pwim_keras.data.fingerprints import digest
from pwim_keras.data.records import record_of_cells
from pwim_keras.fields import adapting
from pwim_keras.fields.agreement import weighed
from pwim_keras.fields.counting import survey
from pwim_keras.fields.facts import Facts
from pwim_keras.fields.graph import FieldGraph
from pwim_keras.fields.model import FieldNetwork
from pwim_keras.fields.sampling import Sample, sampled
from pwim_keras.fields.signals import with_signals
from pwim_keras.fields.tracing import traced_once
from pwim_keras.runs import Arrays
from start.contacts import contacts
from start.generated import generated, handful
from start.grids import Families
from start.kin import Indexed, Lots
from start.rows import Generated, partly_garbled
from start.schemas import of_any_schema

# Of most tables only some rows are compared. The decision needs all of a row's rivals.
_ASKED, _WHOLE_UP_TO, _KEPT = 110, 4000, 240
# One table in so many has so many rows.
_LARGE = {2500: 40_000, 300: 8_000, 24: 2_500}
_weighed = traced_once(weighed)


class _Wanted(NamedTuple):
    made: Generated
    may_be_whole: bool
    asked: int = _ASKED
    is_named: bool = True


@dataclass
class Table:
    facts: Facts
    sample: Sample
    labels: np.ndarray
    copies: list[np.ndarray]
    is_named: bool

    @property
    def is_whole(self) -> bool:
        return len(self.sample.nearest[0]) == len(self.copies[0])


@dataclass
class Scored:
    """A whole table's pairs. Those that are not `is_near` were drawn at random."""

    pairs: np.ndarray
    odds: np.ndarray
    labels: np.ndarray
    is_near: np.ndarray
    copies: list[np.ndarray]


def prepare(weights: Arrays, seeds: range, folder: Path) -> list[Path]:
    """A file for each table that has rows enough. One that is there already is kept."""
    graph, files = _with(weights), []
    spelling = b"".join(each.tobytes() for each in graph.network.spelling.get_weights())
    for wanted in (each for seed in seeds for each in _tables(seed)):
        file = folder / digest(spelling, [repr(wanted.made)])
        if not file.exists() and (table := _prepared(graph, wanted)):
            with atomic.replacing(file) as partial:
                partial.write_bytes(pickle.dumps(table))
        files += [file] * file.exists()
    return files


def _tables(seed: int) -> Iterator[_Wanted]:
    """One of a named world, one of none, and now and then one that the judges find hard."""
    share = np.random.default_rng(seed).random()
    size = round(3 * 10**share if seed % 14 == 5 else 40 * 20**share**0.8)
    large = next((own for every, own in _LARGE.items() if seed % every == 7), size)
    made = generated(seed, large)
    yield _Wanted(partly_garbled(made, Random(seed)) if seed % 19 == 0 else made, seed % 3 == 0)
    # Few rows may repeat there, and the sample has to meet some.
    yield _Wanted(of_any_schema(seed, round(50 * 12**share)), seed % 4 == 0, 2 * _ASKED, False)
    if seed % 8 == 3:
        yield _Wanted(contacts(seed, round(100 * 15**share)), seed % 24 == 3)
    if seed % 12 == 6:
        yield _Wanted(of_any_schema(-seed, round(50 * 12**share), True), False)
    if seed % 10 == 0:
        yield _Wanted(generated(seed, size, Families), seed % 20 == 0)
    if seed % 18 == 2:
        yield _Wanted(generated(seed, size, Lots), seed % 54 == 2)
    if seed % 36 == 4:
        yield _Wanted(generated(seed, 3 * size, Indexed), False)
    if seed % 3 == 1:
        yield _Wanted(handful(seed), True)


def _prepared(graph: FieldGraph, wanted: _Wanted) -> Table | None:
    made, may_be_whole, asked, is_named = wanted
    pools = [Pool(list(map(record_of_cells, rows))) for rows in made.rows]
    if not min(map(len, pools)) or sum(map(len, pools)) < 2:
        return None
    rows, fields = len(pools[0]), len(made.rows[0][0])
    _, grams = survey(graph, [text for own in pools for text in own.texts], np.ones(fields, bool))
    pools[0].grams, pools[-1].grams = grams[:rows], grams[-len(pools[-1]) :]
    is_whole = may_be_whole and rows * (fields + 3) < _WHOLE_UP_TO
    asked = rows if is_whole else min(rows, asked * (3 if rows > 2000 else 1))
    sample = sampled(graph, pools[0], pools[-1], max(asked, 30))
    entities = [
        np.array(own)[pool.chosen_rows] for own, pool in zip(made.entities, pools, strict=True)
    ]
    labels = entities[0][sample.pairs[0]] == entities[-1][sample.pairs[1]]
    found = sample.found._replace(cells=sample.found.cells.astype(np.float16))  # to save room
    copies = [own.copies for own in pools]
    return Table(graph.facts, replace(sample, found=found), labels, copies, is_named)


def examples(weights: Arrays, files: list[Path], stage: int) -> list[Arrays]:
    """For a judge. In stage 0 the facts come from the truth, and later from its own verdicts."""
    graph, parts = _with(weights), []
    for table, random in map(_opened, files):
        graph.facts = with_signals(table.facts, table.sample)
        odds = np.where(table.labels, 2, -4) + random.normal(0, 2, len(table.labels))
        if stage:
            adapting.adapt(graph, table.sample, random.choice([0, 1, 1, 3]))
            odds = graph.verdict(table.sample.found).log_odds
        # Often from verdicts that were too strict or too lenient, so that it learns to recover.
        fault = random.normal(0, 4) * (random.random() < 0.3)
        graph.facts = adapting.estimated(graph.facts, table.sample, special.expit(odds + fault))
        parts.append(_some(graph, table, odds, random))
        if random.random() < 0.5:  # so that it can begin on a table of which nothing is known
            adapting.adapt(graph, table.sample, 0)
            parts.append(_some(graph, table, odds, random))
    return parts


def scored(weights: Arrays, files: list[Path]) -> list[Scored]:
    graph, found = _with(weights), []
    for table, _ in map(_opened, files):
        if table.is_whole:
            graph.facts, sample = table.facts, table.sample
            adapting.adapt(graph, sample)
            odds = graph.verdict(sample.found).log_odds
            found.append(Scored(sample.pairs, odds, table.labels, sample.is_near, table.copies))
    return found


def _some(graph: FieldGraph, table: Table, odds: np.ndarray, random: np.random.Generator) -> Arrays:
    # Clear non-matches are thinned out, and weigh more for it.
    doubt = special.expit(odds + 3)
    share = np.clip(np.maximum(doubt, table.labels), 0.06, 1)
    thinning = min(_KEPT / share.sum(), 1)
    kept = random.random(len(share)) < share * thinning
    some = table.sample.found.part(kept, np.ones(len(table.facts.kinds), bool))
    inputs = _weighed(some, graph.facts)
    # A table with few matches counts as much as one with many, or nearly.
    weights = np.sqrt(100 / (thinning * table.labels.sum() + 30)) / share[kept]
    return {
        "cells": inputs.cells.numpy().astype(np.float16),
        "sizes": np.bincount(some.pair, minlength=kept.sum()),
        "pairs": inputs.pairs.numpy(),
        "labels": table.labels[kept].astype(np.float32),
        "weights": weights.astype(np.float32),
        "is_named": np.full(kept.sum(), table.is_named),
    }


def _opened(file: Path) -> tuple[Table, np.random.Generator]:
    table = pickle.loads(file.read_bytes())
    found = table.sample.found._replace(cells=table.sample.found.cells.astype(np.float32))
    random = np.random.default_rng(list(file.name.encode()))
    return replace(table, sample=replace(table.sample, found=found)), random


def _with(weights: Arrays) -> FieldGraph:
    graph = _graph()
    graph.network.set_weights([*weights.values()])
    return graph


@cache
def _graph() -> FieldGraph:
    """One for each process, so that it is traced once."""
    return FieldGraph(FieldNetwork.untrained())
