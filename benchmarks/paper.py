"""Run any part of Lan and Xu's table, and print it beside the published figures.

    python benchmarks/paper.py --rows paper-lm-c2w-unigram --corpora pit-2015 --seeds 0 1 2

With no --rows it only prints what has been run. It can be killed and started again, and a higher
--epochs carries the same runs further.

A GPU that has JAX and no TensorFlow can do the training. `--jax FOLDER` writes each run's model and
inputs there, and `paper_jax.py FOLDER` trains them. Then the first command, repeated, keeps the
results.
"""

import argparse
import json
import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from measuring import keep, kept
from sklearn.metrics import average_precision_score
from summaries import CORPORA, PUBLISHED, paper_table
from trials import add_flags, planned, resampled, train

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


def line(values: Iterable[float]) -> str:
    return " ".join(f"{value:.4g}" for value in values)


def summary(job: Job, dev: list[dict[str, float]], test: list[np.ndarray]) -> dict[str, Any]:
    """From the dev figures of each epoch, and the test pairs' log odds at each half epoch."""
    labels = job.data.test.labels
    curve = [round(max_f1(labels, each), 4) for each in test]
    best_epoch = int(np.argmax([each["average_precision"] for each in dev])) + 1
    chosen = {"chosen_on_dev": 2 * best_epoch - 1, "best_on_test": int(np.argmax(curve))}
    return {
        "epochs": len(dev),
        **{f"dev_{name}": line(each[name] for each in dev) for name in _DEV_FIGURES},
        "test_max_f1": line(curve),
        **{
            name: {
                "epoch": (at + 1) / 2,
                "max_f1": curve[at],
                "resampled": resampled(labels, test[at]),
            }
            for name, at in chosen.items()
        },
    }


def of_run(job: Job, record: runs.Record) -> dict[str, Any]:
    epochs = record.history[-1]["epoch"]
    stored = [runs.read_arrays(job.out / f"test-{half + 1}.npz") for half in range(2 * epochs)]
    test = [each["logits"][:, 1] - each["logits"][:, 0] for each in stored]
    return summary(job, [each["dev"] for each in record.history], test) | {
        "levelled_off": record.finished and epochs < job.epochs,
        "lm_gradient_ratio": line(each["ratio"] for each in stored if np.isfinite(each["ratio"])),
    }


def of_jax(job: Job, path: Path) -> dict[str, Any]:
    found, labels = np.load(path), job.data.dev.labels
    dev = [
        {"average_precision": average_precision_score(labels, each), "max_f1": max_f1(labels, each)}
        for each in found["dev"]
    ]
    return summary(job, dev, [*found["test"]]) | {"jax": str(found["device"])}


def write_for_jax(job: Job, epochs: int, folder: Path, name: str) -> None:
    """The product's graph, optimizer, tokens and batches, as JSON and arrays."""
    import keras

    from pwim_keras.network.model import PWIM
    from pwim_keras.network.survey import survey_text
    from pwim_keras.network.training.batches import Batches
    from pwim_keras.network.training.optimizers import build_optimizer

    config, splits = job.config, (job.data.train, job.data.dev, job.data.test)
    survey = survey_text(config, splits[0])
    model = PWIM(config, survey.vocabulary, splits[0].task)
    sides = ([text for pairs in splits for text in getattr(pairs, f"text_{own}")] for own in "ab")
    paired = model.preprocessor.paired(*map(model.preprocessor.tokenizer.to_tensor, sides))
    encoded = model.preprocessor.encode(paired.texts)
    batches = Batches(job.pairs_of, survey.lengths, config)
    steps = [batches.at(step) for step in range(epochs * batches.per_epoch)]
    corpus, _, seed = name.split(".")
    folder.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(  # the same for every row
        folder / f"{corpus}.{seed}.pairs.npz",
        tokens=encoded.tokens[:, 0],
        lengths=encoded.lengths,
        pairs=paired.rows,
        sizes=[len(pairs) for pairs in splits],
        targets=splits[0].task.targets(splits[0].labels),
        order=np.concatenate(steps),
        steps=[len(rows) for rows in steps],
    )
    np.savez_compressed(folder / f"{name}.words.npz", **encoded.table)
    optimizer = build_optimizer(config, len(steps), model.trainable_variables)
    described = {"seed": config.seed, "epochs": epochs, "lm_weight": config.lm_weight}
    described |= keras.saving.serialize_keras_object({"graph": model.graph, "optimizer": optimizer})
    (folder / f"{name}.json").write_text(json.dumps(described))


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
    sources, out = Sources(corpus=corpus, data_dir=args.data_dir), args.runs / name
    start_tensorflow(verbose=False)
    if args.jax is None:
        callbacks = partial(watchers, bfloat16=args.bfloat16, patience=args.patience)
        job, record = train(out, sources, args.epochs, callbacks, row, **settings)
        keep(f"paper/{name}", of_run(job, record) | {"bfloat16": args.bfloat16}, quiet=True)
    elif (scores := args.jax / f"{name}.scores.npz").exists():
        keep(f"paper/{name}", of_jax(planned(out, sources, None, row, **settings), scores), True)
    else:
        write_for_jax(planned(out, sources, None, row, **settings), args.epochs, args.jax, name)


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
    parser.add_argument("--jax", type=Path, metavar="FOLDER", help="train with paper_jax.py")
    add_flags(parser, seeds=[0])
    args = parser.parse_args()
    if args.jax and (args.vectors or args.patience or args.bfloat16):
        parser.error("--jax cannot be combined with --vectors, --patience or --bfloat16")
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
