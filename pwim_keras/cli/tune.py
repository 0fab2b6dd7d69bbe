"""`pwim tune`."""

import argparse
import shlex
import time
from contextlib import ExitStack
from typing import get_args

from pwim_keras.cli.config_flags import add_config_flags
from pwim_keras.cli.data_flags import add_data_flags, add_device_flags, devices, request_of
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.cli.terminal import say, show, show_table
from pwim_keras.config import Config
from pwim_keras.errors import InputError, PwimError
from pwim_keras.evaluation.metrics import title
from pwim_keras.runs.claims import Options, locked
from pwim_keras.tuning import store
from pwim_keras.tuning.space import Algorithm
from pwim_keras.tuning.trials import Trials

_DEFAULT_TRIALS = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "To resume a search, or to give it more budget, run the command again."
    add_data_flags(parser, test=False)
    group = parser.add_argument_group("the search")
    add = group.add_argument
    add("--out", metavar="DIR", required=True, help="the folder for the trials and best.toml")
    add("--space", metavar="FILE", help="a TOML file of what to vary (default: a general one)")
    add("--algorithm", choices=get_args(Algorithm), help="(default: the space's, else bayesian)")
    add("--max-trials", type=int, metavar="N", help="in all (default: 20, unless --minutes is set)")
    add("--minutes", type=float, metavar="N", help="stop after this long; the first trial finishes")
    add_device_flags(group)
    add_config_flags(parser)


def run(args: argparse.Namespace) -> None:
    started = time.monotonic()
    trials = _plan(args)
    space = trials.space
    algorithm = args.algorithm or space.algorithm
    identity = {
        **trials.fingerprints,
        "space": space.model_dump()["space"],
        "algorithm": algorithm,
    }
    resumed = store.check_search(trials.out, trials.base, identity)
    start_tensorflow(args.verbose)
    from pwim_keras.tuning.tuner import Budget, is_worker, search

    def report(result: store.Result) -> None:
        outcome = f"failed: {result.failure or 'no dev figure yet'}"
        if result.score is not None:
            outcome = f"dev {trials.objective} {result.score:.4f} by epoch {result.epochs}"
        settings = ", ".join(f"{name} {_value(result.config, name)}" for name in space.varied)
        say(f"Trial {result.path.name} ({settings}): {outcome}")

    deadline = None if args.minutes is None else started + 60 * args.minutes
    budget = Budget(args.max_trials or (None if args.minutes else _DEFAULT_TRIALS), deadline)
    with ExitStack() as stack:
        if not is_worker():
            stack.enter_context(locked(trials.out))
            store.write_search(trials.out, trials.base, identity)
            stack.callback(_show_ranking, trials)  # after an interruption too
            say(f"{'Resuming' if resumed else 'Starting'} a {algorithm} search in {trials.out}.")
        search(trials, algorithm, budget, report, say)
    if not is_worker() and not (trials.out / store.BEST).exists():
        raise PwimError("no trial reached a dev figure.")


def _plan(args: argparse.Namespace) -> Trials:
    if any(limit is not None and not limit > 0 for limit in (args.max_trials, args.minutes)):
        raise InputError("--max-trials and --minutes must be above 0.")
    options = Options(devices=devices(args), memory_growth=args.memory_growth)
    return Trials(request_of(args, options), args.space, args.progress)


def _show_ranking(trials: Trials) -> None:
    results, space = store.ranked_results(trials.out, trials.objective), trials.space
    if not results or results[0].score is None:
        return
    store.write_best(trials.out, results[0], trials.objective)
    rows = (
        [
            result.path.name,
            ("failed" if result.failure else "") if result.score is None else f"{result.score:.4f}",
            str(result.epochs),
            *(_value(result.config, name) for name in space.varied),
        ]
        for result in results
    )
    show_table(["trial", f"dev {title(trials.objective)}", "epochs", *space.varied], rows)
    best = shlex.quote(str(trials.out / store.BEST))
    show(f"\nThe best trial is the run {results[0].path}. To train it again: --config {best}")


def _value(config: Config, name: str) -> str:
    value = config.every_setting()[name]
    return ",".join(map(str, value)) or "none" if isinstance(value, tuple) else str(value)
