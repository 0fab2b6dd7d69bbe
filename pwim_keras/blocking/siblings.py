"""Look-alikes within one of two linked tables, which set a run's threshold for `dedupe`."""

import numpy as np

from pwim_keras.blocking.pool import Pool
from pwim_keras.evaluation.known import families_of_matches

_SIBLINGS, _WRONGLY_MERGED = 1500, 0.005


def siblings(left: Pool, right: Pool, matches: np.ndarray) -> tuple[list[str], list[str]]:
    """Near rows of one table that are known to differ, since they match different rows."""
    families, found = families_of_matches(matches, len(left), len(right)), []
    for pool, family, matched in zip((left, right), families, map(np.unique, matches), strict=True):
        asked = np.random.default_rng(0).permutation(matched)[:_SIBLINGS]
        (a, b), _ = pool.index.nearest(pool.grams[asked], 3)
        pairs = np.stack([asked[a], b])[:, np.isin(b, matched) & (family[asked[a]] != family[b])]
        found += [(pool.texts[one], pool.texts[other]) for one, other in pairs.T.tolist()]
    return [a for a, _ in found], [b for _, b in found]


def threshold_within(scores: np.ndarray, least: float) -> float:
    """For `dedupe` by a run on two tables, given the scores of `siblings`.

    Two rows of one table are written the same way, so they look more alike than it has ever seen.
    """
    top = np.quantile(scores, 1 - _WRONGLY_MERGED, method="higher") if len(scores) else 0
    return float(np.clip(np.nextafter(np.float32(top), np.float32(1)), least, 1))
