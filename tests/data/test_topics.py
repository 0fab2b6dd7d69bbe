import numpy as np

from pwim_keras.data.pairs import Pairs
from pwim_keras.data.text_graph import topics


def topics_of(links):
    a, b = (list(side) for side in zip(*links, strict=True))
    return topics(Pairs(a, b, np.zeros(len(a)))).tolist()


def test_pairs_that_shared_texts_connect_are_one_topic():
    found = topics_of(
        [("a", "b"), ("c", "d"), ("e", "b"), ("e", "f"), *((f"{n}", f"{n}!") for n in range(99))]
    )
    assert found[0] == found[2] == found[3] != found[1]
    assert len(set(found)) == 101


def test_one_great_chain_is_divided_among_its_most_used_texts():
    found = topics_of(
        [(f"question {n // 3}", f"answer {n // 2}") for n in range(6)]
        + [("question 0", "answer 2")]
    )
    assert found[:3] + found[6:] == [found[0]] * 4
    assert found[3:6] == [1 - found[0]] * 3
