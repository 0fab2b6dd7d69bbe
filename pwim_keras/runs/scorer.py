"""A run whose scorer is built when first needed, so that it can be sent to another process."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from pwim_keras import runs
from pwim_keras.data.fingerprints import digest
from pwim_keras.evaluation.predictions import Predictions

if TYPE_CHECKING:
    from pwim_keras.fields.graph import FieldScorer
    from pwim_keras.network.graph import Scorer

_KEPT_STATE_BYTES, _TEXTS_AT_ONCE = 2**31, 4096


class Loaded:
    """`before_tensorflow` runs just before TensorFlow is imported, if it ever is."""

    def __init__(
        self,
        run: runs.Run,
        scorer: "Scorer | FieldScorer | None" = None,
        before_tensorflow: Callable[[], None] | None = None,
    ) -> None:
        self._run, self._scorer, self._before_tensorflow = run, scorer, before_tensorflow
        self.record, self.fields, self.decision = run.record, run.vocabulary.fields, run.decision
        self.is_lent = False  # whether someone else has the model, and may have trained it on
        self._states: dict[str, np.ndarray] = {}

    @property
    def scorer(self) -> "Scorer | FieldScorer":
        if self._scorer is None:
            if self._before_tensorflow is not None:
                self._before_tensorflow()
            if self.record.columns:
                from pwim_keras.fields.graph import FieldScorer

                self._scorer = FieldScorer.of_run(self._run)
            else:
                from pwim_keras.network.graph import Scorer

                self._scorer = Scorer.of_run(self._run)
        return self._scorer

    @property
    def field_scorer(self) -> "FieldScorer":
        return cast("FieldScorer", self.scorer)

    @property
    def max_tokens(self) -> int | None:
        """The model of fields has a limit in bytes instead."""
        return None if self.record.columns else self.record.config.max_tokens

    @property
    def run(self) -> runs.Run:
        """With the weights that the model has now."""
        if not self.is_lent or self.record.columns:
            return self._run
        from pwim_keras.network.weights import get_arrays

        return replace(self._run, weights=get_arrays(self.scorer.model))

    def digest(self) -> str:
        """The same for runs that give the same scores, wherever they are and whoever reads them."""
        run = self.run
        about = f"{run.record.vocabulary_sha256} {run.record.config.max_tokens} {run.decision}"
        weights = (run.weights[name].tobytes() for name in sorted(run.weights))
        return digest(b"".join([about.encode(), *weights]), [])

    def predict(self, texts: tuple[Sequence[str], Sequence[str]]) -> Predictions:
        return self.decision.apply(self.record.task, *self.scorer.logits(*texts))

    def untraced(self) -> AbstractContextManager[None]:
        """For a command that scores one pair. It changes how the whole process runs."""
        _ = self.scorer  # which starts TensorFlow
        from pwim_keras.execution.runtime import untraced

        return untraced()

    def predict_rows(
        self, block: tuple[list[str], np.ndarray, dict[str, np.ndarray]]
    ) -> Predictions:
        """Of some texts, `(2, pairs)` positions in them, and the states of any that are known."""
        texts, pairs, known = block
        # Looking a state up costs about as much as the default model's reading the text again.
        if self.record.config.backbone is not None and not self.is_lent:
            if sum(each.nbytes for each in self._states.values()) > _KEPT_STATE_BYTES:
                self._states.clear()
            known = self._states = self._states | known
        elif not known or self.record.columns:
            return self.decision.apply(self.record.task, **self.scorer.score_rows(texts, pairs))
        new = [text for text in texts if text not in known]
        for at in range(0, len(new), _TEXTS_AT_ONCE):
            some = new[at : at + _TEXTS_AT_ONCE]
            known.update(zip(some, self.scorer.states(some), strict=True))
        outputs = self.scorer.score_rows(texts, pairs, [known[text] for text in texts])
        return self.decision.apply(self.record.task, **outputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return Loaded, (self.run,)
