"""A run's TensorBoard logs."""

import numpy as np
import tensorflow as tf
from tensorboard.plugins import projector
from tensorboard.plugins.hparams import api as hparams
from tensorboard.plugins.pr_curve import summary as pr_curve

from pwim_keras import atomic, runs
from pwim_keras.data.records import shown
from pwim_keras.evaluation.mistakes import label_name, worst_rows
from pwim_keras.evaluation.predictions import Predictions
from pwim_keras.network.gradients import lm_gradient_ratio
from pwim_keras.network.graph import NetworkGraph
from pwim_keras.network.training.job import Job
from pwim_keras.reporting.heat_map import heat_map
from pwim_keras.reporting.report import literal

_POINTS_PER_EPOCH = 50
_PICTURES, _ERRORS, _PROJECTED_WORDS = 4, 10, 2000
_SHOWN_CHARACTERS = 300
# The trace skips the first steps of a process, which include tracing the graph.
_PROFILE_FROM, _PROFILE_TO = 3, 8


class Board:
    """`scoring` has the weights of the epoch that has just ended."""

    def __init__(self, job: Job, scoring: NetworkGraph, steps_per_epoch: int) -> None:
        self._job, self._scoring, self._per_epoch = job, scoring, steps_per_epoch
        self._folder = job.out / runs.TENSORBOARD
        self._words = scoring.model.vocabulary.readable[:_PROJECTED_WORDS]
        self._writer = tf.summary.create_file_writer(str(self._folder), flush_millis=10_000)
        self._recent: list[dict[str, float]] = []
        self._steps_seen, self._profiling = 0, False
        settings = {
            name: value if isinstance(value, int | float | str) else str(value)
            for name, value in job.config.model_dump(exclude_none=True).items()
        }
        with self._writer.as_default():
            hparams.hparams(settings, trial_id=str(job.out))

    def step(self, step: int, pairs: int, seconds: float, figures: dict[str, float]) -> None:
        self._steps_seen += 1
        if self._job.options.profile and self._steps_seen == _PROFILE_FROM:
            tf.profiler.experimental.start(str(self._folder))
            self._profiling = True
        if self._steps_seen == _PROFILE_TO:
            self._stop_profile()

        self._recent.append({"pairs": pairs, "seconds": seconds, **figures})
        every = int(np.clip(self._per_epoch // _POINTS_PER_EPOCH, 10, 200))
        if step % every and step % self._per_epoch:
            return
        means = {name: np.mean([each[name] for each in self._recent]) for name in self._recent[0]}
        self._recent = []
        with self._writer.as_default(step):
            tf.summary.scalar("train/pairs_per_second", means["pairs"] / means["seconds"])
            for name in figures:
                tf.summary.scalar(f"train/{name}", means[name])

    def epoch(self, step: int, figures: dict, predictions: Predictions, is_best: bool) -> None:
        dev = self._job.data.dev
        with self._writer.as_default(step):
            for name, value in figures.items():
                if isinstance(value, float):
                    tf.summary.scalar(f"dev/{name}", value)
            if (ratio := lm_gradient_ratio(self._scoring.model, self._job.data.train)) is not None:
                tf.summary.scalar("train/lm_gradient_ratio", ratio)
            if dev.task.yes_no:
                curve = pr_curve.pb("dev", dev.labels > 0, predictions.score)
                tf.summary.experimental.write_raw_pb(curve.SerializeToString())
            tf.summary.text("dev/worst_errors", self._worst_errors(predictions))
            self._draw_alignments(self._scoring, predictions)
        if is_best and self._words:
            self._project(self._scoring)
        self._writer.flush()

    def close(self) -> None:
        self._stop_profile()
        self._writer.close()

    def _stop_profile(self) -> None:
        if self._profiling:
            self._profiling = False
            tf.profiler.experimental.stop()

    def _worst_errors(self, predictions: Predictions) -> str:
        """A numbered list in Markdown."""
        dev = self._job.data.dev
        items = []
        for row in worst_rows(dev, predictions, _ERRORS):
            verdict = (
                f"label {label_name(dev, row)}, predicted {predictions.label[row]}, "
                f"score {predictions.score[row]:.3f}"
            )
            texts = (verdict, dev.text_a[row], dev.text_b[row])
            heading, a, b = (literal(shown(text)[:_SHOWN_CHARACTERS]) for text in texts)
            items.append(f"1. **{heading}**  \n   a: {a}  \n   b: {b}")
        return "\n".join(items)

    def _draw_alignments(self, scoring: NetworkGraph, predictions: Predictions) -> None:
        dev = self._job.data.dev
        # The same pairs every time, spread from the highest label to the lowest.
        by_label = np.argsort(-dev.labels, kind="stable")
        rows = by_label[(np.linspace(0, 1, _PICTURES) ** 3 * (len(dev) - 1)).astype(int)]
        drawn = dev.take(rows)
        for number, alignment in enumerate(scoring.align(drawn.text_a, drawn.text_b)):
            row = rows[number]
            title = f"label {label_name(dev, row)}, score {predictions.score[row]:.2f}"
            picture = tf.io.decode_png(heat_map(alignment, title))
            tf.summary.image(f"alignment/dev_pair_{number + 1}", picture[None])

    def _project(self, scoring: NetworkGraph) -> None:
        """Keras's `embeddings_freq` would leave the projector empty, so this writes its files."""
        table = scoring.preprocessor.describe(tf.constant(self._words))
        vectors = scoring.word_vectors(table).numpy()
        with atomic.replacing(self._folder / "word_vectors.tsv") as partial:
            np.savetxt(partial, vectors, "%.4g", "\t")
        atomic.write_text(self._folder / "words.tsv", "\n".join(self._words) + "\n")
        config = projector.ProjectorConfig()
        config.embeddings.add(
            tensor_name="words", tensor_path="word_vectors.tsv", metadata_path="words.tsv"
        )
        projector.visualize_embeddings(str(self._folder), config)
