import pytest

from pwim_keras.data.reader import read_pairs
from pwim_keras.errors import InputError

ROWS = [("It broke", "It is broken", "Hello all"), ("Where is it?", "I cannot find it", "Thanks")]
PAIRS = [pair for a, yes, no in ROWS for pair in [(a, yes, 1), (a, no, 0)]]


@pytest.mark.parametrize(
    "names",
    [("anchor", "positive", "negative"), ("Query", "pos", "neg"), ("sent0", "sent1", "hard_neg")],
)
def test_a_triplet_gives_two_pairs(save, triples, names):
    path = save([names, *ROWS])
    assert triples(path) == PAIRS
    assert read_pairs(path).task.kind == "binary"
    assert read_pairs(path, task="ranking").groups == [a for a, _, _ in PAIRS]


def test_lists_and_numbered_columns_give_a_pair_for_each_text(triples):
    rows = [
        {"anchor": "a", "positives": ["b", "c"], "negative_1": [], "negative_2": "d"},
        {"anchor": ["e", "f"], "positives": "g", "negative_1": None},
        {"anchor": "h", "positives": []},
    ]
    assert triples(rows) == [
        ("a", "b", 1),
        ("a", "c", 1),
        ("a", "d", 0),
        ("e", "g", 1),
        ("f", "g", 1),
    ]
    assert "Left out 1 unlabelled row: row 3." in read_pairs(rows).notes


@pytest.mark.parametrize("cell", [[{"text": "b"}], "['b', 'c']"])
def test_what_is_no_text_is_refused_by_row(cell):
    with pytest.raises(InputError, match="row 1: 'positive' is neither a text nor"):
        read_pairs([{"anchor": "a", "positive": cell, "negative": "d"}])


def test_counts_of_votes_are_no_triplets(triples):
    rows = [
        {"question": a, "answer": b, "positive": 5 * y, "negative": 5 - 5 * y, "ok": y}
        for a, b, y in PAIRS
    ]
    with pytest.raises(InputError, match="more than one column could be the label"):
        read_pairs(rows)
