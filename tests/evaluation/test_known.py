import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pwim_keras.evaluation import known


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=12))
def test_cluster_figures_are_those_of_listing_every_pair(rows):
    same = np.array([np.equal(*two) for two in itertools.combinations(rows, 2)]).reshape(-1, 2)
    figures, right = known.cluster_figures(*np.array(rows).T), same.all(axis=1).sum()
    assert figures["recall"] == pytest.approx(right / max(same[:, 0].sum(), 1))
    assert figures["precision"] == pytest.approx(right / max(same[:, 1].sum(), 1))


def test_link_and_routing_figures_worked_by_hand():
    families = known.families_of_matches(np.array([[0, 1, 1], [2, 0, 1]]), 4, 3)
    links = known.link_figures(families, np.array([0, 3]), np.array([2, 2]))
    assert links == pytest.approx({"precision": 1 / 2, "recall": 1 / 3, "f1": 2 / 5})
    routed = known.routing_figures(families, np.array([2, -1, -1, 0]))
    assert routed == pytest.approx({"accuracy": 0.5, "precision": 0.5, "recall": 0.5, "f1": 0.5})
