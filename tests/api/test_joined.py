import pickle

import numpy as np
import pytest
from scipy.special import expit, logit

import pwim_keras
from pwim_keras import runs
from pwim_keras.api.joined import LINE
from pwim_keras.api.joining import _line
from pwim_keras.fields.graph import FieldGraph
from tests.tiny import LEFT, RIGHT


@pytest.mark.parametrize(("knows", "share"), [(0, 0), (1, 1)])
def test_the_network_gets_the_say_that_it_earns(knows, share):
    random = np.random.default_rng(0)
    fields, network = random.normal(0, 2, (2, 3000))
    labels = random.random(3000) < expit(fields + knows * network)
    first, second, _ = _line(fields, network, labels * 1.0)
    assert second / first == pytest.approx(share, abs=0.15 * knows)


def test_a_joined_score_is_a_line_through_both_engines(records_folder):
    run = runs.open_run(records_folder)
    run.weights[LINE] = np.array([0.5, 0.25, -1])
    matcher = pickle.loads(pickle.dumps(pwim_keras.Matcher(pwim_keras.api.engines.opened(run))))
    a, b = (matcher._pool(own[:20], "rows").rows for own in (LEFT, RIGHT))
    own = FieldGraph.of_run(run), matcher._scorer.graph.network
    fields, network = (np.diff(each.logits(a, b)[0])[:, 0] for each in own)
    expected = 0.5 * fields + 0.25 * network - 1
    assert logit(matcher.score(a, b).astype(float)) == pytest.approx(expected, abs=0.01)
