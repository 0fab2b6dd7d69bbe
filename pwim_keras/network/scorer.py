"""A run of the network as a `Scorer`. This module needs no TensorFlow."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from scipy import sparse

from pwim_keras.blocking.index import all_grams
from pwim_keras.evaluation.predictions import Predictions
from pwim_keras.reporting.advice import advice, measured
from pwim_keras.runs import Arrays, Run
from pwim_keras.runs.scorer import Block, Scorer
from pwim_keras.wording import counted

if TYPE_CHECKING:
    from pwim_keras.network.graph import NetworkGraph
    from pwim_keras.network.model import PWIM

_KEPT_STATE_BYTES, _TEXTS_AT_ONCE = 2**31, 4096


class NetworkScorer(Scorer):
    shortlist, pairs_at_once, judges_copies = 100, 16_384, False

    def build_graph(self) -> "NetworkGraph":
        from pwim_keras.network.graph import NetworkGraph

        return NetworkGraph.of_run(self._run)

    @property
    def graph(self) -> "NetworkGraph":
        return cast("NetworkGraph", super().graph)

    def model(self) -> "PWIM":
        self.is_lent = True
        return self.graph.model

    @property
    def max_tokens(self) -> int:
        return self.record.config.max_tokens

    @property
    def run(self) -> Run:
        if not self.is_lent:
            return self._run
        from pwim_keras.network.weights import get_arrays

        return replace(self._run, weights=self._run.weights | get_arrays(self.graph.model))

    def grams(self, texts: Sequence[str]) -> sparse.csr_matrix:
        return all_grams(texts)

    def blocking_facts(self) -> Arrays:
        return {}

    def neighbours(self, words: Sequence[str], k: int) -> dict[str, list[tuple[str, float]]]:
        graph = self.graph  # which starts TensorFlow
        from pwim_keras.network.neighbours import neighbours

        return neighbours(graph, graph.model.vocabulary, words, k)

    def shareable(self) -> tuple[Scorer, str | None]:
        run, config = self.run, self.record.config
        vocabulary, left_out = run.vocabulary.without_rare_words()
        weights = {name: each.copy() for name, each in run.weights.items()}
        for name, table in weights.items():
            if re.fullmatch(r"word_table.*/embeddings", name):  # a pretrained vector names its word
                table[[place + 1 for place in left_out]] = 0
        note = (
            f"The export leaves out {counted(len(left_out), 'rare word')} of the training text, so "
            "it scores a text that has one as if that word were new."
        )
        reads_words = config.lexical or config.common_words or config.encoder == "word"
        shared = type(self)(replace(run, vocabulary=vocabulary, weights=weights))
        return shared, note if left_out and reads_words else None

    def outcome(self) -> tuple[dict[str, Any], list[str], str]:
        record, best = self.record, self.record.best_epoch
        kept = f"epoch {best}" if best else "the starting model"
        kept += ", which no epoch beat on dev" * (not best and len(record.history) > 1)
        return measured(record), advice(record), kept

    def predict_rows(self, block: Block) -> Predictions:
        texts, pairs, known = block
        # Looking a state up costs about as much as the default model's reading the text again.
        if self.record.config.backbone is not None and not self.is_lent:
            if sum(each.nbytes for each in self._states.values()) > _KEPT_STATE_BYTES:
                self._states.clear()
            self._states.update(known)
            known = self._states
        elif not known:
            return super().predict_rows(block)
        new = [text for text in texts if text not in known]
        for at in range(0, len(new), _TEXTS_AT_ONCE):
            some = new[at : at + _TEXTS_AT_ONCE]
            known.update(zip(some, self.graph.states(some), strict=True))
        outputs = self.graph.score_rows(texts, pairs, [known[text] for text in texts])
        return self.decision.apply(self.record.task, **outputs)

    @cached_property
    def _states(self) -> Arrays:
        return {}
