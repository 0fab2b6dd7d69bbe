"""A run of both engines as a `Scorer`. This module needs no TensorFlow."""

from collections.abc import Sequence
from typing import Any

from scipy import sparse

from pwim_keras.network.scorer import NetworkScorer
from pwim_keras.runs import Arrays

LINE = "joined/line"


class JoinedScorer(NetworkScorer):
    """The model of fields finds the candidates and gives a verdict, which the network amends."""

    shortlist, judges_copies = 25, True

    def build_graph(self) -> Any:
        from pwim_keras.api.joining import JoinedGraph

        return JoinedGraph.of(super().build_graph(), self._run)

    @property
    def _fields(self) -> Any:
        graph: Any = self.graph
        return graph.fields

    def grams(self, texts: Sequence[str]) -> sparse.csr_matrix:
        return self._fields.reader.grams(texts, self._fields.facts)

    def blocking_facts(self) -> Arrays:
        return self._fields.facts.stored()

    def outcome(self) -> tuple[dict[str, Any], list[str], str]:
        figures, advice, kept = super().outcome()
        if not self._run.weights[LINE][1]:
            return figures, [], "the model of fields, which the network did not improve on"
        return figures, advice, f"the model of fields, amended by the network's {kept}"
