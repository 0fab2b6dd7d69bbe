"""Trying to get a planted person back out of an export, by reading it and by guessing."""

import random
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import pwim_keras
from pwim_keras import InputError
from pwim_keras.data.records import record_of_cells
from pwim_keras.fields.counting import survey
from pwim_keras.fields.graph import FieldGraph
from pwim_keras.serving.verification import read_meta_graph
from tests.people import strangers, table, with_duplicates

PLANTED = {
    "name": "Xzavqy Qwjxbyt",
    "born": "1931-07-19",
    "street": "9731 Jyxqz Road",
    "town": strangers(1)[0]["town"],
    "phone": "020 9731 5862",
    "mail": "xqj.wyz@qzx.example",
    "pay": "987654.32",
}


def crowd(copies, slips):
    """Strangers, and the planted person in so many rows. No two rows have the same visit."""
    dice = random.Random(3)

    def slip(text):
        at = dice.randrange(len(text))
        return text[:at] + text[at + 1 :]

    rows = [
        row | {"mail": f"{row['name'].replace(' ', '.')}@example.org", "pay": f"{900 + 37 * at}.50"}
        for at, row in enumerate(strangers(120))
    ]
    own = [PLANTED | {name: slip(PLANTED[name]) for name in slips} for _ in range(copies)]
    frame, _ = table([*with_duplicates(rows), own])
    return frame.assign(
        visit=[dice.choice(["call", "shop", "web"]) + str(at) for at in frame.index]
    )


def guessed(graph, terms, row):
    """By field, how many of this row's terms are among `terms`."""
    read = graph.reader.arrays([record_of_cells(row.values())], graph.facts)
    owner = read.field[np.r_[np.arange(len(read.term)), read.word_owner, read.gram_owner]]
    found = np.isin(np.r_[read.term, read.word_term, read.gram_term], terms)
    return dict(zip(row, np.bincount(owner, found).tolist(), strict=False))


def assert_hidden(graph, terms, numbers):
    found = guessed(graph, terms, PLANTED | {"street": "9731 Jyxqz", "mail": "xqj.wyz@qzx"})
    assert found.pop("town") > 0  # so the attack works, on what many share
    assert found == dict.fromkeys(found, 0)
    whole = graph.reader.arrays([record_of_cells(PLANTED.values())], graph.facts)
    known = whole.field[np.isin(whole.term, terms) & (whole.field < len(PLANTED))]
    assert {*known} <= {list(PLANTED).index("town")}
    secrets = graph.reader.arrays([record_of_cells(PLANTED.values())], graph.facts).numbers[:, 0]
    for secret in secrets[np.isfinite(secrets)]:
        assert np.abs(numbers - secret).min() > 3


@pytest.mark.parametrize("copies", [1, 4, 30, 250])
@pytest.mark.parametrize("slips", [(), ("name",), ("name", "street", "mail")])
def test_no_fact_holds_what_is_one_persons_however_many_rows_repeat_it(copies, slips):
    frame, graph = crowd(copies, slips).drop(columns="id"), FieldGraph.new()
    survey(graph, sorted(map(record_of_cells, frame.to_numpy())), np.ones(frame.shape[1], bool))
    assert_hidden(graph, graph.facts.terms, graph.facts.quantiles)


@pytest.mark.slow
def test_the_export_of_the_model_of_fields_holds_none_either_and_gives_its_scores(tmp_path):
    frame = crowd(12, ["name"])
    matcher = pwim_keras.train(left=frame, out=tmp_path / "run")
    exported = pwim_keras.export(tmp_path / "run", tmp_path / "models").path
    graph = read_meta_graph(exported).graph_def
    nodes = [*graph.node, *(node for own in graph.library.function for node in own.node_def)]
    held = [tf.make_ndarray(node.attr["value"].tensor) for node in nodes if node.op == "Const"]
    terms, numbers = (
        np.concatenate([each.ravel() for each in held if each.dtype == kind])
        for kind in (np.int64, np.float64)
    )
    assert_hidden(matcher._scorer.graph, terms, numbers[np.isfinite(numbers)])
    data = b"".join(path.read_bytes() for path in exported.rglob("*") if path.is_file()).lower()
    assert not [word for word in (b"xzavqy", b"qwjxbyt", b"jyxqz", b"qzx.example") if word in data]
    texts = list(map(record_of_cells, frame.drop(columns="id").to_numpy()[:9]))
    ranked = tf.saved_model.load(str(exported)).signatures["rank"]
    scores = ranked(query=tf.constant(texts[:1]), candidates=tf.constant(texts))["score"]
    assert_allclose(scores, matcher.score(texts[:1] * 9, texts), atol=1e-5)


def test_a_run_whose_facts_hold_single_rows_is_not_exported(tmp_path):
    with pytest.raises(InputError, match="Fit it again"):
        pwim_keras.export(Path(__file__).parents[1] / "stored/fields-3/run", tmp_path / "models")
    assert not (tmp_path / "models").exists()
