"""What every engine offers. Matching, serving, the page and `Matcher` know no more of one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from pwim_keras.data.fingerprints import digest
from pwim_keras.data.records import Field
from pwim_keras.data.task import Task
from pwim_keras.evaluation.decision import Decision
from pwim_keras.evaluation.predictions import Alignment, Predictions
from pwim_keras.runs.folder import DECIDER, Arrays, Record, Run

# Some texts, `(2, pairs)` positions in them, and the `states` of any that are known.
Block = tuple[list[str], np.ndarray, Arrays]
Grams = Callable[[Sequence[str]], sparse.csr_matrix]
# F1 is highest if a pair counts as a match from about half the F1 that can be reached.
LEAST_CHANCE = 0.4


class Graph(Protocol):
    """The part of a scorer that needs TensorFlow: raw strings to logits."""

    task: Task
    state_width: int

    def logits(self, text_a: Sequence[str], text_b: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's logits, and whether it was cut."""

    def score_rows(self, texts: Sequence[str], pairs: np.ndarray) -> Arrays:
        """`logits` and `cut`, for `(2, pairs)` positions in `texts`."""

    def states(self, texts: Sequence[str]) -> list[np.ndarray]:
        """What a saved index keeps of each text to save reading it again: `(any, state_width)`."""

    def align(self, text_a: Sequence[str], text_b: Sequence[str]) -> list[Alignment]:
        """The alignments of a few pairs, at least one."""

    def prepare_export(self) -> list[Any]:
        """Returns the layers that an export has to hold. It traces the next two methods."""

    def score_pairs(self, text_a: Any, text_b: Any) -> dict[str, Any]:
        """`logits` and `cut`, from tensors. One `text_a` serves every pair."""

    def partners(self, text_a: Any, text_b: Any) -> dict[str, Any]:
        """The outputs of the signature `align`. Their widths do not depend on the request."""


class Scorer(Protocol):
    """A run, ready to score. Its graph is built when first needed, so it can be sent elsewhere.

    `before_tensorflow` runs just before TensorFlow is imported, if it ever is.

    Attributes:
        shortlist: The candidates for each row that `dedupe` needs.
        pairs_at_once: The best size of a block.
        judges_copies: Whether it can tell that two copies hold too little to be one thing.
        is_lent: Whether someone else has the model, and may have trained it on.
    """

    record: Record
    fields: tuple[Field, ...]
    decision: Decision
    shortlist: int
    pairs_at_once: int
    judges_copies: bool
    is_lent: bool = False
    _run: Run
    _graph: Any
    _before_tensorflow: Callable[[], None] | None

    def __init__(
        self, run: Run, graph: Any = None, before_tensorflow: Callable[[], None] | None = None
    ) -> None:
        self._run, self._graph, self._before_tensorflow = run, graph, before_tensorflow
        self.record, self.fields, self.decision = run.record, run.vocabulary.fields, run.decision

    def build_graph(self) -> Graph: ...

    def model(self) -> Any:
        """The Keras model, for the user."""

    def grams(self, texts: Sequence[str]) -> sparse.csr_matrix:
        """The n-grams by which blocking finds these texts."""

    def blocking_facts(self) -> Arrays:
        """What a saved index has to keep, so that a server with no run makes the same `grams`."""

    def neighbours(self, words: Sequence[str], k: int) -> dict[str, list[tuple[str, float]]]: ...

    def shareable(self) -> tuple["Scorer", str | None]:
        """With nothing that belongs to one person or thing; and a note, if that changes scores."""

    def outcome(self) -> tuple[dict[str, Any], list[str], str]:
        """For the end of `fit`: the figures to show by split, any advice, and what was kept."""

    @property
    def max_tokens(self) -> int | None:
        """What it reads of a text, if that is counted in tokens."""

    @property
    def decider(self) -> list[np.ndarray]:
        """The weights by which a decision weighs a pair's rivals, if the run has any."""
        return [own for name, own in self._run.weights.items() if name.startswith(DECIDER)]

    @property
    def graph(self) -> Graph:
        if self._graph is None:
            if self._before_tensorflow is not None:
                self._before_tensorflow()
            self._graph = self.build_graph()
        return self._graph

    @property
    def run(self) -> Run:
        """With the weights that the model has now."""
        return self._run

    def decide_by(self, decision: Decision) -> None:
        self._run, self.decision = replace(self._run, decision=decision), decision

    def digest(self) -> str:
        """The same for runs that give the same scores, wherever they are and whoever reads them."""
        run = self.run
        about = f"{run.record.vocabulary_sha256} {run.record.config.max_tokens} {run.decision}"
        weights = (run.weights[name].tobytes() for name in sorted(run.weights))
        return digest(b"".join([about.encode(), *weights]), [])

    def predict(self, texts: tuple[Sequence[str], Sequence[str]]) -> Predictions:
        return self.decision.apply(self.record.task, *self.graph.logits(*texts))

    def predict_rows(self, block: Block) -> Predictions:
        return self.decision.apply(self.record.task, **self.graph.score_rows(*block[:2]))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.run,)
