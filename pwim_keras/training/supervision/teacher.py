"""Pairs labelled by another run."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pwim_keras.config import Config
from pwim_keras.data.pairs import Pairs, joined
from pwim_keras.errors import InputError
from pwim_keras.inference.loaded import Loaded
from pwim_keras.progress import Progress
from pwim_keras.retrieval.candidates import nearest
from pwim_keras.retrieval.pair_scores import Setup
from pwim_keras.retrieval.pool import Pool
from pwim_keras.training.job import Data
from pwim_keras.training.supervision.pairs import from_pairs

_NEIGHBOURS, _MOST_PAIRS = 20, 400_000
_PAIRS_A_TEXT = 6


def taught(
    config: Config, teacher: Loaded, data: Data | None, texts: Sequence[str], progress: Progress
) -> Data:
    """`data`, with the pairs that an index finds among its training texts and `texts`."""
    own = (
        data.train
        if data
        else Pairs([], [], np.zeros(0), teacher.record.task, fields=teacher.fields)
    )
    pool = Pool([*own.text_a, *own.text_b, *texts])
    if len(pool) < 10:
        raise InputError("a teacher needs at least 10 different texts to give its scores of.")
    pairs = nearest(pool, pool, _NEIGHBOURS + 1, progress).pairs
    pairs = np.unique(np.sort(pairs[:, pairs[0] != pairs[1]], axis=0), axis=1)
    random = np.random.default_rng(config.seed)
    pairs = random.permuted(
        random.permutation(pairs, axis=1)[:, : min(_PAIRS_A_TEXT * len(pool), _MOST_PAIRS)], axis=0
    )
    sides = [[pool.texts[at] for at in side] for side in pairs.tolist()]
    mined = own.with_rows(sides[0], sides[1], _labels(teacher, pool, pairs, sides, progress))
    note = f"{teacher.run.path} scored {len(mined):,} pairs mined from {len(pool):,} texts."
    if data is None:
        alone = from_pairs(
            config, replace(mined, source=f"the pairs that {teacher.run.path} scored")
        )
        dev = alone.dev
        if dev.task.yes_no:
            dev = replace(dev, labels=(dev.labels >= teacher.decision.threshold).astype(float))
        warning = "The dev labels are the teacher's, so the dev figures show agreement with it."
        return replace(alone, dev=dev, notes=(note,), warnings=(warning,), guessed=True)

    def extended(part: Data) -> Data:
        draw = part.draw
        return replace(
            part,
            train=joined(part.train, mined),
            labelled=part.labelled or part.train,
            draw=draw and (lambda epoch: joined(draw(epoch), mined)),
            folds=tuple(map(extended, part.folds)),
        )

    return replace(extended(data), notes=(*data.notes, note))


def _labels(
    teacher: Loaded, pool: Pool, pairs: np.ndarray, sides: list[list[str]], progress: Progress
) -> np.ndarray:
    if teacher.record.task.kind == "classes":
        return teacher.predict((sides[0], sides[1])).probabilities.argmax(axis=1)
    with Setup(teacher, progress).scoring(pool, pool) as scorer:
        return scorer.scores(pairs, "Asking the teacher")
