"""Run any part of Lan and Xu's table, and print it beside the published figures.

    python benchmarks/paper.py --rows paper-lm-c2w-unigram --corpora pit-2015 --seeds 0 1 2

With no --rows it only prints what has been run. It can be killed and started again, and a higher
--epochs carries the same runs further.
"""

import argparse
import os
from functools import partial
from typing import Any

import numpy as np
from measuring import keep, kept
from summaries import CORPORA, PUBLISHED, paper_table
from trials import add_flags, resampled, train

from pwim_keras import runs
from pwim_keras.api.sources import Sources
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.evaluation.metrics import max_f1
from pwim_keras.network.training.job import Job

_DEV_FIGURES = ("average_precision", "max_f1")


def has_levelled_off(history: list[dict[str, Any]], patience: int) -> bool:
    """Neither dev figure has risen for so many epochs. On MSRP the second peaks much later."""
    peaks = (np.argmax([each["dev"][name] for each in history]) for name in _DEV_FIGURES)
    return bool(0 < patience < len(history) - max(peaks))


def watchers(job: Job, bfloat16: bool, patience: int) -> list:
    """Keeps the test logits twice an epoch, for the authors' protocol. Training never sees them."""
    import keras
    import tensorflow as tf

    from pwim_keras.network.gradients import lm_gradient_ratio
    from pwim_keras.network.graph import NetworkGraph

    def mix_precision(on: bool) -> None:
        tf.config.optimizer.set_experimental_options({"auto_mixed_precision_onednn_bfloat16": on})

    class Watcher(keras.callbacks.Callback):
        def on_train_begin(self, logs: Any = None) -> None:
            self.scorer = NetworkGraph(self.model)

        def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
            self.epoch = epoch

        def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
            self.model.stop_training = has_levelled_off(runs.read_record(job.out).history, patience)

        def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
            mix_precision(bfloat16)

        def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
            mix_precision(False)  # pairs are always scored in full precision
            if batch + 1 not in (steps := self.params["steps"], steps // 2):
                return
            logits, _ = self.scorer.logits(job.data.test.text_a, job.data.test.text_b)
            ratio = lm_gradient_ratio(self.model, job.data.train) or np.nan
            half = 2 * self.epoch + 1 + (batch + 1 == steps)
            runs.write_arrays(job.out / f"test-{half}.npz", {"logits": logits, "ratio": ratio})
            words = {each.path: each.numpy() for each in self.model.get_layer("words").weights}
            runs.write_arrays(job.out / "last-words.npz", words)

    return [Watcher()]


def summary(job: Job, record: runs.Record) -> dict[str, Any]:
    labels, epochs = job.data.test.labels, record.history[-1]["epoch"]
    stored = [runs.read_arrays(job.out / f"test-{half + 1}.npz") for half in range(2 * epochs)]
    scores = [each["logits"][:, 1] - each["logits"][:, 0] for each in stored]
    curve = [round(max_f1(labels, each), 4) for each in scores]
    chosen = {"chosen_on_dev": 2 * record.best_epoch - 1, "best_on_test": int(np.argmax(curve))}

    def line(values: Any) -> str:
        return " ".join(f"{value:.4g}" for value in values)

    return {
        "epochs": epochs,
        "levelled_off": record.finished and epochs < job.epochs,
        "dev_average_precision": line(each["dev"]["average_precision"] for each in record.history),
        "dev_max_f1": line(each["dev"]["max_f1"] for each in record.history),
        "test_max_f1": line(curve),
        "lm_gradient_ratio": line(each["ratio"] for each in stored if np.isfinite(each["ratio"])),
        **{
            name: {
                "epoch": (at + 1) / 2,
                "max_f1": curve[at],
                "resampled": resampled(labels, scores[at]),
            }
            for name, at in chosen.items()
        },
    }


def run(args: argparse.Namespace, corpus: str, row: str, seed: int) -> None:
    name = f"{corpus}.{row}.{seed}"
    before = kept(f"paper/{name}") or {"epochs": 0}
    if not args.again and (before["epochs"] >= args.epochs or before.get("levelled_off")):
        return
    settings: dict[str, Any] = {"seed": seed}
    if "pretrained" in row:
        settings["vectors"] = args.vectors
    elif "word" in row and corpus == "msrp":  # as in the paper, which follows GloVe's widths
        settings["word_dim"] = 300
    sources = Sources(corpus=corpus, data_dir=args.data_dir)
    callbacks = partial(watchers, bfloat16=args.bfloat16, patience=args.patience)
    start_tensorflow(verbose=False)
    job, record = train(args.runs / name, sources, args.epochs, callbacks, row, **settings)
    keep(f"paper/{name}", summary(job, record) | {"bfloat16": args.bfloat16}, quiet=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", default=[], choices=["all", *PUBLISHED], metavar="ROW")
    parser.add_argument("--corpora", nargs="+", default=list(CORPORA), choices=CORPORA)
    parser.add_argument("--epochs", type=int, default=20, help="pause each run after this many")
    parser.add_argument(
        "--patience", type=int, default=0, help="end a run after so many epochs with no dev gain"
    )
    parser.add_argument("--again", action="store_true", help="replace the results that are kept")
    parser.add_argument(
        "--vectors", help="a GloVe file; without it the pretrained rows are skipped"
    )
    parser.add_argument("--bfloat16", action="store_true", help="faster, on a CPU that has it")
    add_flags(parser, seeds=[0])
    args = parser.parse_args()
    if args.bfloat16:
        os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"
    for seed in args.seeds:
        for corpus in args.corpora:
            for row in PUBLISHED if "all" in args.rows else args.rows:
                if "pretrained" in row and args.vectors is None:
                    print(f"Skipping {row}, which needs --vectors.")
                else:
                    run(args, corpus, row, seed)
    print(paper_table())


if __name__ == "__main__":
    main()
