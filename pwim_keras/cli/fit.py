"""`pwim fit`."""

import argparse
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from pwim_keras import runs
from pwim_keras.api.engines import carried_out
from pwim_keras.api.plan import plan
from pwim_keras.cli.config_flags import add_config_flags
from pwim_keras.cli.data_flags import add_data_flags, add_device_flags, devices, request_of
from pwim_keras.cli.figures import show_figures
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.cli.terminal import say, show
from pwim_keras.data import sample
from pwim_keras.evaluation.metrics import system_names
from pwim_keras.runs.claims import Options, unused_folder
from pwim_keras.runs.scorer import Scorer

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
    options = Options(
        resume=args.resume,
        overwrite=args.overwrite,
        devices=devices(args),
        memory_growth=args.memory_growth,
        tensorboard=not args.no_tensorboard,
        profile=args.profile,
        checkpoint_seconds=args.checkpoint_seconds,
    )
    request = request_of(args, options)
    on_sample = not ({*request.sources.given} - {"unlabelled"} or args.init or args.data_dir)
    if on_sample:
        say("No data was given, so this trains on a synthetic sample of tickets and messages.")
        train, test = sample.sample_pairs()
        is_new = args.out is None and not (args.resume or args.overwrite)
        request = replace(
            request,
            sources=replace(request.sources, train=train, test=test),
            out=unused_folder("sample") if is_new else args.out,
            settings={**({} if args.config else {"epochs": _SAMPLE_EPOCHS}), **request.settings},
        )
    job = plan(request, args.progress)
    start_tensorflow(args.verbose)
    if (scorer := carried_out(job, args.progress)) is None:
        return
    args.progress.clear()
    _show_results(scorer)
    if on_sample:
        _suggest(scorer.run.path, *sample.write_pairs(scorer.run.path))


def _show_results(scorer: Scorer) -> None:
    record, out, (figures, advice, kept) = scorer.record, scorer.run.path, scorer.outcome()
    for split, systems in figures.items():
        show("")
        names = system_names(record.task, systems)
        show_figures(record.task, split, {names[key]: systems[key] for key in names})
    threshold = "" if record.threshold is None else f", with threshold {record.threshold:.3f}"
    show("\n".join(["", *advice, f"Saved {out}: {kept}{threshold}."]))
    show(f"Its report is {out / runs.REPORT}.")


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
