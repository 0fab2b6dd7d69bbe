"""`pwim inspect`: how a file is read, and what would hurt training."""

import argparse
import json
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from pwim_keras.cli.read_flags import add_read_flags, add_table_flags, given_tables, read_options
from pwim_keras.cli.terminal import say, show, show_table
from pwim_keras.data import checks
from pwim_keras.data.fields import names_pairs
from pwim_keras.data.matches import read_matches
from pwim_keras.data.options import ReadOptions
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.reader import read_labelled
from pwim_keras.data.records import BETWEEN_FIELDS, shown
from pwim_keras.data.tables import Tables, read_sheets
from pwim_keras.data.vocabulary import LABEL_NAMES, VERDICT_NAMES
from pwim_keras.data.wide import twins
from pwim_keras.errors import InputError
from pwim_keras.lexical.lengths import token_counts
from pwim_keras.lexical.token_rules import DEFAULT_MAX_TOKENS
from pwim_keras.tables.database import is_database
from pwim_keras.tables.sinks import json_line
from pwim_keras.tables.spelling import plain
from pwim_keras.wording import counted, quoted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", nargs="?", help="labelled pairs or a table, or - for standard input"
    )
    parser.add_argument("--matches", metavar="FILE", help="with --left: pairs of ids that match")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print the report as JSON")
    output.add_argument(
        "--rows", action="store_true", help="print the pairs as they were read, as JSON Lines"
    )
    parser.add_argument(
        "--against", metavar="FILE", help="a test file, to count what it shares with the first"
    )
    parser.add_argument(
        "--max-tokens",
        type=int,
        default=DEFAULT_MAX_TOKENS,
        metavar="N",
        help="count the pairs that this limit would cut (default: %(default)s)",
    )
    parser.add_argument(
        "--ordered",
        action=argparse.BooleanOptionalAction,
        help="whether (a, b) and (b, a) are different pairs (default: for classes and ranking)",
    )
    add_read_flags(parser)
    add_table_flags(parser)


def run(args: argparse.Namespace) -> None:
    if args.max_tokens < 1:
        raise InputError("--max-tokens must be 1 or more.")
    if args.rows and args.against:
        raise InputError("--rows prints one file. Drop --against, or --rows.")
    if args.file == args.against == "-":
        raise InputError("Standard input can be read only once. Give --against a file.")
    if args.matches and (args.file or not args.left):
        raise InputError("--matches goes with --left, in place of FILE.")
    options = read_options(args)
    tables = given_tables(args, options)
    if args.file is None and args.matches is None:
        if tables is None:
            raise InputError("give a FILE of labelled pairs, or a table.")
        _print_records(tables, every=args.rows)
        return
    is_for_pairs = tables or args.against or args.json or options.columns or options.task
    try:
        pairs = (
            _matching_pairs(args.matches, options, tables)
            if args.matches and tables
            else read_labelled(args.file, options, None, tables)
        )
    except InputError:
        if is_for_pairs or not _shown_as_table(args, options, 1):
            raise
        return
    # In a wide table of records, a town or a price can pass for a label.
    least = 1 if len(pairs.task.classes) > 5 else 4
    if not (is_for_pairs or pairs.task.yes_no) and _shown_as_table(args, options, least):
        return
    if args.rows:
        args.progress.tell(pairs.description)
        _print_rows(pairs)
        return
    options = replace(options, trained=pairs.fields)
    other = read_labelled(args.against, options, pairs.task, tables) if args.against else None
    args.progress.tell(other.description if other else ())
    report = _report(pairs, other, args.max_tokens, pairs.task.is_ordered(args.ordered))
    if args.matches:  # the warnings are of a training set, and `fit` adds the pairs that differ
        report["warnings"] = []
    if args.json:
        show(json.dumps(report, indent=2))
    else:
        _print_report(report, pairs)


def _matching_pairs(file: str, options: ReadOptions, tables: Tables) -> Pairs:
    listed = read_matches(file, options, tables)
    (left, right), notes = listed.matches, listed.notes
    if not len(left):
        raise InputError(
            f"no row of {listed.name} is labelled as a match. Give it as FILE instead."
        )
    a, b = [tables.left.texts[row] for row in left], [tables.right.texts[row] for row in right]
    own = tuple(map(str.strip, notes[1:]))
    return Pairs(a, b, np.ones(len(a)), source=listed.name, notes=own, fields=tables.fields)


def _plain_table(file: str, options: ReadOptions) -> Tables | None:
    """The file as records, if it has a header and nothing in it speaks of pairs and labels."""
    with suppress(InputError):
        if Path(file).is_file() or is_database(file):
            tables = read_sheets(file, None, options)
            table, profile = tables.left.table, tables.left.chooser.profile
            names = dict(enumerate(map(plain, table.columns)))
            labels = [at for at, name in names.items() if name in LABEL_NAMES | VERDICT_NAMES]
            texts = [at for at in names if at not in labels and profile(at).kind == "text"]
            is_labelled = (len(texts) > 1 or twins(table.columns)) and any(
                profile(at).kind != "text" or profile(at).distinct < 6 for at in labels
            )
            if table.named and not (is_labelled or names_pairs(table.columns)):
                return tables
    return None


