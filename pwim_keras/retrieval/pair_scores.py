"""Scoring a job's candidate pairs, from where an earlier attempt stopped."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pwim_keras import runs
from pwim_keras.data.fingerprints import digest
from pwim_keras.errors import InputError
from pwim_keras.progress import Progress, duration
from pwim_keras.retrieval.score_store import open_store
from pwim_keras.wording import cut_note

if TYPE_CHECKING:
    from pwim_keras.inference.scorer import Scorer

# Both shape what is stored, so both are part of a job's name.
_PAIRS_AT_ONCE, _CANDIDATE_RULES = 8192, 1
_TIMED_PAIRS = 512


@dataclass(frozen=True)
class PairScorer:
    """A run, and where its scores and its progress go.

    Attributes:
        scorer: Called only if there is something to score, since it may import TensorFlow.
        store: The file that keeps the scores, if any.
    """

    run: runs.Run
    scorer: Callable[[], "Scorer"]
    store: str | Path | None = None
    progress: Progress = field(default_factory=Progress)

    def __post_init__(self) -> None:
        if self.run.record.task.kind == "classes":
            raise InputError(
                f"{self.run.path} predicts classes, so it has no score for a match. Train a run "
                "on yes/no or similarity labels."
            )

    def scores(
        self, texts: Sequence[str], request: str, most: int, find: Callable[[], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `(2, pairs)` positions that `find` gives, about `most` at most, and their scores.

        `request` has to name everything besides the texts that `find` depends on.
        """
        job = self._job(texts, request)
        with open_store(self.store) as store:
            if (kept := store.get(job, "pairs")) is None:
                self._estimate(texts, most)
                kept = find().astype("<i4").tobytes()
                store.put(job, "pairs", kept)
            pairs = np.frombuffer(kept, "<i4").reshape(2, -1)
            scores = np.full(pairs.shape[1], np.nan, np.float32)
            starts = range(0, len(scores), _PAIRS_AT_ONCE)
            for start in starts:
                if (kept := store.get(job, f"scores {start}")) is not None:
                    scores[start : start + _PAIRS_AT_ONCE] = np.frombuffer(kept, "<f4")
            if done := int(np.isfinite(scores).sum()):
                self.progress.note(f"{self.store} has {done:,} of the {len(scores):,} scores.")
            if done == len(scores):
                return pairs, scores

            score = self._prepare(texts, np.unique(pairs[:, np.isnan(scores)]))
            self.progress.advance("Scoring pairs", done, len(scores))
            for start in starts:
                block = slice(start, start + _PAIRS_AT_ONCE)
                if np.isnan(scores[start]):
                    scores[block] = score(pairs[:, block])
                    store.put(job, f"scores {start}", scores[block].astype("<f4").tobytes())
                    done += len(scores[block])
                    self.progress.advance("Scoring pairs", done, len(scores))
            return pairs, scores

    def _prepare(
        self, texts: Sequence[str], needed: np.ndarray
    ) -> Callable[[np.ndarray], np.ndarray]:
        scorer = self.scorer()
        from pwim_keras.inference.encoded_texts import EncodedTexts

        encoded = EncodedTexts(scorer, [texts[place] for place in needed], self.progress)
        if encoded.cut:
            self.progress.note(cut_note(encoded.cut, "text", scorer.config.max_tokens))

        def score(pairs: np.ndarray) -> np.ndarray:
            logits = encoded.logits(np.searchsorted(needed, pairs))
            return self.run.decision.apply(scorer.task, logits).score

        return score

    def _estimate(self, texts: Sequence[str], most: int) -> None:
        if most < 10 * _PAIRS_AT_ONCE:
            return
        # Few texts in many pairs, as in the job itself.
        random = np.random.default_rng(0)
        rows = random.choice(random.integers(len(texts), size=64), (2, _TIMED_PAIRS))
        a, b = ([texts[row] for row in side] for side in rows)
        scorer = self.scorer()
        scorer.logits(a[:1], b[:1])  # the first call traces the graph
        started = time.monotonic()
        scorer.logits(a, b)
        seconds = (time.monotonic() - started) * most / _TIMED_PAIRS
        self.progress.note(f"Up to {most:,} pairs to score: at most about {duration(seconds)}.")

    def _job(self, texts: Sequence[str], request: str) -> str:
        run = self.run
        model = f"{run.record.config.to_toml()} {run.record.vocabulary_sha256} {run.decision}"
        settings = f"{_PAIRS_AT_ONCE} {_CANDIDATE_RULES} {request} {model}".encode()
        weights = (run.weights[name].tobytes() for name in sorted(run.weights))
        return digest(b"".join([settings, *weights]), texts)
