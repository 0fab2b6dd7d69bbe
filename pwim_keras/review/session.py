"""A review under way: its labels, and the latest outcome, which a thread keeps up to date."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pwim_keras.api.case import Case
from pwim_keras.api.fitting import Fitting, write_run
from pwim_keras.errors import InputError, PwimError
from pwim_keras.matching.suggesting import Questions
from pwim_keras.progress import Progress, Quiet
from pwim_keras.review.answers import Answers, Pair, State
from pwim_keras.review.history import History
from pwim_keras.review.outcome import Outcome
from pwim_keras.runs import claims


class Session:
    """An outcome is always that of the whole job, as the command would do it with these files.

    Attributes:
        latest: The outcome of the last refit.
        failure: Why the labels could not be read or learned, if so.
    """

    latest: Outcome

    def __init__(
        self, case: Case, labels: str | Path, keep: str | Path | None, progress: Progress
    ) -> None:
        self.case, self._keep = case, None if keep is None else Path(keep)
        self.history = History(Answers(labels, case.tables), self.decided)
        self.decided(self.history.state).check_replaceable(self._keep)
        self._working, self._wake = threading.RLock(), threading.Event()
        self._is_closed, self._progress, self._tried = False, progress, list[Outcome]()
        self.failure = ""

    def start(self) -> None:
        self._fitting = Fitting(self.case.rows, self._progress)
        self._take(self.outcome_of(self.history.state, self._progress))
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._is_closed = True
        self._wake.set()
        self._thread.join()

    def decided(self, state: State) -> Case:
        """Raises `InputError` if its labels contradict each other."""
        return self.case.decided(state.listed)

    def look(self) -> State:
        """At the files, which something else may have changed."""
        try:
            self.history.refresh()
            self.failure = ""
        except (InputError, OSError) as error:
            self.failure = f"{error} Until then, this page goes by the labels that it last read."
        if self.is_behind:
            self._wake.set()
        return self.history.state

    @property
    def is_behind(self) -> bool:
        return not self.latest.state.decides_as(self.history.state)

    def settled(self) -> Outcome:
        """Waits for the labels so far to be learned."""
        with self._working:
            if self.is_behind:
                self._take(self.outcome_of(self.history.state))
            return self.latest

    def question(self, supposing: Mapping[Pair, str]) -> Pair | None:
        outcome, given = self.latest, {**self.history.state.given, **supposing}
        learned = outcome.state.given
        since = [
            (pair, label == "yes")
            for pair, label in given.items()
            if label in ("yes", "no") and learned.get(pair) != label
        ]
        found = outcome.questions.next(1, given, since).T.tolist()
        return self.history.answers.key(tuple(found[0])) if found else None

    def outcome_of(self, state: State, progress: Progress | None = None) -> Outcome:
        with self._working:
            if self._tried and self._tried[0].state.decides_as(state):  # it was previewed
                return self._tried[0]
            case = self.decided(state)
            fitted = self._fitting.fitted(case.refit(self._keep), progress or Quiet())
            result = fitted.result(state.threshold, case.rules)
            if fitted.labelled is not None:
                fitted.scoring.setup.scorer.record.estimate = fitted.labelled.estimate(result)
            pairs = [(a, b) for a, b in state.listed.labelled.T[fitted.surprising].tolist()]
            self._tried = [Outcome(state, fitted, result, Questions(result), pairs)]
            return self._tried[0]

    def _take(self, outcome: Outcome) -> None:
        if self._keep is not None:
            with claims.locked(self._keep):
                write_run(outcome.fitted.scoring)
        self.latest = outcome

    def _work(self) -> None:
        while self._wake.wait() and not self._is_closed:
            self._wake.clear()
            # Whoever needs the outcome next meets the error, and can show it.
            with suppress(PwimError, OSError):
                self.settled()
