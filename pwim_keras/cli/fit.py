"""`pwim fit`."""

import argparse
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from pwim_keras.cli.config_flags import add_config_flags, config_settings
from pwim_keras.cli.data_flags import add_data_flags, read_data, read_unlabelled_texts
from pwim_keras.cli.device_flags import add_device_flags, devices
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.cli.terminal import say, show
from pwim_keras.data import sample
from pwim_keras.errors import InputError

if TYPE_CHECKING:
    from pwim_keras.matcher import Matcher
    from pwim_keras.training.job import Job

_SAMPLE_EPOCHS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With no data flag, it trains on a small synthetic sample."
    add_data_flags(parser)
    group = parser.add_argument_group("the run")
    add = group.add_argument
    add("--out", metavar="RUN", help="the run folder (default: a new one under runs/)")
    add("--resume", action="store_true", help="continue the run in --out; repeat its other flags")
    add("--overwrite", action="store_true", help="replace the run in --out")
    add("--init", metavar="RUN", help="fine-tune this run, into a new one")
    add_device_flags(group)
    add("--no-tensorboard", action="store_true", help="write no TensorBoard logs")
    add("--profile", action="store_true", help="add a profiler trace of a few steps to the logs")
    add(
        "--checkpoint-seconds",
        type=float,
        default=60.0,
        metavar="N",
        help="time between checkpoints within an epoch (default: 60)",
    )
    add_config_flags(parser)


def run(args: argparse.Namespace) -> None:
    job, on_sample = _plan(args)
    start_tensorflow(args.verbose)
    from pwim_keras.cli.progress import TrainingProgress
    from pwim_keras.training.run import run_job

    matcher = run_job(job, TrainingProgress(job.data.train.task))
    if matcher is None:
        return
    _show_results(job, matcher)
    if on_sample:
        _suggest(job.out, *sample.write_sample(job.out))


def _plan(args: argparse.Namespace) -> tuple["Job", bool]:
    from pwim_keras import runs
    from pwim_keras.training import folder
    from pwim_keras.training.job import Options, choose_config, is_chief, plan_job, prepare_data

    if args.out is None and (args.resume or args.overwrite):
        raise InputError("say which run is meant, with --out RUN.")
    base = None if args.init is None else runs.open_run(args.init)
    config = choose_config(args.preset, args.config, base, config_settings(args))
    pairs = read_data(args, base.record.task if base else None)
    on_sample = pairs is None
    if pairs is None:
        if base is not None:
            raise InputError("there is nothing to fine-tune on. Add --train FILE.")
        say("No --train was given, so this trains on a synthetic sample of help-desk tickets.")
        train, test = sample.sample_pairs()
        pairs, config = (train, None, test), config.replace(epochs=config.epochs or _SAMPLE_EPOCHS)
    data = prepare_data(config, *pairs, read_unlabelled_texts(args))
    options = Options(
        resume=args.resume,
        overwrite=args.overwrite,
        devices=devices(args),
        memory_growth=args.memory_growth,
        tensorboard=not args.no_tensorboard,
        profile=args.profile,
        checkpoint_seconds=args.checkpoint_seconds,
    )
    name = "sample" if on_sample else args.corpus or "run"
    out = folder.unused_folder(name) if args.out is None else Path(args.out)
    job = plan_job(config, data, out, options, base)
    if is_chief():
        folder.check_folder(job)
    for line in (*data.notes, *(f"Warning: {warning}" for warning in data.warnings)):
        say(line)
    return job, on_sample


def _show_results(job: "Job", matcher: "Matcher") -> None:
    from pwim_keras import runs
    from pwim_keras.cli.figures import show_figures
    from pwim_keras.evaluation.metrics import system_names

    names = system_names(matcher.task)
    for split, systems in matcher.metrics.items():
        show("")
        show_figures(matcher.task, split, {names[name]: systems[name] for name in names})
    best = runs.read_record(job.out).best_epoch
    kept = f"epoch {best}" if best else "the starting model, which no epoch beat on dev"
    threshold = "" if matcher.threshold is None else f", with threshold {matcher.threshold:.3f}"
    show(f"\nSaved {job.out}: {kept}{threshold}.")
    show(f"Its report is {job.out / runs.REPORT}.")


def _suggest(out: Path, train: Path, test: Path) -> None:
    # Without an activated environment, `pwim` may not be on the PATH.
    beside = Path(sys.executable).with_name("pwim")
    near = beside.is_relative_to(Path.cwd())
    pwim = shlex.quote(str(beside.relative_to(Path.cwd()))) if near and beside.exists() else "pwim"
    run_, train_, test_ = (shlex.quote(str(path)) for path in (out, train, test))
    say(
        "\nThe sample is synthetic, so these figures say nothing about your data. Try next:\n"
        f'  {pwim} score {run_} --pair "cant log in to the andriod app" "Android: sign-in fails!"\n'
        f'  {pwim} explain {run_} "cant log in to the andriod app" "Android: sign-in fails!"\n'
        f"  {pwim} score {run_} {test_} --out scored.csv\n"
        f"  {pwim} inspect {train_}\n"
        f"  {pwim} fit --train YOUR_PAIRS.csv --out runs/mine"
    )
