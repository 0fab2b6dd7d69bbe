"""A trained run, loaded: strings in, scores out."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from pwim_keras import runs
from pwim_keras.config import Config
from pwim_keras.data.pairs import Pairs, as_texts, paired_texts
from pwim_keras.data.reader import read_pairs
from pwim_keras.data.task import Task
from pwim_keras.evaluation.metrics import measure
from pwim_keras.evaluation.predictions import Predictions
from pwim_keras.inference.explanation import Explanation, explain
from pwim_keras.inference.neighbours import neighbours
from pwim_keras.inference.scorer import Scorer
from pwim_keras.retrieval import grouping, ranking
from pwim_keras.retrieval.grouping import Clusters
from pwim_keras.retrieval.pair_scores import PairScorer
from pwim_keras.retrieval.ranking import Match


class Matcher:
    """Scores pairs of raw texts. Get one from `Matcher.load` or `pwim_keras.train`.

    Example:

    >>> matcher = Matcher.load("runs/tickets")  # doctest: +SKIP
    >>> matcher.score(["cant log in"], ["Login fails!"])  # doctest: +SKIP
    array([0.93], dtype=float32)
    """

    def __init__(self, run: runs.Run, scorer: Scorer) -> None:
        self._run, self._scorer = run, scorer

    @classmethod
    def load(cls, path: str | Path) -> "Matcher":
        """Open a run folder. Raises `InputError` if it is missing, damaged or too new."""
        run = runs.open_run(path)
        return cls(run, Scorer.of_run(run))

    @property
    def config(self) -> Config:
        return self._run.record.config

    @property
    def task(self) -> Task:
        return self._run.record.task

    @property
    def threshold(self) -> float | None:
        """The score from which a yes/no label is 1, chosen on dev pairs. None for other tasks."""
        return self._run.decision.threshold if self.task.yes_no else None

    @property
    def metrics(self) -> dict[str, dict[str, dict[str, Any]]]:
        """The figures from the end of training, such as `metrics["dev"]["model"]["max_f1"]`."""
        return self._run.record.metrics

    def score(self, texts_a: Iterable[str], texts_b: Iterable[str]) -> np.ndarray:
        """One float a pair: for yes/no tasks, the probability of yes. See `Predictions`."""
        return self.predict(texts_a, texts_b).score

    def predict(self, texts_a: Iterable[str], texts_b: Iterable[str]) -> Predictions:
        """Each pair's score and label, its probabilities, and whether a text was cut."""
        logits, cut = self._scorer.logits(*paired_texts(texts_a, texts_b))
        return self._run.decision.apply(self.task, logits, cut)

    def evaluate(self, pairs: Pairs | Any) -> dict[str, Any]:
        """The task's figures on labelled pairs, or on anything that `read_pairs` takes.

        `f1`, `precision`, `recall` and `accuracy` use the run's own threshold.
        """
        pairs = pairs if isinstance(pairs, Pairs) else read_pairs(pairs, like=self.task)
        pairs = pairs.in_terms_of(self.task)
        predictions = self.predict(pairs.text_a, pairs.text_b)
        return measure(pairs, predictions) | {"cut": int(predictions.cut.sum())}

    def explain(self, text_a: str, text_b: str) -> Explanation:
        """Which words of a pair are aligned, and what removing each would do to the score."""
        return explain(self._scorer, self._run.decision, *as_texts([text_a, text_b], "the pair"))

    def neighbours(self, words: Iterable[str], k: int = 10) -> dict[str, list[tuple[str, float]]]:
        """For each word, seen or not, the `k` nearest training words with their cosines."""
        return neighbours(self._scorer, self._run.vocabulary, as_texts(words, "words"), k)

    def rank(
        self,
        query: str,
        candidates: Iterable[str],
        k: int = ranking.BEST,
        *,
        shortlist: int = ranking.SHORTLIST,
    ) -> list[Match]:
        """The `k` candidates that match `query` best, best first.

        Of more than `shortlist` distinct candidates, only that many are scored: those that share
        the most spelling with the query.
        """
        return self.rank_many([query], candidates, k, shortlist=shortlist)[0]

    def rank_many(
        self,
        queries: Iterable[str],
        candidates: Iterable[str],
        k: int = ranking.BEST,
        *,
        shortlist: int = ranking.SHORTLIST,
        scores: str | Path | None = None,
    ) -> list[list[Match]]:
        """`rank` for each query, with the candidates indexed once. `scores` is as in `dedupe`."""
        texts = as_texts(queries, "queries"), as_texts(candidates, "candidates")
        return ranking.rank(self._pair_scorer(scores), *texts, k, shortlist)

    def dedupe(
        self,
        texts: Iterable[str],
        threshold: float | None = None,
        *,
        shortlist: int = grouping.SHORTLIST,
        scores: str | Path | None = None,
    ) -> Clusters:
        """Group the texts that say the same thing.

        Progress goes to the logger "pwim_keras" at level INFO.

        Args:
            threshold: The least score of a text with its cluster's representative. By default the
                run's own.
            shortlist: Each text is scored with this many others that share its spelling.
            scores: A file that keeps the pair scores. With it an interrupted call resumes, and a
                call with another threshold scores nothing.
        """
        scorer = self._pair_scorer(scores)
        return grouping.dedupe(scorer, as_texts(texts, "texts"), threshold, shortlist)

    def _pair_scorer(self, store: str | Path | None) -> PairScorer:
        return PairScorer(self._run, lambda: self._scorer, store)
