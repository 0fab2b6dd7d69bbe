"""A review under way: its labels, and the latest outcome, which a thread keeps up to date."""

import threading
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from pwim_keras.api.case import Case
from pwim_keras.api.decisions import Decisions
from pwim_keras.api.fitting import Fitting, write_run
from pwim_keras.errors import PwimError
from pwim_keras.matching.grouping import Clusters
from pwim_keras.matching.suggesting import questions
from pwim_keras.progress import Progress, Quiet
from pwim_keras.review.answers import Answers, Pair
from pwim_keras.review.outcome import Outcome
from pwim_keras.runs import claims

_QUESTIONS = 300


class Session:
    """`lock` guards the outcome, whose scoring remembers what it has scored.

    Attributes:
        learned: The labels that the outcome's model was fitted to.
        failure: Why the last refit failed, if it did.
    """

    _outcome: Outcome
    _applied: Case
    _applied_labels: dict[Pair, str]
    _family: np.ndarray

    def __init__(
        self, case: Case, decisions: Decisions, keep: str | Path | None, progress: Progress
    ) -> None:
        self.answers = Answers(decisions.labels, case.tables)
        self._decisions, self._keep = decisions, None if keep is None else Path(keep)
        self.case = case.decided(self.answers.listed())
        self.case.check_replaceable(self._keep)
        self.lock, self._answering = threading.RLock(), threading.Lock()
        self._wake, self._is_closed, self._progress = threading.Event(), False, progress
        self.threshold: float | None = None
        self.failure = ""

    def start(self) -> None:
        self._fitting = Fitting(self.case.rows, self._progress)
        self._refit(self._progress)
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._is_closed = True
        self._wake.set()
        self._thread.join()

    @property
    def is_behind(self) -> bool:
        return self.learned != self._decided()

    def question(self) -> Pair | None:
        given, family = self.answers.given, self._family
        offset, key = self._outcome.offset, self.answers.key
        # What follows from earlier answers is not asked.
        is_open = (
            (a, b)
            for a, b in self._questions
            if key((a, b)) not in given and family[a] != family[b + offset]
        )
        return next(is_open, None)

    def answer(self, labels: Mapping[Pair, str | None]) -> dict[Pair, str | None]:
        """They are in the file when this returns. Returns the changes that would undo them."""
        with self._answering:
            cases = []
            undo = self.answers.change(
                labels, lambda listed: cases.append(self.case.decided(listed))
            )
            self.case = cases[0]
            self._family = self.case.rules.families(len(self._family))
        self._wake.set()
        return undo

    @property
    def outcome(self) -> Outcome:
        """Under the decisions so far, though the model may not have learned from them yet."""
        with self.lock:
            old, case = self._outcome, self.case
            if old.threshold != self.threshold or self._applied is not case:
                # Only a new decision can be patched in. Taking one back needs the whole job.
                kept = self._applied_labels.items() <= (labels := self._decided()).items()
                before = old.cluster if kept and old.threshold == self.threshold else None
                self._outcome = Outcome.of(old.scoring, case.rules, self.threshold, before)
                self._applied, self._applied_labels = case, labels
            return self._outcome

    @property
    def latest(self) -> Outcome:
        """`outcome`, without waiting for the newest decisions."""
        return self._outcome

    def _decided(self) -> dict[Pair, str]:
        return {pair: own for pair, own in self.answers.given.items() if own in ("yes", "no")}

    def _work(self) -> None:
        while self._wake.wait() and not self._is_closed:
            self._wake.clear()
            try:
                if self.is_behind:
                    self._refit(Quiet())
                self.failure = ""
            except (PwimError, OSError) as error:
                self.failure = str(error)

    def _refit(self, progress: Progress) -> None:
        with self._answering:
            case, labels, asked = self.case, self._decided(), list(self.answers.given)
        scoring = self._fitting.fitted(case.refit(self._keep), progress)
        outcome = Outcome.of(scoring, case.rules, self.threshold)
        result = outcome.cluster if isinstance(outcome.result, Clusters) else outcome.result
        skip = np.array(asked, int).reshape(-1, 2).T
        found = questions(scoring, result, _QUESTIONS, skip)
        if self._keep is not None:
            with claims.locked(self._keep):
                write_run(scoring)
        with self.lock, self._answering:
            self._outcome, self._applied, self._applied_labels = outcome, case, labels
            self._questions = list(zip(found.left.tolist(), found.right.tolist(), strict=True))
            self._family, self.learned = self.case.rules.families(len(outcome.cluster)), labels