def _shown_as_table(args: argparse.Namespace, options: ReadOptions, least_fields: int) -> bool:
    tables = _plain_table(args.file, options)
    if tables is None or max(len(tables.fields), 1) < least_fields:
        return False
    say("Read as a table. For labelled pairs, give --text-a, --text-b and --label.")
    args.progress.tell(tables.notes)
    _print_records(tables, every=args.rows)
    return True


def _print_records(tables: Tables, every: bool) -> None:
    for sheet in dict.fromkeys([tables.left, tables.right]):
        for key, text in islice(zip(sheet.ids, sheet.texts, strict=True), None if every else 1):
            line = json_line({"id": key, "values": text.split(BETWEEN_FIELDS)})
            sys.stdout.buffer.write(f"{line}\n".encode())
    sys.stdout.flush()


def _print_rows(pairs: Pairs) -> None:
    task, is_records = pairs.task, len(pairs.fields) > 1
    # Bytes, because JSON Lines is UTF-8 whatever the terminal's encoding.
    write = sys.stdout.buffer.write
    for row, number in enumerate(pairs.labels.tolist()):
        label = number if task.kind == "similarity" else int(number)
        record = {
            "text_a": pairs.text_a[row].split(BETWEEN_FIELDS) if is_records else pairs.text_a[row],
            "text_b": pairs.text_b[row].split(BETWEEN_FIELDS) if is_records else pairs.text_b[row],
            "label": task.classes[label] if task.kind == "classes" else label,
        }
        if pairs.groups:
            record["group"] = pairs.groups[row]
        write(f"{json_line(record)}\n".encode())
    sys.stdout.flush()


def _report(pairs: Pairs, other: Pairs | None, max_tokens: int, ordered: bool) -> dict[str, Any]:
    lengths = token_counts(pairs.text_a + pairs.text_b).reshape(2, -1)
    cut = int((lengths.max(axis=0) > max_tokens).sum())
    empty = int((lengths.min(axis=0) == 0).sum())
    warnings = checks.training_warnings(pairs, {"test": other} if other else {}, ordered)
    if empty:
        warnings.append(f"A text is empty in {counted(empty, 'pair')}.")
    if cut > len(pairs) / 20:
        warnings.append(f"{cut / len(pairs):.0%} of the pairs would be cut at {max_tokens} tokens.")
    report: dict[str, Any] = {
        "source": pairs.source,
        "pairs": len(pairs),
        "task": pairs.task.kind,
        "ordered": ordered,
        "labels": checks.label_counts(pairs),
        "duplicates": checks.duplicates(pairs, ordered),
        "conflicting": len(checks.conflicting(pairs, ordered)),
        "empty": empty,
        "tokens": {
            "median": int(np.median(lengths)),
            "p95": int(np.percentile(lengths, 95, method="higher")),
            "max": int(lengths.max()),
        },
        "max_tokens": max_tokens,
        "cut": cut,
    }
    if pairs.groups:
        report["groups"] = len(set(pairs.groups))
    if other:
        report["against"] = {
            "source": other.source,
            "pairs": len(other),
            "shared_pairs": checks.shared_pairs(pairs, other, ordered),
            "shared_texts": checks.shared_texts(pairs, other),
        }
    return {**report, "notes": list(pairs.notes), "warnings": warnings}


def _print_report(report: dict[str, Any], pairs: Pairs) -> None:
    def row(name: str, count: int, total: int = len(pairs)) -> list[str]:
        return [name, f"{count:,}", f"{count / total:.1%}"]

    for line in pairs.description:
        show(line)
    if report["ordered"]:
        show("  (a, b) and (b, a) count as different pairs (--no-ordered changes it).")
    else:
        show("  (a, b) and (b, a) count as the same pair (--ordered changes it).")
    show(f"  First pair: {quoted(shown(pairs.text_a[0]))} and {quoted(shown(pairs.text_b[0]))}.")
    show(
        "  Tokens a text: median {median}, 95% up to {p95}, longest {max}.\n".format(
            **report["tokens"]
        )
    )
    show_table(["Label", "Pairs", "Share"], [row(*item) for item in report["labels"].items()])
    show("")
    findings = [
        row("Duplicates of an earlier pair", report["duplicates"]),
        row("With conflicting labels", report["conflicting"]),
        row("With an empty text", report["empty"]),
        row(f"Cut at {report['max_tokens']} tokens", report["cut"]),
    ]
    if other := report.get("against"):
        findings += [
            row("Second file: pair is also here", other["shared_pairs"], other["pairs"]),
            row("Second file: a text is also here", other["shared_texts"], other["pairs"]),
        ]
    show_table(["Check", "Pairs", "Share"], findings)
    if report["warnings"]:
        show("\n" + "\n".join(f"Warning: {warning}" for warning in report["warnings"]))
