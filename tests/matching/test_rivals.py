import numpy as np
import pytest
from scipy import special

from pwim_keras import runs
from pwim_keras.fields.model import START
from pwim_keras.matching.rivals import Rivals
from start.decision import decision_network

WEIGHTS = [own for name, own in runs.read_arrays(START).items() if name.startswith(runs.DECIDER)]


def weighed(pairs, odds, *sizes):
    return Rivals(pairs, odds, [np.ones(size) for size in sizes]).weighed(pairs, odds, WEIGHTS)


def test_numpy_gives_what_keras_learned_whichever_way_the_rows_are_numbered():
    random = np.random.default_rng(0)
    pairs = np.stack(np.triu_indices(30, 1))[:, random.random(435) < 0.3]
    odds = random.uniform(-9, 9, pairs.shape[1])
    features = Rivals(pairs, odds, [np.ones(30)]).features(pairs, odds)
    (network := decision_network(features.shape[1])).set_weights(WEIGHTS)
    likely = np.zeros((30, 30))
    likely[*pairs] = likely[*pairs[::-1]] = special.expit(odds)
    likely[likely < np.sort(likely)[:, -12, None]] = 0
    highest = odds + 0.8 + np.log1p((likely @ likely.T)[*pairs])
    expected = np.minimum(network(features).numpy(), highest)
    assert weighed(pairs, odds, 30) == pytest.approx(expected, abs=1e-3)
    renamed = np.sort(random.permutation(30)[pairs], axis=0)
    assert weighed(renamed, odds, 30) == pytest.approx(weighed(pairs, odds, 30), abs=1e-3)


def test_where_rows_have_one_partner_a_rival_counts_against_a_pair():
    rows = np.arange(200)
    pairs = np.c_[[rows, rows], [rows, (rows + 1) % 200]]
    odds = np.r_[np.full(200, 8.0), np.full(200, -7.0)]
    odds[[10, 250]] = 0.5  # the best of both its rows; and a row's second, which is taken
    alone, second = weighed(pairs, odds, 200, 200)[[10, 250]]
    assert second < -1 < 1 < alone
