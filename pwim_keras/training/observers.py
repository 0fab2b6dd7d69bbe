"""What a run tells those who watch it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pwim_keras.evaluation.decision import Decision
from pwim_keras.evaluation.predictions import Predictions

if TYPE_CHECKING:
    from pwim_keras.inference.scorer import Scorer


@dataclass(frozen=True)
class StepReport:
    """`step` counts from 1 over the whole run. `figures` has the losses and the learning rate."""

    step: int
    steps_per_epoch: int
    epochs: int
    pairs: int
    seconds: float
    figures: dict[str, float]

    @property
    def epoch(self) -> int:
        return (self.step - 1) // self.steps_per_epoch + 1


@dataclass(frozen=True)
class EpochReport:
    """An epoch, measured on dev. Epoch 0 is a model that knew something before its first step.

    Attributes:
        entry: Its line of the run's history: `epoch`, `losses`, `dev` and `seconds`.
        scorer, decision: The model as it is now. The scorer's weights change with the next epoch.
    """

    step: int
    entry: dict[str, Any]
    is_best: bool
    dev_predictions: Predictions
    scorer: "Scorer"
    decision: Decision


class Observer:
    """Override what is of interest. Only the chief worker reports epochs."""

    def note(self, message: str) -> None:
        """Something that the user should know."""

    def warning(self, message: str) -> None:
        """Something that may make the results misleading."""

    def step(self, report: StepReport) -> None:
        """A step has been taken."""

    def epoch(self, report: EpochReport) -> None:
        """An epoch has been measured."""

    def close(self) -> None:
        """The steps have ended, for whatever reason."""
