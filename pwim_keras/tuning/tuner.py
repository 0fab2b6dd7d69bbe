"""`pwim tune`'s search: KerasTuner's oracles, alone or as chief and workers."""

import os
import socket
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
import keras_tuner

from pwim_keras.config import Config
from pwim_keras.errors import InputError, PwimError
from pwim_keras.tuning.space import Algorithm
from pwim_keras.tuning.store import Result, read_result
from pwim_keras.tuning.trials import Trials

# KerasTuner's workers would wait an hour for a chief that is not there.
_CHIEF_WAIT_SECONDS = 120
_DRAWS = 20


@dataclass(frozen=True)
class Budget:
    """`trials` counts the default one. `deadline` is a time on the `time.monotonic` clock."""

    trials: int | None = None
    deadline: float | None = None

    @property
    def is_late(self) -> bool:
        return self.deadline is not None and time.monotonic() > self.deadline


def is_worker() -> bool:
    """Whether KerasTuner's environment variables make this process a worker of some chief."""
    return _is_parallel() and "chief" not in os.environ["KERASTUNER_TUNER_ID"]


def search(
    trials: Trials,
    algorithm: Algorithm,
    budget: Budget,
    report: Callable[[Result], None],
    warn: Callable[[str], None],
) -> None:
    """Train the base configuration to its end, and then what the oracle suggests."""
    with tempfile.TemporaryDirectory() as scratch:
        oracle = _oracle(algorithm, trials, budget)
        tuner = _Tuner(oracle, scratch, trials, budget, report, warn)
        if is_worker():
            tuner.search()
        elif _is_parallel():
            # The chief only answers workers, so it trains the default meanwhile.
            serving = threading.Thread(target=tuner.search, daemon=True)
            serving.start()
            report(trials.run(trials.base, None))
            serving.join()
        else:
            report(trials.run(trials.base, None))
            tuner.search()


def _is_parallel() -> bool:
    names = [f"KERASTUNER_{name}" for name in ("ORACLE_IP", "ORACLE_PORT", "TUNER_ID")]
    if names[0] in os.environ and not all(name in os.environ for name in names):
        raise InputError(f"a parallel search needs all of {', '.join(names)}.")
    return names[0] in os.environ


def _oracle(algorithm: Algorithm, trials: Trials, budget: Budget) -> Any:
    oracles, space = keras_tuner.oracles, trials.space
    choices: dict[str, tuple[Any, dict[str, Any]]] = {
        "random": (oracles.RandomSearchOracle, {"max_trials": None}),
        "grid": (oracles.GridSearchOracle, {}),
        # By default it would take three random trials for every setting before it used its model.
        "bayesian": (
            oracles.BayesianOptimizationOracle,
            {"max_trials": None, "num_initial_points": 5},
        ),
        "hyperband": (
            oracles.HyperbandOracle,
            {"max_epochs": trials.base.epochs, "hyperband_iterations": None},
        ),
    }
    kind, own = choices[algorithm]

    class Budgeted(kind):  # type: ignore[valid-type, misc]
        def populate_space(self, trial_id: str) -> dict[str, Any]:
            spent = budget.trials is not None and len(self.trials) + 1 >= budget.trials
            if spent or budget.is_late:
                return {"status": "STOPPED", "values": None}
            answer = super().populate_space(trial_id)
            # Once its model has a favourite, Bayesian search suggests that again and again.
            for _ in range(_DRAWS if algorithm == "bayesian" else 0):
                if answer["values"] is None or self._is_new(answer["values"]):
                    return answer
                answer = self._random_populate_space()
            return {"status": "STOPPED", "values": None} if algorithm == "bayesian" else answer

        def _is_new(self, values: dict[str, Any]) -> bool:
            def settings(own: dict[str, Any]) -> Config:
                hyperparameters = self.hyperparameters.copy()
                hyperparameters.values = own
                return trials.base.model_copy(update=space.declare(hyperparameters))

            tried = (trial.hyperparameters.values for trial in self.trials.values())
            return settings(values) not in [trials.base, *map(settings, tried)]

    hyperparameters = keras_tuner.HyperParameters()
    space.declare(hyperparameters)
    oracle = Budgeted(
        objective=keras_tuner.Objective(trials.objective, "max"),
        hyperparameters=hyperparameters,
        seed=trials.base.seed + 1,  # KerasTuner takes 0 for "no seed"
        max_consecutive_failed_trials=2**31,
        **own,
    )
    oracle.verbose = 0
    return oracle


class _TimeIsUp(Exception):
    pass


class _Clock(keras.callbacks.Callback):
    def __init__(self, budget: Budget) -> None:
        super().__init__()
        self._budget = budget

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        if self._budget.is_late:
            raise _TimeIsUp


class _Stop(BaseException):
    """Carries an error that concerns the whole search past KerasTuner, which would swallow it."""


class _Tuner(keras_tuner.Tuner):
    def __init__(
        self,
        oracle: Any,
        scratch: str,
        trials: Trials,
        budget: Budget,
        report: Callable[[Result], None],
        warn: Callable[[str], None],
    ) -> None:
        super().__init__(oracle, directory=scratch)
        self._trials, self._budget, self._report, self._warn = trials, budget, report, warn
        self._score: float | None = None

    def search(self) -> None:
        try:
            super().search()
        except _Stop as stop:
            raise stop.args[0] from None

    def pre_create_trial(self) -> None:
        if is_worker():
            _wait_for_chief()

    def run_trial(self, trial: Any) -> dict[str, float]:
        hp, trials, result = trial.hyperparameters, self._trials, None
        try:
            config = trials.base.replace(**trials.space.declare(hp))
            result = self._train(config, hp.values.get("tuner/epochs"))
        except Exception as error:
            # Input errors here are about this trial's mix of settings, or its folder being busy.
            if isinstance(error, PwimError | OSError) and not isinstance(error, InputError):
                raise _Stop(error) from None
            self._warn(f"A trial failed, and the search goes on: {error}")
        if result is not None:
            self._report(result)
        self._score = None if result is None else result.score
        return {trials.objective: self._score or 0.0}

    def on_trial_end(self, trial: Any) -> None:
        # Raising `FailedTrialError` would do the same, but KerasTuner prints its traceback.
        if self._score is None:
            trial.status = "FAILED"
        super().on_trial_end(trial)

    def _train(self, config: Config, until_epoch: int | None) -> Result | None:
        try:
            return self._trials.run(config, until_epoch, [_Clock(self._budget)])
        except _TimeIsUp:
            return read_result(self._trials.job(config).out, self._trials.objective)


def _wait_for_chief() -> None:
    address = os.environ["KERASTUNER_ORACLE_IP"], int(os.environ["KERASTUNER_ORACLE_PORT"])
    give_up = time.monotonic() + _CHIEF_WAIT_SECONDS
    while time.monotonic() < give_up:
        time.sleep(0.2)  # also keeps an idle worker from asking in a tight loop
        try:
            socket.create_connection(address, timeout=5).close()
        except OSError:
            continue
        return
    raise PwimError(f"no chief answers at {address[0]}:{address[1]}. Start it first.")
