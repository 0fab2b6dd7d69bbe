"""A run's TensorBoard logs."""

import numpy as np
import tensorflow as tf
from tensorboard.plugins import projector
from tensorboard.plugins.hparams import api as hparams
from tensorboard.plugins.pr_curve import summary as pr_curve

from pwim_keras import atomic, runs
from pwim_keras.evaluation.mistakes import label_name, worst_rows
from pwim_keras.evaluation.predictions import Predictions
from pwim_keras.inference.scorer import Scorer
from pwim_keras.reporting.heat_map import heat_map
from pwim_keras.reporting.report import literal
from pwim_keras.runs.vocabulary import Vocabulary
from pwim_keras.training.job import Job
from pwim_keras.training.observers import EpochReport, Observer, StepReport

_POINTS_PER_EPOCH = 50
_PICTURES, _ERRORS, _PROJECTED_WORDS = 4, 10, 2000
_SHOWN_CHARACTERS = 300
# The trace skips the first steps of a process, which include tracing the graph.
_PROFILE_FROM, _PROFILE_TO = 3, 8


class Board(Observer):
    def __init__(self, job: Job, vocabulary: Vocabulary) -> None:
        self._job, self._folder = job, job.out / runs.TENSORBOARD
        self._words = vocabulary.words[:_PROJECTED_WORDS]
        self._writer = tf.summary.create_file_writer(str(self._folder), flush_millis=10_000)
        self._recent: list[StepReport] = []
        self._steps_seen, self._profiling = 0, False
        settings = {
            name: value if isinstance(value, int | float | str) else str(value)
            for name, value in job.config.model_dump(exclude_none=True).items()
        }
        with self._writer.as_default():
            hparams.hparams(settings, trial_id=str(job.out))

    def step(self, report: StepReport) -> None:
        self._steps_seen += 1
        if self._job.options.profile and self._steps_seen == _PROFILE_FROM:
            tf.profiler.experimental.start(str(self._folder))
            self._profiling = True
        if self._steps_seen == _PROFILE_TO:
            self._stop_profile()

        self._recent.append(report)
        every = int(np.clip(report.steps_per_epoch // _POINTS_PER_EPOCH, 10, 200))
        if report.step % every and report.step % report.steps_per_epoch:
            return
        recent, self._recent = self._recent, []
        pace = sum(each.pairs for each in recent) / sum(each.seconds for each in recent)
        with self._writer.as_default(report.step):
            tf.summary.scalar("train/pairs_per_second", pace)
            for name in report.figures:
                tf.summary.scalar(f"train/{name}", np.mean([each.figures[name] for each in recent]))

    def epoch(self, report: EpochReport) -> None:
        dev, predictions = self._job.data.dev, report.dev_predictions
        with self._writer.as_default(report.step):
            for name, value in report.entry["dev"].items():
                if isinstance(value, float):
                    tf.summary.scalar(f"dev/{name}", value)
            if dev.task.yes_no:
                curve = pr_curve.pb("dev", dev.labels > 0, predictions.score)
                tf.summary.experimental.write_raw_pb(curve.SerializeToString())
            tf.summary.text("dev/worst_errors", self._worst_errors(predictions))
            self._draw_alignments(report.scorer, predictions)
        if report.is_best:
            self._project(report.scorer)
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
            heading, a, b = (literal(text[:_SHOWN_CHARACTERS]) for text in texts)
            items.append(f"1. **{heading}**  \n   a: {a}  \n   b: {b}")
        return "\n".join(items)

    def _draw_alignments(self, scorer: Scorer, predictions: Predictions) -> None:
        dev = self._job.data.dev
        # The same pairs every time, spread from the highest label to the lowest.
        by_label = np.argsort(-dev.labels, kind="stable")
        rows = by_label[(np.linspace(0, 1, _PICTURES) ** 3 * (len(dev) - 1)).astype(int)]
        shown = dev.take(rows)
        for number, alignment in enumerate(scorer.align(shown.text_a, shown.text_b)):
            row = rows[number]
            title = f"label {label_name(dev, row)}, score {predictions.score[row]:.2f}"
            picture = tf.io.decode_png(heat_map(alignment, title))
            tf.summary.image(f"alignment/dev_pair_{number + 1}", picture[None])

    def _project(self, scorer: Scorer) -> None:
        """Keras's `embeddings_freq` would leave the projector empty, so this writes its files."""
        table = scorer.preprocessor.describe(tf.constant(self._words))
        vectors = scorer.word_vectors(table).numpy()
        with atomic.replacing(self._folder / "word_vectors.tsv") as partial:
            np.savetxt(partial, vectors, "%.4g", "\t")
        atomic.write_text(self._folder / "words.tsv", "\n".join(self._words) + "\n")
        config = projector.ProjectorConfig()
        config.embeddings.add(
            tensor_name="words", tensor_path="word_vectors.tsv", metadata_path="words.tsv"
        )
        projector.visualize_embeddings(str(self._folder), config)
