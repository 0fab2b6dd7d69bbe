"""One job's pairs, scored each once, from where an earlier attempt stopped."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from pwim_keras.blocking.nearest import Candidates
from pwim_keras.blocking.pool import Pool
from pwim_keras.data.fingerprints import digest
from pwim_keras.errors import InputError
from pwim_keras.execution.workers import Workers, workers_at
from pwim_keras.matching.score_store import ScoreStore, open_store
from pwim_keras.progress import Progress
from pwim_keras.runs.scorer import Scorer
from pwim_keras.wording import cut_note, option

# What is stored depends on how candidates are found, so this is part of a job's name.
_CANDIDATE_RULES = 3
_CANDIDATES_A_PART = 2**22
_STORED = "<i8, <f4, ?"  # a pair, its score, and whether it was cut


@dataclass(frozen=True)
class Setup:
    """A run, and how a job is to be carried out.

    Attributes:
        store: The file that keeps the candidates and scores, if any.
        cascade: Let a cheap stage settle the clear pairs of a large job.
        ray: The address of a Ray cluster.
    """

    scorer: Scorer
    progress: Progress = field(default_factory=Progress)
    store: str | Path | None = None
    cascade: bool = True
    ray: str | None = None

    def __post_init__(self) -> None:
        if self.scorer.record.task.kind == "classes":
            raise InputError(
                f"{self.scorer.run.path} predicts classes, so it has no score for a match. Train a "
                "run on yes/no or similarity labels."
            )

    def threshold(self, given: float | None, within: bool = False) -> float:
        """The least score of a match among an index's candidates, perhaps `within` one table."""
        record = self.scorer.record
        task, scale = record.task, f"from {record.task.low:g} to {record.task.high:g}"
        if given is None and not task.yes_no:
            raise InputError(
                f"{self.scorer.run.path} gives similarities {scale}. Say which makes a match, with "
                f"{option('threshold')}."
            )
        if given is not None and not task.low <= given <= task.high:
            raise InputError(
                f"{option('threshold')} is {given:g}, but this run's scores go {scale}."
            )
        own = record.thresholds.get("candidates", self.scorer.decision.threshold)
        own = record.thresholds.get("within", own) if within else own
        return own if given is None else given

    def abstaining(self) -> float:
        """The score below which a query's answer is "none of these"."""
        own = self.scorer.record.thresholds.get("abstain")
        return self.threshold(None) if own is None else own

    @contextmanager
    def scoring(self, left: Pool, right: Pool) -> Iterator["Scoring"]:
        with ExitStack() as stack:
            store = None if self.store is None else stack.enter_context(open_store(self.store))
            scoring = Scoring(self, left, right, store, stack.enter_context(workers_at(self.ray)))
            yield scoring
        if scoring.cut:
            self.progress.warn(cut_note(scoring.cut, "pair", self.scorer.max_tokens))


def require_counts(**counts: int | None) -> None:
    for name, value in counts.items():
        if value is not None and value < 1:
            raise InputError(f"{option(name)} is {value}, but it has to be at least 1.")


