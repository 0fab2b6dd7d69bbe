"""A run of the model of fields as a `Scorer`. This module needs no TensorFlow."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from scipy import sparse

from pwim_keras.errors import InputError
from pwim_keras.reporting.advice import UNMEASURED
from pwim_keras.runs import Arrays
from pwim_keras.runs.scorer import Scorer

if TYPE_CHECKING:
    from pwim_keras.fields.graph import FieldGraph


class FieldScorer(Scorer):
    # Records name their entity more plainly than sentences do, so fewer candidates find as much.
    # Reading a record costs more than comparing two, so blocks are large.
    shortlist, pairs_at_once, judges_copies = 25, 2**18, True
    max_tokens = None  # its limit is in bytes

    def build_graph(self) -> "FieldGraph":
        from pwim_keras.fields.graph import FieldGraph

        return FieldGraph.of_run(self._run)

    @property
    def graph(self) -> "FieldGraph":
        return cast("FieldGraph", super().graph)

    def model(self) -> Any:
        return self._copy

    def grams(self, texts: Sequence[str]) -> sparse.csr_matrix:
        return self.graph.reader.grams(texts, self.graph.facts)

    def blocking_facts(self) -> Arrays:
        return self.graph.facts.stored()

    def neighbours(self, words: Sequence[str], k: int) -> dict[str, list[tuple[str, float]]]:
        raise InputError("a run that was fitted to a table keeps no words to be near to.")

    def shareable(self) -> tuple[Scorer, None]:
        if "facts/usual_frequencies" not in self.run.weights:
            raise InputError(
                f"{self.run.path} was fitted by an earlier release, which kept values of single "
                "rows, so its export would give them away. Fit it again into a new folder, which "
                "takes seconds, and export that."
            )
        return self, None

    def outcome(self) -> tuple[dict[str, Any], list[str], str]:
        # Its dev figures are of the hardest pairs alone, and so not the job's.
        figures = {split: own for split, own in self.record.metrics.items() if split != "dev"}
        return figures, [UNMEASURED] * self.record.guessed, "the model of fields"

    @cached_property
    def _copy(self) -> Any:
        return self.graph.as_model()
