from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import logit

from pwim_keras import runs
from pwim_keras.evaluation.decision import Decision
from pwim_keras.inference.loaded import Loaded
from pwim_keras.progress import Quiet
from pwim_keras.retrieval.pair_scores import Setup


@pytest.fixture
def scripted(run_folder):
    """A setup whose network is `score(a, b)`. Its `loaded.scored` counts each block's pairs."""

    def scripted(score, best_only=False, **settings):
        def score_rows(texts, pairs):
            loaded.scored.append(pairs.shape[1])
            yes = logit([score(texts[a], texts[b]) for a, b in pairs.T.tolist()])
            return {"logits": np.stack([0 * yes, yes], axis=1), "cut": np.zeros(len(yes), bool)}

        run = runs.open_run(run_folder)
        run.record.config, run.record.best_only = run.record.config.replace(**settings), best_only
        loaded = Loaded(run, SimpleNamespace(score_rows=score_rows))
        loaded.decision, loaded.scored = Decision(1.0, np.zeros(2), 0.5), []
        return Setup(loaded, Quiet())

    return scripted