class Scoring:
    """Scores pairs of places in `left` and `right`, which may be one pool."""

    def __init__(
        self, setup: Setup, left: Pool, right: Pool, store: ScoreStore | None, workers: Workers
    ) -> None:
        self.setup, self.left, self.right, self.workers, self.cut = setup, left, right, workers, 0
        self._store, self._keys, self._scores = store, np.array([-1]), np.zeros(1, np.float32)
        self.found: dict[str, Candidates] = {}
        left.find_grams = right.find_grams = setup.scorer.grams
        if store is not None:
            about = f"{_CANDIDATE_RULES} {setup.scorer.digest()} {len(left)}".encode()
            self._job = digest(about, [*left.texts, *(() if right is left else right.texts)])
            parts = [np.frombuffer(part, _STORED) for part in store.starting(self._job, "scores ")]
            self.cut = sum(int(part["f2"].sum()) for part in parts)
            self._remember([part["f0"] for part in parts], [part["f1"] for part in parts])
            if parts:
                setup.progress.note(f"{setup.store} has {self.count:,} scores already.")

    def go_on_from(self, other: "Scoring") -> None:
        """Of the same pools and candidates. Its scores serve too, if its model is the same."""
        self.found, own, its = other.found, self.setup.scorer.run, other.setup.scorer.run
        if all(np.array_equal(each, its.weights[name]) for name, each in own.weights.items()):
            self._keys, self._scores = other._keys, other._scores

    def candidates(self, request: str, find: Callable[[], Candidates]) -> Candidates:
        """`request` has to name everything besides the texts that `find` depends on."""
        if request not in self.found:
            self.found[request] = self._stored_candidates(request, find)
        return self.found[request]

    def _stored_candidates(self, request: str, find: Callable[[], Candidates]) -> Candidates:
        store = self._store
        if store is None:
            return find()
        if (count := store.get(self._job, request)) is None:
            found = find()
        else:
            found = Candidates(np.empty((2, int(count)), "<i4"), np.empty(int(count), "<f4"))
        for start in range(0, len(found.shared), _CANDIDATES_A_PART):
            for number, array in enumerate([*found.pairs, found.shared]):
                name = f"{request} {number} {start}"
                part = array[start : start + _CANDIDATES_A_PART]
                if count is None:
                    store.put(self._job, name, part.tobytes())
                else:
                    part[:] = np.frombuffer(store.get(self._job, name) or b"", part.dtype)
        store.put(
            self._job, request, str(len(found.shared)).encode()
        )  # last, so all or none counts
        return found

    @property
    def count(self) -> int:
        """Of the pairs that have been scored."""
        return len(self._keys) - 1

    def known(self, pairs: np.ndarray) -> np.ndarray:
        """The scores that have been worked out so far, and NaN for the rest."""
        keys = self.keys(pairs)
        places = np.searchsorted(self._keys, keys, "right") - 1
        return np.where(self._keys[places] == keys, self._scores[places], np.float32("nan"))

    def scored(self) -> tuple[np.ndarray, np.ndarray]:
        """Every pair that has been scored, and its score."""
        return np.stack(np.divmod(self._keys[1:], len(self.right) or 1)), self._scores[1:]

    def mutual(self, pairs: np.ndarray, stage: str = "Scoring pairs") -> np.ndarray:
        """Within one pool, where a duplicate has to match both ways. -1 is a blank text."""
        record, (a, b) = self.setup.scorer.record, np.sort(pairs, axis=0)
        scores = np.where(a == b, record.task.high, record.task.low).astype(np.float32)
        own = np.stack([a, b])[:, (wanted := (a != b) & (a >= 0))]
        if record.config.is_ordered(record.task):
            scores[wanted] = np.minimum(*np.split(self.scores(np.c_[own, own[::-1]], stage), 2))
        else:
            scores[wanted] = self.scores(own, stage)
        return scores

    def scores(self, pairs: np.ndarray, stage: str = "Scoring pairs") -> np.ndarray:
        new = np.unique(self.keys(pairs[:, np.isnan(self.known(pairs))]))
        size = self.setup.scorer.pairs_at_once
        ordered = self._by_neighbourhood(new) if len(new) > size else new
        blocks = np.split(ordered, range(size, len(new), size))
        if len(new):
            progress, found, done = self.setup.progress, [], 0
            progress.advance(stage, 0, len(new))
            results = self.workers.map(
                type(self.setup.scorer).predict_rows, self.setup.scorer, map(self._block, blocks)
            )
            for keys, predictions in zip(blocks, results, strict=True):
                found.append(predictions.score)
                if self._store is not None:
                    part = np.rec.fromarrays([keys, predictions.score, predictions.cut], _STORED)
                    self._store.put(self._job, f"scores {keys[0]}", part.tobytes())
                self.cut, done = self.cut + int(predictions.cut.sum()), done + len(keys)
                progress.advance(stage, done, len(new))
            self._remember(blocks, found)
        return self.known(pairs)

    def keys(self, pairs: np.ndarray) -> np.ndarray:
        return pairs[0].astype(np.int64) * len(self.right) + pairs[1]

    def _remember(self, keys: list[np.ndarray], scores: list[np.ndarray]) -> None:
        every = np.concatenate([self._keys, *keys])
        order = np.argsort(every, kind="stable")
        self._keys, self._scores = every[order], np.concatenate([self._scores, *scores])[order]

    def _by_neighbourhood(self, keys: np.ndarray) -> np.ndarray:
        """Pairs that share texts go into one block, where each text is encoded once."""
        a, b = np.divmod(keys, len(self.right))
        b += 0 if self.right is self.left else len(self.left)
        size = max(a.max(), b.max()) + 1
        graph = sparse.csr_array((np.ones(len(keys), bool), (a, b)), (size, size))
        turn = np.argsort(csgraph.reverse_cuthill_mckee(graph))
        return keys[np.argsort(np.maximum(turn[a], turn[b]), kind="stable")]

    def _block(self, keys: np.ndarray) -> tuple[list[str], np.ndarray, dict[str, np.ndarray]]:
        left, right = self.left, self.right
        offset = 0 if right is left else len(left)
        places, pairs = np.unique(
            np.stack(np.divmod(keys, len(right))) + np.array([[0], [offset]]), return_inverse=True
        )
        of_right = places[places >= offset] - offset
        texts = [left.texts[at] for at in places[places < offset].tolist()]
        others, known = [right.texts[at] for at in of_right.tolist()], {}
        if right.known_states is not None:
            known = dict(
                zip(others, right.known_states(right.chosen_rows[of_right].tolist()), strict=True)
            )
        return texts + others, pairs.reshape(2, -1), known
