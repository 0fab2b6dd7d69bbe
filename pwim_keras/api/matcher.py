"""A trained run, loaded: texts or records in, scores out."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pwim_keras import runs
from pwim_keras.api.engines import opened
from pwim_keras.blocking.nearest import TO_LINK, TO_RANK
from pwim_keras.blocking.pool import Pool
from pwim_keras.config import Config
from pwim_keras.data.given import as_pairs, as_texts, paired_texts
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.tables import read_sheets
from pwim_keras.data.task import Task
from pwim_keras.evaluation.metrics import measure
from pwim_keras.evaluation.predictions import Predictions
from pwim_keras.execution.workers import workers_at
from pwim_keras.matching import grouping, linking, ranking, suggesting
from pwim_keras.matching.grouping import Clusters
from pwim_keras.matching.linking import Links
from pwim_keras.matching.pair_scores import Setup
from pwim_keras.matching.ranking import Match
from pwim_keras.matching.saved_index import SavedIndex
from pwim_keras.progress import Progress
from pwim_keras.reporting.explanation import Explanation, explain
from pwim_keras.runs.scorer import Scorer
from pwim_keras.wording import cut_note

if TYPE_CHECKING:
    from pwim_keras.network.model import PWIM

_PAIRS_A_TASK = 8192


class Matcher:
    """Scores pairs of raw texts or records. Get one from `Matcher.load` or `pwim_keras.train`.

    Wherever it takes texts, it takes a list or column of strings. A run on records also takes a
    data frame, a mapping of columns or a list of dicts, and for one record a dict. It can be
    pickled and copied. Long jobs report to the logger "pwim_keras" at level INFO, and share these:

    - `shortlist`: how many candidates an index of spellings finds for each row.
    - `scores`: a file that keeps the pair scores. With it an interrupted call resumes.
    - `cascade`: let a cheap stage skip the clear non-matches of a large job.
    - `ray`: the address of a Ray cluster to work on, or "local".

    Example:

    >>> matcher = Matcher.load("runs/tickets")  # doctest: +SKIP
    >>> matcher.score(["cant log in"], ["Login fails!"])  # doctest: +SKIP
    array([0.93], dtype=float32)
    """

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    @classmethod
    def load(cls, path: str | Path) -> "Matcher":
        """Open a run folder. Raises `InputError` if it is missing, damaged or too new."""
        run = runs.open_run(path)
        if run.warning is not None:
            warnings.warn(run.warning, stacklevel=2)
        scorer = opened(run)
        scorer.graph  # noqa: B018 - so that weights which do not fit are refused here
        return cls(scorer)

    @property
    def model(self) -> "PWIM":
        """The Keras model. Training it on changes the scores, but not their calibration.

        The model of fields takes raw strings, and this is a copy of it.
        """
        return self._scorer.model()

    @property
    def config(self) -> Config:
        return self._scorer.record.config

    @property
    def task(self) -> Task:
        return self._scorer.record.task

    @property
    def threshold(self) -> float | None:
        """The score from which a yes/no label is 1, chosen on dev pairs. None for other tasks."""
        return self._scorer.decision.threshold if self.task.yes_no else None

    @property
    def metrics(self) -> dict[str, dict[str, dict[str, Any]]]:
        """The figures from the end of training, such as `metrics["dev"]["model"]["max_f1"]`."""
        return self._scorer.record.metrics

    def score(self, texts_a: Any, texts_b: Any, *, ray: str | None = None) -> np.ndarray:
        """One float a pair: for yes/no tasks, the probability of yes. See `Predictions`."""
        predictions = self.predict(texts_a, texts_b, ray=ray)
        if cut := int(predictions.cut.sum()):
            warnings.warn(cut_note(cut, "pair", self._scorer.max_tokens), stacklevel=2)
        return predictions.score

    def predict(self, texts_a: Any, texts_b: Any, *, ray: str | None = None) -> Predictions:
        """Each pair's score and label, its probabilities, and whether a text was cut."""
        a, b = paired_texts(texts_a, texts_b, self._scorer.fields)
        starts = range(0, len(a) or 1, _PAIRS_A_TASK)
        blocks = ((a[at : at + _PAIRS_A_TASK], b[at : at + _PAIRS_A_TASK]) for at in starts)
        with workers_at(ray) as workers:
            return Predictions.joined(
                list(workers.map(type(self._scorer).predict, self._scorer, blocks))
            )

    def evaluate(self, pairs: Any) -> dict[str, Any]:
        """The task's figures on labelled `Pairs`, or on anything that `read_pairs` takes.

        `f1`, `precision`, `recall` and `accuracy` use the run's own threshold.
        """
        pairs = as_pairs(pairs, self.task, self._scorer.fields)
        predictions = self.predict(pairs.text_a, pairs.text_b)
        return measure(pairs, predictions) | {"cut": int(predictions.cut.sum())}

    def explain(self, text_a: Any, text_b: Any) -> Explanation:
        """Which words of a pair are aligned, and what removing each would do to the score."""
        (a,), (b,) = paired_texts(_one(text_a), _one(text_b), self._scorer.fields)
        found = explain(self._scorer.graph, self._scorer.decision, a, b, self._scorer.fields)
        if found.cut:
            warnings.warn(cut_note(1, "pair", self._scorer.max_tokens), stacklevel=2)
        return found

    def neighbours(self, words: Iterable[str], k: int = 10) -> dict[str, list[tuple[str, float]]]:
        """For each word, seen or not, the `k` nearest training words with their cosines."""
        return self._scorer.neighbours(as_texts(words, "words"), k)

    def rank(
        self,
        query: Any,
        candidates: Any,
        k: int = ranking.BEST,
        *,
        shortlist: int = TO_RANK,
        threshold: float | None = None,
        abstain: bool = False,
    ) -> list[Match]:
        """The `k` candidates that match `query` best, best first. They may be a saved index.

        Args:
            threshold: Leave out the candidates that score less, and so perhaps all.
            abstain: The same, with the run's own threshold for "none of these".
        """
        return self.rank_many(
            _one(query), candidates, k, shortlist=shortlist, threshold=threshold, abstain=abstain
        )[0]

    def rank_many(
        self,
        queries: Any,
        candidates: Any,
        k: int = ranking.BEST,
        *,
        shortlist: int = TO_RANK,
        threshold: float | None = None,
        abstain: bool = False,
        scores: str | Path | None = None,
        cascade: bool = True,
        ray: str | None = None,
    ) -> list[list[Match]]:
        """`rank` for each query, with the candidates indexed once."""
        setup = Setup(self._scorer, Progress(), scores, cascade, ray)
        pools = self._pool(queries, "queries"), self._pool(candidates, "candidates", "right")
        least = setup.abstaining() if abstain and threshold is None else threshold
        return ranking.rank(setup, *pools, k, shortlist, least)[0]

    def link(
        self,
        left: Any,
        right: Any,
        threshold: float | None = None,
        *,
        one_to_one: bool = False,
        k: int | None = None,
        shortlist: int = TO_LINK,
        scores: str | Path | None = None,
        cascade: bool = True,
        ray: str | None = None,
    ) -> Links:
        """The rows of `right`, which may be a saved index, that match each row of `left`.

        Args:
            threshold: The least score of a link. By default the run's own.
            one_to_one: Use no row twice.
            k: The most links for a left row. By default one if the run's labels seldom gave a row
                more, and else any number.
        """
        setup = Setup(self._scorer, Progress(), scores, cascade, ray)
        pools = self._pool(left, "left"), self._pool(right, "right", "right")
        return linking.link(setup, *pools, threshold, one_to_one, k, shortlist)

    def dedupe(
        self,
        texts: Any,
        threshold: float | None = None,
        *,
        shortlist: int | None = None,
        scores: str | Path | None = None,
        cascade: bool = True,
        ray: str | None = None,
    ) -> Clusters:
        """Group the rows that say the same thing.

        Args:
            threshold: The least mean score between two groups that merge. By default the run's own.
        """
        setup = Setup(self._scorer, Progress(), scores, cascade, ray)
        return grouping.dedupe(setup, self._pool(texts, "texts"), threshold, shortlist)

    def suggest(
        self,
        left: Any,
        right: Any = None,
        count: int = 100,
        *,
        skip: Iterable[tuple[int, int]] = (),
    ) -> Links:
        """The pairs most worth labelling next, of one table or two. `skip` has positions."""
        first = self._pool(left, "left")
        second = first if right is None else self._pool(right, "right", "right")
        done = np.array(list(skip), np.int64).reshape(-1, 2).T
        return suggesting.suggest(Setup(self._scorer), first, second, count, done)

    def index(self, folder: str | Path, rows: Any = None) -> SavedIndex:
        """Open the saved index in `folder`, or with `rows`, which may be a file, make a new one."""
        if rows is None:
            return SavedIndex(self._scorer, folder)
        options = ReadOptions(offered=(), trained=self._scorer.fields)
        sheet = read_sheets(rows, None, options, column_option=None).left
        return SavedIndex.create(self._scorer, sheet, folder, Progress())

    def _pool(self, rows: Any, name: str, side: str = "left") -> Pool:
        if isinstance(rows, SavedIndex):
            return rows.pool_for(self._scorer)
        return Pool(as_texts(rows, name, self._scorer.fields, side))


def _one(given: Any) -> list[Any]:
    """One text or record as a list of one. A data frame's row is a record."""
    return [given.to_dict() if hasattr(given, "to_dict") else given]
